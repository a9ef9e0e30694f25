#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <inkling/simd/sorted_match.hpp>
#include <span>
#include <utility>

// Hashes that ascend through an array of cells, with vacant cells between them. An insert pushes its larger neighbours
// up into the next vacant cell.

namespace inkling { inline namespace v1 { namespace detail {

/// No hash is larger, so a comparison that passes over the smaller hashes stops here too.
inline constexpr std::uint64_t vacant_cell = UINT64_MAX;

/// Adds `hash` to a window of `cells`, and returns false if it is there already. Where it lands is unpredictable, so
/// nothing branches on that: each cell keeps the smaller of two values and hands on the larger. Afterwards `hash` is
/// what the last cell handed on, which is `vacant_cell` if the window had room.
template <std::size_t... Index>
INKLING_INLINE bool push_through(std::uint64_t* cells, std::uint64_t& hash,
                                 std::index_sequence<Index...> /*window*/) noexcept {
  if ((static_cast<unsigned>(cells[Index] == hash) | ...) != 0) {
    return false;
  }
  const auto keep_smaller = [&hash](std::uint64_t& cell) INKLING_INLINE_LAMBDA {
    // Given a minimum and a maximum of the same two values, GCC makes a branch.
    const std::uint64_t smaller = hide_from_optimiser((std::min)(hash, cell));
    hash ^= cell ^ smaller;
    cell = smaller;
  };
  (keep_smaller(cells[Index]), ...);
  return true;
}

/// Copies the hashes of `cells` to `out`, and returns how many they are. `out` is as long as `cells`, and may be them.
inline std::size_t pack_cells(std::span<const std::uint64_t> cells, std::uint64_t* out) noexcept {
  return simd::copy_below(cells, vacant_cell, out);
}

/// The first cell past all the hashes below `hash`, in `cells` where no hash comes after two vacant ones.
inline std::size_t bisect_cells(std::span<const std::uint64_t> cells, std::uint64_t hash) noexcept {
  std::size_t first = 0;
  for (std::size_t last = cells.size(); first < last;) {
    const std::size_t middle = first + (last - first) / 2;
    const bool is_below = cells[middle] < hash || (middle + 1 < cells.size() && cells[middle + 1] < hash);
    first = is_below ? middle + 1 : first;
    last = is_below ? last : middle;
  }
  return first;
}

/// Writes the `most` smallest hashes of two ascending arrays, each once, and returns how many there were. Unlike
/// `std::set_union`, it has no branch to mispredict.
inline std::size_t unite_ascending(std::span<const std::uint64_t> ours, std::span<const std::uint64_t> theirs,
                                   std::size_t most, std::uint64_t* out) noexcept {
  std::size_t size = 0;
  std::size_t left = 0;
  std::size_t right = 0;
  while (size < most && left < ours.size() && right < theirs.size()) {
    const std::uint64_t our_hash = ours[left];
    const std::uint64_t their_hash = theirs[right];
    out[size++] = (std::min)(our_hash, their_hash);
    left += static_cast<std::size_t>(our_hash <= their_hash);
    right += static_cast<std::size_t>(their_hash <= our_hash);
  }
  const std::span<const std::uint64_t> rest = left < ours.size() ? ours.subspan(left) : theirs.subspan(right);
  const std::size_t taken = (std::min)(rest.size(), most - size);
  std::copy_n(rest.data(), taken, out + size);
  return size + taken;
}

/// Maps the hashes up to a limit evenly onto the first cells, in order.
struct home_map {
  std::uint32_t scale = 0;
  std::uint8_t shift = 0;

  static home_map onto(std::size_t home_count, std::uint64_t limit) noexcept {
    const int shift = std::countl_zero(limit | 1);
    const std::uint64_t top = (limit | 1) << shift >> 32;
    return {static_cast<std::uint32_t>((std::uint64_t{home_count} << 32) / (top + 1)),
            static_cast<std::uint8_t>(shift)};
  }

  [[nodiscard]] INKLING_INLINE std::size_t operator()(std::uint64_t hash) const noexcept {
    return static_cast<std::size_t>((hash << shift >> 32) * scale >> 32);
  }
};

// The two functions below start from `count` hashes in the last cells, and all other cells vacant.

/// Moves each hash to its home, or to the first vacant cell after it. It stops, with false, if one would run off the
/// end.
inline bool spread_by_value(std::span<std::uint64_t> cells, std::size_t count, home_map home_of) noexcept {
  std::size_t next = 0;
  for (std::size_t source = cells.size() - count; source < cells.size(); ++source) {
    const std::uint64_t hash = cells[source];
    next = (std::max)(next, home_of(hash));
    if (next > source) [[unlikely]] {
      return false;
    }
    cells[source] = vacant_cell;
    cells[next++] = hash;
  }
  return true;
}

/// Leaves a vacant cell after every fourth hash, for which there must be room.
inline void spread_by_rank(std::span<std::uint64_t> cells, std::size_t count) noexcept {
  for (std::size_t rank = 0; rank < count; ++rank) {
    cells[rank + rank / 4] = std::exchange(cells[cells.size() - count + rank], vacant_cell);
  }
}

}}}  // namespace inkling::v1::detail
