#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <inkling/core/detail/table.hpp>
#include <inkling/simd/hash_blocks.hpp>
#include <inkling/simd/pipeline.hpp>
#include <span>
#include <utility>

// What a static filter is built from. Sorting makes its bytes independent of the keys' order and repeats, and walks
// its table from one end to the other.

namespace inkling { inline namespace v1 { namespace detail {

/// Repeats included. It keeps every position in a static filter below 2^32.
inline constexpr std::uint64_t max_static_keys = 3'000'000'000;

/// The bits of a hash that a static filter stores or solves for, the lowest first.
template <word_lanes Words>
INKLING_INLINE Words fingerprint_bits(const Words& hash) noexcept {
  return hash ^ hash >> 32;
}

/// A filter's first try uses hashes as they are, under seed 0, which spares its lookups a second mixing.
template <word_lanes Words>
INKLING_INLINE Words reseeded(const Words& hash, std::uint64_t seed) noexcept {
  return seed == 0 ? hash : mix_lanes<Words>(hash ^ seed);
}

/// The seed to try after `seed`. It depends on every key, so that keys cannot be picked to defeat seed after seed.
INKLING_NOINLINE inline std::uint64_t next_seed(hash_block hashes, std::uint64_t seed) noexcept {
  std::uint64_t sum = seed + golden_step;
  for (const std::uint64_t hash : hashes) {
    sum += mix(hash + seed);
  }
  return sum | 1;
}

/// A growing list of hashes, which `sort_distinct` turns into a sorted set.
class hash_list {
 public:
  hash_list(std::uint64_t room, resource_ptr scratch) : hashes_(checked_size(room), uninitialized, scratch) {}

  [[nodiscard]] hash_block hashes() const noexcept { return {hashes_.data(), size_}; }

  INKLING_NOINLINE void append(hash_block more) {
    if (more.empty()) {
      return;
    }
    if (more.size() > hashes_.size() - size_) {
      table<std::uint64_t> larger(checked_size(std::uint64_t{size_} + more.size()) + size_, uninitialized,
                                  hashes_.resource());
      if (size_ != 0) {
        std::memcpy(larger.data(), hashes_.data(), size_ * sizeof(std::uint64_t));
      }
      hashes_ = std::move(larger);
    }
    std::memcpy(hashes_.data() + size_, more.data(), more.size_bytes());
    size_ = to_size(checked_size(size_ + more.size()));
  }

  void reseed(std::uint64_t seed) noexcept {
    for (std::size_t index = 0; index < size_; ++index) {
      hashes_[index] = reseeded(hashes_[index], seed);
    }
  }

  /// Two counting passes on the top bits: the first makes parts that fit in cache, and the second nearly sorts each.
  void sort_distinct() {
    const int part_bits = width_of((std::min)(size_ / keys_per_part, max_parts - 1));
    const int run_bits = width_of(size_ >> part_bits);
    table<std::uint64_t> parts(size_, uninitialized, hashes_.resource());
    table<std::uint32_t> part_ends(std::size_t{1} << part_bits, uninitialized, hashes_.resource());
    table<std::uint32_t> run_ends(std::size_t{1} << run_bits, uninitialized, hashes_.resource());
    distribute(hashes(), parts.data(), part_ends, 63 - part_bits);
    size_ = 0;
    std::size_t begin = 0;
    for (const std::size_t end : part_ends) {
      std::uint64_t* const first = hashes_.data() + size_;
      const std::size_t count = end - begin;
      if (distribute({parts.data() + begin, count}, first, run_ends, 63 - part_bits - run_bits) > short_run) {
        sort_long_runs(first, run_ends);
      }
      if (count != 0) {
        finish_sorting(first, count);
        size_ += drop_repeats(first, count);
      }
      begin = end;
    }
  }

 private:
  static constexpr std::size_t keys_per_part = 8192;
  static constexpr std::size_t max_parts = 2048;
  static constexpr std::uint32_t short_run = 64;

