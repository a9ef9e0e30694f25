#include <inkling/adaptors/any_filter_view.hpp>
#include <inkling/adaptors/windowed.hpp>
#include <inkling/core/detail/math.hpp>
#include <inkling/membership/tiny_bloom_filter.hpp>
#include <sstream>
#include <string>
#include <type_traits>

#include "membership/viewable_filters.hpp"
#include "support/law_checks.hpp"

namespace inkling::test { namespace {

using any_numbers = any_filter_view<std::uint64_t>;

static_assert(membership_filter<any_numbers> && std::is_trivially_copyable_v<any_numbers>);
static_assert(!std::is_constructible_v<any_numbers, std::vector<std::byte>>);

TEST_CASE("any_filter_view answers as each viewable filter does") {
  const default_hasher hash{.seed = 3};
  for (const std::size_t count : {0U, 5000U}) {
    for_each_viewable_filter(count, hash, [&](const char* name, const auto& filter) {
      INFO(name << " of " << count);
      const std::vector<std::byte> frame = serialize(filter);
      const any_numbers seen(frame, {}, hash);
      const std::vector<std::uint8_t> answers = answers_up_to(seen, count + 1000);
      std::vector<std::uint8_t> expected(answers.size());
      filter.may_contain_each(first_numbers(expected.size()), expected);
      CHECK(answers == expected);
      CHECK(seen.kind() == inspect(frame).kind);
      CHECK(seen.empty() == (count == 0));
      CHECK(detail::math::stored(seen.false_positive_rate()) == detail::math::stored(filter.false_positive_rate()));

      CHECK(fails_with(errc::incompatible, [&] { return any_numbers(frame); }, "hasher"));
      CHECK(try_any_filter_view<std::string>(frame, {}, hash).error().code() == errc::incompatible);
    });
  }
}

TEST_CASE("any_filter_view reads version 1 frames") {
  for (const char* const name : {"bloom_filter", "cuckoo_filter", "xor8", "ribbon_filter"}) {
    const std::vector<std::byte> frame = version_1_frames(name).at(1);
    const any_numbers seen(frame);
    CHECK(answers_up_to(seen, 10) == std::vector<std::uint8_t>(10, 1));
    CHECK(seen.kind() == inspect(frame).kind);
  }
  const std::vector<std::byte> wide = version_1_frames("binary_fuse16_arity4").at(1);
  CHECK(any_filter_view<std::string>(wide).may_contain("1000000001"));
}

TEST_CASE("any_filter_view refuses what cannot be viewed") {
  const std::vector<std::byte> tiny = serialize(tiny_bloom_filter<std::uint64_t>());
  CHECK(fails_with(errc::incompatible, [&] { return any_numbers(tiny); }, "tiny_bloom_filter"));
  const std::vector<std::byte> window =
      serialize(windowed(bloom_filter<std::uint64_t>({.capacity = 9}), {.buckets = 2}));
  CHECK(fails_with(errc::incompatible, [&] { return any_numbers(window); }, "windowed"));
  CHECK(try_any_filter_view<std::uint64_t>(std::string_view("no frame")).error().code() == errc::format);
}

TEST_CASE("any_filter_view and inspect verify the checksum unless told not to, and always the size") {
  std::vector<std::byte> frame = serialize(xor8<std::uint64_t>(first_numbers(100)));
  const frame_info info = inspect(frame);
  frame.back() ^= std::byte{1};
  CHECK(fails_with(errc::format, [&] { return any_numbers(frame); }, "checksum"));
  CHECK(fails_with(errc::format, [&] { return inspect(frame); }, "checksum"));
  CHECK(inspect(frame, {.verify_payload = false}) == info);
  const any_numbers seen(frame, {.verify_payload = false});
  CHECK(seen.may_contain(100));
  std::ostringstream text;
  text << seen;
  CHECK(text.str() == "any_filter_view(xor_filter)");

  frame.pop_back();
  CHECK(try_inspect(frame, {.verify_payload = false}).error().code() == errc::format);
  CHECK(try_any_filter_view<std::uint64_t>(frame, {.verify_payload = false}).error().code() == errc::format);
}

}}  // namespace inkling::test
