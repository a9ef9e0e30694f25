#include <cmath>
#include <inkling/membership/ribbon_filter.hpp>
#include <limits>

#include "membership/static_cases.hpp"
#include "support/laws.hpp"
#include "support/simd_paths.hpp"

namespace inkling::test { namespace {

using ribbon_of_words = ribbon_filter<std::uint64_t>;

/// Its size over the floor of log2(1 / rate) bits a key.
double ribbon_overhead(std::size_t count, double rate) {
  return static_bits_per_key<ribbon_of_words>(count, {rate}) / -std::log2(rate);
}

TEST_CASE("ribbon_filter keeps the shared laws") {
  check_laws<ribbon_of_words>("ribbon_filter", {.false_positive_rate = 0.003}, {.order_free = true});
}

TEST_CASE("ribbon_filter builds from few, repeated and poorly hashed keys") { check_static_cases<ribbon_of_words>({}); }

TEST_CASE("ribbon_filter gives the same answers at every width, on every path, and after loading") {
  const std::vector<std::uint64_t> keys = generator(1).words(1500);
  const std::vector<std::uint64_t> queries = generator(1).words(3000);
  std::size_t wrong = 0;
  for (int halvings = 0; halvings < 30; ++halvings) {
    for (const double mantissa : {0.999, 0.7, 0.5}) {
      const double rate = std::fmax(std::ldexp(mantissa, -halvings), 1e-9);
      const ribbon_of_words filter(keys, {rate});
      const auto loaded = deserialize<ribbon_of_words>(serialize(filter));
      wrong += holds_exactly(loaded, keys) && loaded.parameters().false_positive_rate == rate ? 0U : 1U;
      wrong += loaded.false_positive_rate() <= rate && loaded.false_positive_rate() > 0.9 * rate ? 0U : 1U;
      std::vector<std::uint8_t> expected(queries.size());
      for (std::size_t index = 0; index < queries.size(); ++index) {
        expected[index] = filter.may_contain(queries[index]) ? 1 : 0;
      }
      on_every_simd_path([&] {
        std::vector<std::uint8_t> answers(queries.size());
        loaded.may_contain_each(queries, answers);
        wrong += answers == expected ? 0U : 1U;
      });
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("ribbon_filter refuses rates outside its range") {
  using limits = std::numeric_limits<double>;
  for (const double rate : {0.0, -0.01, 1.0, 0.99e-9, limits::quiet_NaN(), limits::infinity()}) {
    CHECK(fails_with(errc::parameter, [&] { return ribbon_of_words({1, 2}, {rate}); }, "false_positive_rate"));
  }
  CHECK(ribbon_of_words({1, 2}, {1 - limits::epsilon() / 2}).may_contain(2));
}

TEST_CASE("ribbon_filter has the promised size and fixed bytes") {
  CHECK(ribbon_overhead(1'000'000, 1.0 / 256) < 1.01);
  CHECK(static_frame_checksum<ribbon_of_words>(50'000, {}) == 0x4334F4CB);
}

TEST_CASE("ribbon_filter at scale", "[.large]") {
  CHECK(ribbon_overhead(1'000'000, 1.0 / 65536) < 1.01);
  CHECK(ribbon_overhead(10'000'000, 1.0 / 256) < 1.01);
  CHECK(ribbon_overhead(10'000'000, 1.0 / 65536) < 1.01);
  for (const double rate : {0.05, 0.045, 0.04, 0.023, 0.01, 0.001, 1e-9}) {  // the excess peaks near 0.045
    CHECK(ribbon_overhead(1'000'000, rate) < 1.03);
  }
}

}}  // namespace inkling::test