  static int width_of(std::uint64_t count) noexcept { return 64 - std::countl_zero(count); }

  static std::uint64_t checked_size(std::uint64_t count) {
    if (count > max_static_keys) {
      fail(errc::capacity, {"there are ", count, " keys or more; a static filter takes at most ", max_static_keys});
    }
    return count;
  }

  /// A counting sort on the bits above bit `below`, as many as index `ends`. Returns the size of the largest group.
  static std::uint32_t distribute(hash_block source, std::uint64_t* target, table<std::uint32_t>& ends,
                                  int below) noexcept {
    const auto group_of = [below, mask = ends.size() - 1](std::uint64_t hash) {
      return to_size(hash >> 1 >> below) & mask;
    };
    ends.zero();
    std::uint32_t* const next = ends.data();
    for (const std::uint64_t hash : source) {
      ++next[group_of(hash)];
    }
    std::uint32_t total = 0;
    std::uint32_t largest = 0;
    for (std::uint32_t& count : ends) {
      largest = (std::max)(largest, count);
      total += std::exchange(count, total);
    }
    for (const std::uint64_t hash : source) {
      target[next[group_of(hash)]++] = hash;
    }
    return largest;
  }

  /// Repeats make these, as do hashes that are not spread.
  INKLING_COLD static void sort_long_runs(std::uint64_t* hashes, const table<std::uint32_t>& ends) noexcept {
    std::uint32_t begin = 0;
    for (const std::uint32_t end : ends) {
      if (end - begin > short_run && !std::is_sorted(hashes + begin, hashes + end)) {  // as one repeated hash is
        std::sort(hashes + begin, hashes + end);
      }
      begin = end;
    }
  }

  /// Returns how many are left of `count` sorted hashes, which is not 0.
  static std::size_t drop_repeats(std::uint64_t* hashes, std::size_t count) noexcept {
    std::size_t kept = 1;
    while (kept < count && hashes[kept] != hashes[kept - 1]) {  // most lists have none, and need no store
      ++kept;
    }
    for (std::size_t index = kept + 1; index < count; ++index) {
      if (hashes[index] != hashes[kept - 1]) {
        hashes[kept++] = hashes[index];
      }
    }
    return kept;
  }

  /// An insertion sort. Most hashes move one place or none, and that step has no branch to mispredict.
  static void finish_sorting(std::uint64_t* hashes, std::size_t count) noexcept {
    std::uint64_t largest = hashes[0];
    for (std::size_t index = 1; index < count; ++index) {
      const std::uint64_t next = hashes[index];
      const std::uint64_t lower = (std::min)(next, largest);
      largest ^= next ^ lower;
      std::size_t place = index - 1;
      for (; place > 0 && hashes[place - 1] > lower; --place) {
        hashes[place] = hashes[place - 1];
      }
      hashes[place] = lower;
    }
    hashes[count - 1] = largest;
  }

  table<std::uint64_t> hashes_;
  std::size_t size_ = 0;
};

/// Reads each key once, and gives the sorted set of their hashes in scratch memory.
template <class Key, hasher<Key> Hash, key_range<Key> Range>
hash_list distinct_hashes(Range& keys, const Hash& hash) {
  std::uint64_t expected = 0;
  if constexpr (std::ranges::sized_range<Range>) {
    expected = static_cast<std::uint64_t>(std::ranges::size(keys));
  }
  hash_list list(expected, std::pmr::new_delete_resource());
  const key_hashing<Key, Hash> hashing(hash);
  block_hasher<Key, Hash, Range> source(hashing, keys);
  std::uint64_t block[block_keys];
  for (std::size_t count = block_keys; count != 0;) {
    source.fill(block, count);
    list.append({block, count});
  }
  list.sort_distinct();
  return list;
}

}}}  // namespace inkling::v1::detail
