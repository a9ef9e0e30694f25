// Intersections, shrinking, and merges of different sizes.

#include <cmath>
#include <cstdint>
#include <inkling/membership/blocked_bloom_filter.hpp>
#include <inkling/membership/bloom_filter.hpp>
#include <span>
#include <vector>

#include "support/catch.hpp"

namespace inkling::test { namespace {

using folding_filter = blocked_bloom_filter<std::uint64_t>;

template <membership_filter Filter>
Filter filled_with(const typename Filter::options& goal, std::span<const std::uint64_t> keys) {
  Filter filter(goal);
  filter.insert_range(keys);
  return filter;
}

/// No false negative, and false positives within five standard errors of the rate that it reports.
template <membership_filter Filter>
void check_holds_at_its_rate(const Filter& filter, std::span<const std::uint64_t> keys) {
  const std::vector<std::uint64_t> absent = generator(999).words(200'000);
  std::vector<std::uint8_t> answers(absent.size());
  CHECK(filter.may_contain_each(keys, answers) == keys.size());
  const double expected = filter.false_positive_rate() * static_cast<double>(absent.size());
  CHECK(std::abs(static_cast<double>(filter.may_contain_each(absent, answers)) - expected) <=
        5 * std::sqrt(expected) + 2);
}

template <membership_filter Filter>
void check_intersection() {
  const std::vector<std::uint64_t> all = generator(1).words(15'000);
  const std::span keys(all);
  const Filter left = filled_with<Filter>({.capacity = 10'000, .false_positive_rate = 0.05}, keys.first(10'000));
  const Filter right = filled_with<Filter>({.capacity = 10'000, .false_positive_rate = 0.05}, keys.last(10'000));
  const Filter both = intersect(left, right);
  check_holds_at_its_rate(both, keys.subspan(5000, 5000));
  CHECK(both.false_positive_rate() < left.false_positive_rate() / 2);
  CHECK(both == intersect(right, left));
  CHECK(fails_with(errc::incompatible, [&] { return intersect(left, Filter({.capacity = 99})); }, "capacity 99"));
  CHECK(
      fails_with(errc::incompatible, [&] { return intersect(left, Filter(left.parameters(), {.seed = 1})); }, "seed"));
}

TEST_CASE("an intersection of Bloom filters holds the keys of both") {
  check_intersection<bloom_filter<std::uint64_t>>();
  check_intersection<folding_filter>();
}

TEST_CASE("a join filter shrinks to about the size that its keys need") {
  const std::vector<std::uint64_t> keys = generator(2).words(50'000);
  auto filter = filled_with<folding_filter>({.capacity = 10'000'000}, keys);
  CHECK(filter.shrink_to(0.01));
  CHECK(100 * filter.memory_bytes() <= 115 * folding_filter::bytes_for({.capacity = 50'000}));
  CHECK(filter.false_positive_rate() <= 0.01);
  CHECK(filter.parameters().capacity < 57'500);
  check_holds_at_its_rate(filter, keys);
  CHECK(deserialize<folding_filter>(serialize(filter)) == filter);
}

TEST_CASE("shrink_to never grows a filter, nor passes the rate") {
  const std::vector<std::uint64_t> keys = generator(3).words(1000);
  for (const std::size_t count : {0U, 1U, 100U, 400U, 1000U}) {
    INFO(count << " keys");
    const auto before =
        filled_with<folding_filter>({.capacity = 1000, .false_positive_rate = 0.001}, std::span(keys).first(count));
    folding_filter filter = before;
    CHECK(filter.shrink_to(0.002));
    CHECK(filter.memory_bytes() <= before.memory_bytes());
    CHECK(filter.false_positive_rate() <= 0.002);
    check_holds_at_its_rate(filter, std::span(keys).first(count));
  }

  const auto full = filled_with<folding_filter>({.capacity = 1000}, keys);
  folding_filter filter = full;
  CHECK_FALSE(filter.shrink_to(0.001));
  CHECK(fails_with(errc::parameter, [&] { return filter.shrink_to(1); }));
  CHECK(filter == full);
}

TEST_CASE("the options of a shrunk filter make one of its size") {
  for (const double rate : {0.5, 0.01, 1e-9, 1e-10}) {
    for (std::size_t count = 1; count <= 20; ++count) {
      INFO(count << " keys at " << rate);
      auto filter =
          filled_with<folding_filter>({.capacity = 200, .false_positive_rate = rate}, generator(count).words(count));
      REQUIRE(filter.shrink_to(rate));
      CHECK(folding_filter::bytes_for(filter.parameters()) == filter.memory_bytes());
    }
  }
}

TEST_CASE("blocked filters of any two sizes merge, unless that would pass twice the target's rate") {
  const std::vector<std::uint64_t> all = generator(4).words(2000);
  const std::span keys(all);
  for (const std::uint64_t capacity : {2400U, 4999U, 5100U, 10'000U, 333'333U}) {
    INFO("merging one of capacity " << capacity);
    auto target = filled_with<folding_filter>({.capacity = 5000}, keys.first(1000));
    folding_filter from_bytes = target;
    const auto other = filled_with<folding_filter>({.capacity = capacity}, keys.last(1000));
    target.merge(other);
    merge_saved(from_bytes, serialize(other));
    CHECK(from_bytes == target);
    CHECK(target.parameters().capacity == 5000);
    CHECK(target.false_positive_rate() <= 0.02);
    check_holds_at_its_rate(target, keys);
  }

  // A quarter of this target's blocks would get the keys of two nearly full ones.
  auto larger = filled_with<folding_filter>({.capacity = 5000}, keys.first(1000));
  CHECK(fails_with(errc::capacity,
                   [&] { larger.merge(filled_with<folding_filter>({.capacity = 1300}, keys.last(1000))); }));

  const auto before = filled_with<folding_filter>({.capacity = 500}, keys.first(100));
  folding_filter target = before;
  CHECK(fails_with(
      errc::capacity, [&] { target.merge(filled_with<folding_filter>({.capacity = 2000}, keys)); }, "twice"));
  CHECK(target == before);
}

}}  // namespace inkling::test
