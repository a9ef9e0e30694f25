#include <cmath>
#include <inkling/core/bounded.hpp>
#include <inkling/core/confidence.hpp>
#include <sstream>
#include <string>

#include "support/catch.hpp"

namespace inkling::test {
namespace {

template <std::copyable T>
std::string printed_estimate(const bounded<T>& estimate) {
  std::ostringstream out;
  out << estimate;
  return out.str();
}

static_assert(std::convertible_to<bounded<double>, double> && !std::constructible_from<bool, bounded<double>>);
static_assert(!std::convertible_to<double, confidence>);
static_assert(bounded<int>{1, 0, 9} == bounded<int>{1, 1, 1} && bounded<int>{1, 0, 9} < bounded<int>{2, 2, 2});
static_assert(bounded<double>{2, 1, 3} > 1.5 && bounded<double>{2, 1, 3} + 1 == 3);

}  // namespace

TEST_CASE("an estimate prints with its error") {
  CHECK(printed_estimate<double>({41.2e6, 40.55e6, 41.86e6}) == "41.2M \xC2\xB1 1.6%");
  CHECK(printed_estimate<double>({999'900, 990'000, 1'009'900}) == "1M \xC2\xB1 1%");
  CHECK(printed_estimate<double>({1753, 1753, 1753}) == "1753");
  CHECK(printed_estimate<double>({1753, 1753, 1754}) == "1753 \xC2\xB1 0.057%");
  CHECK(printed_estimate<double>({-1'004'900, -1'005'900, -1'003'900}) == "-1.0049M \xC2\xB1 0.1%");
  CHECK(printed_estimate<double>({0, 0, 12}) == "0 [0, 12]");
  CHECK(printed_estimate<std::uint64_t>({807, 790, 807}) == "807 [790, 807]");
  CHECK(printed_estimate<std::string>({"b", "a", "c"}) == "b [a, c]");
#if defined(__cpp_lib_format)
  CHECK(std::format("{:>9}", bounded<int>{2, 1, 3}) == " 2 [1, 3]");
#endif
}

TEST_CASE("a confidence lies strictly between 0 and 1, and gives the normal quantile") {
  for (const double level : {0.0, 1.0, -0.5, std::nan("")}) {
    CHECK(fails_with(errc::parameter, [level] { return confidence{level}; }, "confidence is"));
  }
  for (const double level : {0.01, 0.5, 0.95, 0.99, 1 - 1e-12}) {
    const double tails = std::erfc(detail::standard_scores(confidence{level}) / std::sqrt(2.0));
    CHECK(std::abs(tails / (1 - level) - 1) < 1e-9);
  }
}

TEST_CASE("each error code is thrown as its own class") {
  CHECK_THROWS_AS(detail::fail(errc::parameter, {"x"}), parameter_error);
  CHECK_THROWS_AS(detail::fail(errc::format, {"x"}), format_error);
  CHECK_THROWS_AS(detail::fail(errc::incompatible, {"x"}), incompatible_error);
  CHECK_THROWS_AS(detail::fail(errc::capacity, {"x"}), capacity_error);
  CHECK_THROWS_AS(detail::fail(errc::empty, {"x"}), empty_error);
  CHECK_THROWS_AS(detail::fail(errc::stream, {"x"}), std::runtime_error);
}

}  // namespace inkling::test
