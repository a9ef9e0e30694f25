#include <algorithm>
#include <inkling/core/detail/math.hpp>
#include <inkling/membership/blocked_bloom_filter.hpp>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "support/catch.hpp"

// The shared laws set each filter's view against the filter. These cases are about `view` itself.

namespace inkling::test { namespace {

using viewed_filter = blocked_bloom_filter<std::string>;
using filter_view = view<viewed_filter>;

static_assert(membership_filter<filter_view> && std::is_trivially_copyable_v<filter_view>);
static_assert(std::is_constructible_v<filter_view, std::vector<std::byte>&>);
static_assert(std::is_constructible_v<filter_view, std::span<const std::byte>>);
static_assert(std::is_constructible_v<filter_view, std::string_view>);
static_assert(!std::is_constructible_v<filter_view, std::vector<std::byte>>);
static_assert(!std::is_constructible_v<filter_view, const std::string>);

viewed_filter viewed_sample() {
  viewed_filter filter({.capacity = 100}, {.seed = 3});
  filter.insert_range({"ant", "bee"});
  return filter;
}

TEST_CASE("a view answers as its filter does, at every alignment and before other bytes") {
  const viewed_filter filter = viewed_sample();
  int wrong = 0;
  for (std::size_t offset = 0; offset < 64; ++offset) {
    std::vector<std::byte> bytes(1000, std::byte{0xFF});
    const std::span<std::byte> place = std::span(bytes).subspan(offset);
    serialize(filter, place);
    const filter_view seen(place, {}, {.seed = 3});
    bool answers[3] = {};
    const bool agrees = seen.may_contain_each({"ant", "cat", "bee"}, answers) == 2 && answers[0] && !answers[1] &&
                        seen.may_contain("bee") && seen.parameters() == filter.parameters() && !seen.empty() &&
                        detail::math::stored(seen.estimated_size()) == detail::math::stored(filter.estimated_size());
    wrong += agrees ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("a view checks the checksum unless told not to, and always the header") {
  std::vector<std::byte> bytes = serialize(viewed_sample());
  const default_hasher hash{.seed = 3};
  CHECK(fails_with(errc::incompatible, [&] { return filter_view(bytes, {.verify_payload = false}); }, "hasher"));
  CHECK(fails_with(errc::format, [&] { return filter_view(std::span(bytes).first(100), {false}, hash); }, "cut short"));

  const filter_view opened(bytes, {}, hash);
  std::fill(bytes.begin() + 64, bytes.end(), std::byte{0xFF});
  CHECK(opened.may_contain("cat"));  // it reads the bytes where they lie
  CHECK(fails_with(errc::format, [&] { return filter_view(bytes, {}, hash); }, "checksum"));
  CHECK(try_view<viewed_filter>(bytes, {}, hash).error().code() == errc::format);
  CHECK(try_view<viewed_filter>(bytes, {.verify_payload = false}, hash)->may_contain("cat"));
}

TEST_CASE("may_contain_each refuses too little room before it writes") {
  bool answers[2] = {};
  CHECK(fails_with(
      errc::parameter, [&] { viewed_sample().may_contain_each({"ant", "bee", "cat"}, answers); }, "room for 2"));
  CHECK_FALSE(answers[0]);
}

}}  // namespace inkling::test
