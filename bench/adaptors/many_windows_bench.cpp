#include <cstddef>
#include <cstdint>
#include <inkling/adaptors/insert_grouped.hpp>
#include <inkling/adaptors/windowed.hpp>
#include <inkling/cardinality/hyperloglog.hpp>
#include <numeric>
#include <vector>

#include "support/race.hpp"

namespace inkling::bench { namespace {

using count_window = windowed<hyperloglog<std::uint64_t>>;

outcome race_grouped_windows() {
  constexpr std::size_t window_count = 100'000;
  std::vector<std::uint64_t> keys(2'000'000);
  std::iota(keys.begin(), keys.end(), 0);
  std::vector<std::uint32_t> groups;
  groups.reserve(keys.size());
  for (const std::uint64_t key : keys) {
    groups.push_back(static_cast<std::uint32_t>(default_hasher{.seed = 1}(key) % window_count));
  }
  std::vector<count_window> windows;
  const auto start_afresh = [&] { windows = std::vector(window_count, count_window({}, {.buckets = 4})); };
  const auto loop = [&] {
    for (std::size_t row = 0; row < keys.size(); ++row) {
      windows[groups[row]].insert(keys[row]);
    }
  };
  return race(static_cast<double>(keys.size()), {[&] { insert_grouped(windows, groups, keys); }, start_afresh},
              {loop, start_afresh}, 5);
}

outcome race_saved_windows() {
  count_window day({}, {.buckets = 24});
  for (std::uint64_t user = 0; user < 24 * 10'000; ++user) {
    day.bucket(user % 24).insert(user);
  }
  const std::vector<std::byte> frame = serialize(day);
  return race(1, {[&] { merge_saved(day, frame); }}, {[&] { day.merge(deserialize<count_window>(frame)); }});
}

void add_many_window_races() {
  add_race("windowed/hyperloglog/insert_grouped/1e5 windows", "a loop of insert", race_grouped_windows);
  add_race("windowed/hyperloglog/merge_saved/24 dense buckets", "deserialize, and then merge", race_saved_windows);
}

const registration many_window_races(add_many_window_races);

}}  // namespace inkling::bench
