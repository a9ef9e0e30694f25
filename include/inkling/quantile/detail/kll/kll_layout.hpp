#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/bits.hpp>
#include <span>

// How a KLL sketch is laid out. Its values lie in one array: the least, the greatest and the sampler's candidate, then
// the levels from the top down. A value on level h stands for 2^h. The levels below the base are empty, the base is in
// arrival order, and those above it are sorted.

namespace inkling { inline namespace v1 { namespace detail {

inline constexpr std::uint64_t kll_min_k = 8;
inline constexpr std::uint64_t kll_max_k = 65535;
inline constexpr unsigned kll_max_height = 64;

inline constexpr std::size_t kll_lowest_place = 0;
inline constexpr std::size_t kll_highest_place = 1;
inline constexpr std::size_t kll_candidate_place = 2;
inline constexpr std::size_t kll_reserved_places = 3;

/// (2/3)^depth, with 47 bits after the point. From depth 23 on, even the largest k gives a capacity under 8.
inline constexpr std::array<std::uint64_t, 24> kll_shrink_factors = [] {
  std::array<std::uint64_t, 24> factors{};
  std::uint64_t factor = std::uint64_t{1} << 62;
  for (std::uint64_t& listed : factors) {
    listed = factor >> 15;
    factor = 2 * factor / 3;
  }
  return factors;
}();

/// What a level `depth` below the top may hold: k (2/3)^depth to the nearest, and at least 8, as in DataSketches.
constexpr std::size_t kll_level_capacity(std::uint64_t k, unsigned depth) noexcept {
  const std::uint64_t factor = kll_shrink_factors[std::min<std::size_t>(depth, kll_shrink_factors.size() - 1)];
  return to_size((std::max)((k * factor + (std::uint64_t{1} << 46)) >> 47, kll_min_k));
}

/// How many values the levels from `base` up may hold together. They borrow from the unused levels: with the candidate
/// spread over those, the values still fit in a DataSketches sketch of this k and height.
constexpr std::size_t kll_budget(std::uint64_t k, unsigned base, unsigned height) noexcept {
  constexpr std::uint64_t most_borrowed = 42;  // keeps the default at 5 KiB however long the stream
  std::size_t budget = to_size((std::min)((kll_min_k - 1) * base, most_borrowed));
  for (unsigned depth = 0; depth < height - base; ++depth) {
    budget += kll_level_capacity(k, depth);
  }
  return budget;
}

/// All that steers a KLL sketch, apart from its values.
struct kll_control {
  std::uint64_t k = 0;
  std::uint64_t seed = 0;
  std::uint64_t coins = 0;        ///< The random state, which the values are stirred into.
  std::uint64_t pick = 0;         ///< Which value of the present block the sampler keeps.
  std::uint64_t half_paired = 0;  ///< Bit h: level h's next compaction is the second of a pair.
  std::uint64_t last_coins = 0;   ///< Bit h: what the first of that pair chose.
  std::uint64_t count = 0;

  friend bool operator==(const kll_control&, const kll_control&) = default;
};

/// For each level below the top, its first place in the array.
using kll_level_starts = std::array<std::uint32_t, kll_max_height>;

/// Reads the values of a sketch, or of a frame.
template <std::copyable T>
struct kll_view {
  std::span<const T> items;
  const kll_level_starts* starts = nullptr;  ///< May be null at a height of 1.
  unsigned base = 0;
  unsigned height = 1;

  [[nodiscard]] const T& lowest() const noexcept { return items[kll_lowest_place]; }
  [[nodiscard]] const T& highest() const noexcept { return items[kll_highest_place]; }
  [[nodiscard]] const T& candidate() const noexcept { return items[kll_candidate_place]; }

  [[nodiscard]] std::size_t begin_of(unsigned index) const noexcept {
    return index + 1 == height ? kll_reserved_places : (*starts)[index];
  }
  [[nodiscard]] std::size_t end_of(unsigned index) const noexcept {
    return index == base ? items.size() : (*starts)[index - 1];
  }

  /// Level `index`, from the base to the top, of an array that is not empty.
  [[nodiscard]] std::span<const T> level(unsigned index) const noexcept {
    return items.subspan(begin_of(index), end_of(index) - begin_of(index));
  }
};

}}}  // namespace inkling::v1::detail
