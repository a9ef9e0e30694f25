#include <cstdint>
#include <inkling/adaptors/concurrent.hpp>
#include <inkling/adaptors/insert_grouped.hpp>
#include <inkling/adaptors/windowed.hpp>
#include <inkling/membership/bloom_filter.hpp>
#include <inkling/membership/cuckoo_filter.hpp>
#include <inkling/membership/scalable_bloom_filter.hpp>
#include <memory>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/frames.hpp"
#include "support/subject.hpp"

// insert_grouped, try_merge and merge_saved on windows and shared structures, beyond the shared laws.

namespace inkling::test {
namespace {

using period_filter = bloom_filter<std::uint64_t>;

/// A user's type that adds to one of ours, and so has a merge of its own.
struct tallied_filter : period_filter {
  int merges = 0;

  tallied_filter() : period_filter({.capacity = 100}) {}
  void merge(const tallied_filter& other) {
    period_filter::merge(other);
    ++merges;
  }
};

std::vector<std::uint64_t> groups_for(items keys, std::uint64_t group_count) {
  std::vector<std::uint64_t> groups;
  for (const item key : keys) {
    groups.push_back(default_hasher()(key) % group_count);
  }
  return groups;
}

template <mergeable S>
void check_grouped_windows(std::vector<windowed<S>> grouped) {
  std::vector<windowed<S>> looped = grouped;
  for (std::uint64_t period = 0; period < 4; ++period) {
    const std::vector<item> keys = item_run(1000 * period, 700);
    const std::vector<std::uint64_t> groups = groups_for(keys, grouped.size());
    insert_grouped(grouped, groups, keys);
    for (std::size_t row = 0; row < keys.size(); ++row) {
      looped[detail::to_size(groups[row])].insert(keys[row]);
    }
    CHECK(grouped == looped);
    grouped[0].advance();
    looped[0].advance();
  }
}

template <membership_filter Filter>
void check_grouped_from_threads(const Filter& blank) {
  const std::vector<item> keys = item_run(0, 2000);
  const std::vector<std::uint64_t> groups = groups_for(keys, 2);
  std::vector<std::unique_ptr<concurrent<Filter>>> shared;
  shared.push_back(std::make_unique<concurrent<Filter>>(blank));
  shared.push_back(std::make_unique<concurrent<Filter>>(blank));
  std::thread other([&] { insert_grouped(shared, std::span(groups).first(900), items(keys).first(900)); });
  insert_grouped(shared, std::span(groups).subspan(900), items(keys).subspan(900));
  other.join();
  std::size_t misplaced = 0;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const std::size_t group = detail::to_size(groups[row]);
    misplaced += shared[group]->may_contain(keys[row]) && !shared[1 - group]->may_contain(keys[row]) ? 0U : 1U;
  }
  CHECK(misplaced == 0);
}

/// Each bucket gets `keys` of its own, counting from `first`.
template <mergeable S>
windowed<S> three_periods(const S& blank, std::uint64_t first, std::size_t keys) {
  windowed window(blank, {.buckets = 3});
  for (std::uint64_t age = 0; age < 3; ++age) {
    window.bucket(age).insert_range(item_run(first + age * keys, keys));
  }
  return window;
}

template <mergeable S>
void check_refused(errc expected, windowed<S> target, const windowed<S>& other) {
  const windowed<S> before = target;
  for (const result<void>& done : {try_merge(target, other), try_merge_saved(target, serialize(other))}) {
    REQUIRE(!done.has_value());
    CHECK(static_cast<int>(done.error().code()) == static_cast<int>(expected));
  }
  CHECK(target == before);
}

}  // namespace

TEST_CASE("insert_grouped fills the current bucket of each window") {
  const period_filter blank({.capacity = 3000});
  std::vector windows(3, windowed(blank, {.buckets = 3}));
  windows[1].bucket(0) = period_filter(blank.parameters(), {.seed = 7});  // its own hasher counts, not the window's
  check_grouped_windows(windows);
  check_grouped_windows(std::vector(3, windowed(windows[0], {.buckets = 2})));
}

TEST_CASE("insert_grouped fills shared structures from several threads") {
  check_grouped_from_threads(period_filter({.capacity = 2000, .false_positive_rate = 1e-9}));
  check_grouped_from_threads(scalable_bloom_filter<std::uint64_t>({.false_positive_rate = 1e-9}));
}

TEST_CASE("merge_saved merges windows age by age, nested ones too") {
  const period_filter blank({.capacity = 600});
  windowed saved_in = three_periods(blank, 0, 100);
  windowed expected = saved_in;
  const windowed other = three_periods(blank, 300, 100);
  expected.merge(other);
  merge_saved(saved_in, serialize(other));
  CHECK(saved_in == expected);

  windowed nested(three_periods(blank, 0, 100), {.buckets = 2});
  merge_saved(nested, serialize(windowed(other, {.buckets = 2})));
  CHECK(nested == windowed(expected, {.buckets = 2}));
}

TEST_CASE("a window returns a refusal from any bucket, and undoes the merges before it") {
  const period_filter blank({.capacity = 600});
  const windowed ours = three_periods(blank, 0, 100);
  windowed theirs = three_periods(blank, 300, 100);
  theirs.bucket(2) = period_filter({.capacity = 6000});
  check_refused(errc::incompatible, ours, theirs);
  check_refused(errc::incompatible, ours, windowed(blank, {.buckets = 4}));
  check_refused(errc::incompatible, ours, windowed(period_filter({.capacity = 600}, {.seed = 7}), {.buckets = 3}));

  const cuckoo_filter<std::uint64_t> cuckoo({.capacity = 1000});
  windowed full = three_periods(cuckoo, 0, 10);
  full.bucket(1).insert_range(item_run(100, 990));
  check_refused(errc::capacity, full, three_periods(cuckoo, 5000, 900));
}

TEST_CASE("a window's damaged frame is a format_error, even where the merge would be refused") {
  const period_filter blank({.capacity = 600});
  windowed target = three_periods(blank, 0, 100);
  const windowed before = target;
  for (const windowed<period_filter>& other : {three_periods(blank, 300, 100), windowed(blank, {.buckets = 4}),
                                               three_periods(period_filter({.capacity = 6000}), 0, 1)}) {
    const std::vector<std::byte> frame = serialize(other);
    const frame_bytes payload = payload_of(frame);
    const std::vector<std::byte> cut = wrap_payload(header_in(frame), payload.first(payload.size() - 1));
    CHECK(fails_with(errc::format, [&] { merge_saved(target, cut); }));
    CHECK(target == before);
  }
}

TEST_CASE("a window calls the merge of a class that derives from one of ours") {
  windowed window(tallied_filter(), {.buckets = 3});
  window.merge(window);
  CHECK(window.bucket(2).merges == 1);
  CHECK(window.merged().merges == 3);
}

}  // namespace inkling::test
