#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/core/concepts.hpp>
#include <inkling/core/serialize.hpp>
#include <vector>

#include "membership/range_cases.hpp"
#include "support/catch.hpp"
#include "support/resources.hpp"

// What every filter that is built from all its keys must do. `Filter` has 64-bit keys.

namespace inkling::test {

template <membership_filter Filter, std::ranges::sized_range Keys>
bool holds_exactly(const Filter& filter, const Keys& keys) {
  std::vector<std::uint8_t> answers(keys.size());
  std::size_t hits = filter.may_contain_each(keys, answers);
  for (const auto& key : keys) {
    hits += filter.may_contain(key) ? 1U : 0U;
  }
  return hits == 2 * keys.size() && filter.size() == keys.size();
}

template <membership_filter Filter>
void check_static_small_sets(const typename Filter::options& goal) {
  generator random(3);
  std::size_t wrong = holds_exactly(Filter({8, 9}, goal), std::vector<std::uint64_t>{8, 9}) ? 0 : 1;
  for (std::size_t size = 0; size <= 300; ++size) {
    const std::vector<std::uint64_t> keys = random.words(size);
    wrong += holds_exactly(Filter(keys, goal), keys) ? 0U : 1U;
  }
  CHECK(wrong == 0);

  const Filter none(std::vector<std::uint64_t>(), goal);
  std::vector<std::uint8_t> answers(5000);
  std::size_t hits = none.may_contain_each(random.words(answers.size()), answers);
  for (std::uint64_t key = 0; key < 5000; ++key) {
    hits += none.may_contain(key) || none.may_contain(hashed{key}) ? 1U : 0U;
  }
  CHECK(hits == 0);
  CHECK(none.empty());
  CHECK(none.false_positive_rate() == 0);
}

template <membership_filter Filter>
void check_static_repeats(const typename Filter::options& goal) {
  const std::vector<std::uint64_t> keys = generator(4).words(10'000);
  std::vector<std::uint64_t> repeated(keys.rbegin(), keys.rend());
  repeated.resize(14'000, keys[7]);
  repeated.insert(repeated.end(), keys.begin(), keys.begin() + 6000);
  const Filter filter(repeated, goal);
  CHECK(holds_exactly(filter, keys));
  check_range_lookups(filter, keys);
  CHECK(serialize(filter) == serialize(Filter(keys, goal)));
  CHECK(Filter(std::vector<std::uint64_t>(100, 5), goal) == Filter({5}, goal));
}

/// Hashes that break the promise of being well mixed cost a second try, but no key and no space.
template <membership_filter Filter>
void check_static_poor_hashes(const typename Filter::options& goal) {
  constexpr std::uint64_t count = 3000;
  const std::size_t usual_bytes = Filter(generator(5).words(count), goal).memory_bytes();
  std::size_t wrong = 0;
  for (const std::uint64_t step : {std::uint64_t{1}, std::uint64_t{1} << 32, UINT64_MAX, std::uint64_t{0x100000001}}) {
    std::vector<hashed> hashes(count);
    for (std::size_t index = 0; index < count; ++index) {
      hashes[index].value = index * step;
    }
    const Filter filter(hashes, goal);
    wrong += holds_exactly(filter, hashes) && filter.memory_bytes() < usual_bytes + usual_bytes / 8 ? 0U : 1U;
  }
  CHECK(wrong == 0);
}

/// An arena pays for the table alone.
template <membership_filter Filter>
void check_static_working_memory(const typename Filter::options& goal) {
  watched_resource arena;
  watched_resource fallback;
  const default_resource_scope scope(&fallback);
  const Filter filter(generator(7).words(5000), goal, {}, &arena);
  CHECK(arena.allocations() == 1);
  CHECK(sizeof filter + arena.peak_bytes() == filter.memory_bytes());
  CHECK(fallback.allocations() == 0);
}

template <membership_filter Filter>
void check_static_cases(const typename Filter::options& goal) {
  CHECK(fails_with(errc::parameter, [&] { return Filter(std::vector{1.0, 1.5}, goal); }, "1.5"));
  check_static_working_memory<Filter>(goal);
  check_static_small_sets<Filter>(goal);
  check_static_repeats<Filter>(goal);
  check_static_poor_hashes<Filter>(goal);
}

/// A checksum of the frame of `count` keys: it pins the bytes of filters too large for a golden file.
template <membership_filter Filter>
std::uint32_t static_frame_checksum(std::size_t count, const typename Filter::options& goal) {
  const std::vector<std::byte> frame = serialize(Filter(generator(6).words(count), goal));
  return detail::load_le<std::uint32_t>(frame.data() + frame.size() - detail::checksum_bytes);
}

/// The bits a key, with the object itself counted.
template <membership_filter Filter>
double static_bits_per_key(std::size_t count, const typename Filter::options& goal) {
  const std::vector<std::uint64_t> keys = generator(count).words(count);
  const Filter filter(keys, goal);
  CHECK(holds_exactly(filter, keys));
  check_range_lookups(filter, keys);
  return 8 * static_cast<double>(filter.memory_bytes()) / static_cast<double>(count);
}

}  // namespace inkling::test
