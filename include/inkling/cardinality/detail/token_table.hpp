#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <inkling/cardinality/detail/token_sequence.hpp>
#include <inkling/core/detail/table.hpp>
#include <inkling/simd/gapped_cells.hpp>
#include <span>

// A set of tokens as a sorted array with gaps. Tokens are spread evenly, so each lies near a home cell that a
// multiplication finds, and a gap is seldom far: it is as quick as a hash table. But it can fill to the last cell, so
// it never outgrows the registers, and it is saved with no sorting.

namespace inkling { inline namespace v1 { namespace detail {

/// Tables up to this size have no homes: their tokens are at the front.
inline constexpr std::size_t short_table_cells = 12;
/// The next size. It too fills to the last cell, since no gap is far in it.
inline constexpr std::size_t first_long_cells = 48;
inline constexpr std::uint32_t last_gap = UINT32_MAX;

/// True if `token` was new. The last cell is a gap.
template <std::size_t Cells>
INKLING_INLINE bool insert_in_short_table(std::span<std::uint32_t, Cells> cells, std::uint32_t token) noexcept {
  unsigned matches = 0;
  INKLING_UNROLL
  for (std::size_t index = 0; index < Cells; ++index) {
    matches |= cells[index] == token ? 1U : 0U;
  }
  if (matches != 0) {
    return false;
  }
  INKLING_UNROLL
  for (std::size_t index = Cells - 1; index > 0; --index) {  // no branch, which would be mispredicted
    const std::uint32_t previous = cells[index - 1];
    const std::uint32_t held = cells[index];
    const std::uint32_t lesser = (std::min)(held, token);
    cells[index] = (std::max)(previous, lesser);
  }
  cells[0] = (std::min)(cells[0], token);
  return true;
}

/// The cells are the caller's.
struct token_table {
  std::uint32_t* cells;
  std::uint32_t capacity;

  /// How many tokens a table takes before it should grow, where it may grow to `limit` cells.
  static constexpr std::size_t room_in(std::size_t capacity, std::size_t limit) noexcept {
    return capacity <= first_long_cells || capacity >= limit ? (std::min)(capacity, limit) : capacity / 4 * 3;
  }

  /// The size to grow to, for `tokens` that are no more than `limit`.
  static constexpr std::size_t capacity_for(std::size_t tokens, std::size_t limit) noexcept {
    if (tokens <= short_table_cells) {
      return short_table_cells;
    }
    std::size_t capacity = first_long_cells;
    while (capacity < limit && room_in(capacity, limit) < tokens) {
      capacity *= 2;
    }
    // An arena keeps every table that was outgrown, so none is made just short of the limit.
    return capacity + capacity / 2 < limit ? capacity : limit;
  }

  [[nodiscard]] INKLING_INLINE std::size_t home_of(std::uint32_t token) const noexcept {
    return home_in(capacity, token);
  }

  [[nodiscard]] INKLING_INLINE bool is_crowded(std::size_t size) const noexcept { return size > capacity / 4 * 3; }

  /// Fetches the cells that an insert is likely to read, where the table holds `size` tokens.
  INKLING_INLINE void prefetch(std::uint32_t token, std::size_t size) const noexcept {
    constexpr std::uintptr_t line = cache_line_bytes;
    const std::uint32_t* const home = cells + home_of(token);
    simd::prefetch(home);
    simd::prefetch_beyond(home, line / 2);
    if (is_crowded(size)) {
      simd::prefetch_beyond(home, 0 - line);
      simd::prefetch_beyond(home, line + line / 2);
    }
  }

  /// Writes every cell. The tokens fit.
  void assign(const token_sequence& tokens) const noexcept {
    if (capacity <= short_table_cells || capacity == tokens.size()) {
      std::uint32_t* next = cells;
      tokens.for_each_run([&next](token_run run) { next = std::copy(run.begin(), run.end(), next); });
      std::fill(next, cells + capacity, last_gap);
      return;
    }
    fill_with_gaps();
    std::size_t next = 0;
    std::size_t last = capacity - tokens.size();  // further up, the tokens that are left would not fit
    tokens.for_each_run([&](token_run run) {
      next = place_run(run, next, last);
      last += run.size();
    });
  }

  template <simd::instruction_set Isa>
  [[nodiscard]] INKLING_INLINE static bool contains(Isa isa, std::span<const std::uint32_t> held,
                                                    std::uint32_t token) noexcept {
    if (held.size() < 2 * window) {
      return std::count(held.begin(), held.end(), token) != 0;
    }
    const std::size_t first = std::clamp(home_in(held.size(), token), std::size_t{1}, held.size() - 2 * window + 1) - 1;
    const std::size_t below = simd::gapped::count_below(isa, &held[first], token) +
                              simd::gapped::count_below(isa, &held[first + window], token);
    if (below != 0 && below != 2 * window) [[likely]] {
      return held[first + below] == token;
    }
    const std::size_t place = place_of(isa, held, token);
    return place < held.size() && held[place] == token;
  }

  /// The quick way to insert, which nearly always works until the table is crowded. It is not a short one, and holds
  /// `size` tokens. If this finds no gap, it changes nothing.
  template <simd::instruction_set Isa>
  INKLING_INLINE simd::gapped::placement insert_near_home(Isa isa, std::uint32_t token,
                                                          std::size_t size) const noexcept {
    std::size_t first = (std::min)(home_of(token), capacity - window);
    if (is_crowded(size)) {
      first = window_for({cells, capacity}, token);
    }
    if (first != 0 && cells[first - 1] >= token) [[unlikely]] {
      return simd::gapped::placement::no_gap;
    }
    return simd::gapped::insert(isa, cells + first, token);
  }

  /// True if `token` was new. The table is not a short one, and holds `size` tokens, fewer than it has cells.
  template <simd::instruction_set Isa>
  INKLING_INLINE bool insert(Isa isa, std::uint32_t token, std::size_t size) const noexcept {
    const std::size_t place = place_of(isa, {cells, capacity}, token);
    if (place < capacity && cells[place] == token) {
      return false;
    }
    move_into(gap_near(isa, place), place, token, size + 1);
    return true;
  }

 private:
  static constexpr std::size_t window = simd::gapped::window_cells;

  INKLING_INLINE static std::size_t home_in(std::size_t count, std::uint32_t token) noexcept {
    return to_size(std::uint64_t{token} * count >> 32);
  }

  /// The start of a window in which `token` is likely to belong. In a crowded table, tokens lie some way from their
  /// homes, but so do their neighbours: two steps of interpolation make up for it.
  INKLING_INLINE static std::size_t window_for(std::span<const std::uint32_t> held, std::uint32_t token) noexcept {
    const auto count = static_cast<std::int64_t>(held.size());
    const auto corrected = [&](std::int64_t guess) INKLING_INLINE_LAMBDA {
      return guess + ((std::int64_t{token} - held.data()[guess]) * count >> 32);
    };
    const auto within = [](std::int64_t place, std::int64_t last) INKLING_INLINE_LAMBDA {
      const std::int64_t capped = (std::min)(place, last);
      return (std::max)(capped, std::int64_t{0});
    };
    const std::int64_t better = within(corrected(token * count >> 32), count - 1);
    constexpr auto width = static_cast<std::int64_t>(window);
    return static_cast<std::size_t>(within(corrected(better) - 3, count - width));
  }

  /// Puts each token at its home, or as near as the cells from `next` to `last` allow; `last` moves up with each.
  /// Returns the cell after the final one.
  [[nodiscard]] std::size_t place_run(token_run run, std::size_t next, std::size_t last) const noexcept {
    const token_table table = *this;  // a local, which no store to the cells can change
    for (const std::uint32_t token : run) {
      const std::size_t wanted = (std::min)(table.home_of(token), last);
      next = (std::max)(next, wanted);
      table.cells[next++] = token;
      ++last;
    }
    return next;
  }

  /// Each gap sorts just below the tokens whose home is the next cell.
  void fill_with_gaps() const noexcept {
    constexpr unsigned fraction_bits = 16;
    const std::uint64_t step = (std::uint64_t{1} << (32 + fraction_bits)) / capacity;
    std::uint64_t edge = step - (std::uint64_t{2} * (simd::gapped::gap_bits + 1) << fraction_bits);
    for (std::uint32_t& cell : std::span(cells, capacity)) {
      cell = static_cast<std::uint32_t>(edge >> fraction_bits) | simd::gapped::gap_bits;
      edge += step;
    }
  }

  /// The number of cells below `token`. Halving finds it where a few windows do not, as for tokens that an adversary
  /// picks.
  template <simd::instruction_set Isa>
  [[nodiscard]] INKLING_INLINE static std::size_t place_of(Isa isa, std::span<const std::uint32_t> held,
                                                           std::uint32_t token) noexcept {
    const std::size_t last = held.size() - window;
    std::size_t first = window_for(held, token);
    for (int tries = 0; tries < 6; ++tries) {
      const std::size_t below = simd::gapped::count_below(isa, &held[first], token);
      if (below == window && first != last) {
        first = (std::min)(first + window - 1, last);
      } else if (below == 0 && first != 0) {
        first -= (std::min)(first, window - 1);
      } else {
        return first + below;
      }
    }
    return static_cast<std::size_t>(std::lower_bound(held.begin(), held.end(), token) - held.begin());
  }

  /// Looks both ways, a window at a time. There is a gap somewhere.
  template <simd::instruction_set Isa>
  [[nodiscard]] INKLING_INLINE std::size_t gap_near(Isa isa, std::size_t place) const noexcept {
    for (std::size_t above = place, below = place;;) {
      const std::size_t high = (std::min)(above, capacity - window);
      if (const unsigned gaps = simd::gapped::find_gaps(isa, cells + high) >> (above - high); gaps != 0) {
        return above + static_cast<std::size_t>(std::countr_zero(gaps));
      }
      const std::size_t low = below - (std::min)(below, window);
      if (const unsigned gaps = simd::gapped::find_gaps(isa, cells + low) & ((1U << (below - low)) - 1); gaps != 0) {
        return low + static_cast<std::size_t>(31 - std::countl_zero(std::uint32_t{gaps}));
      }
      above = high + window;
      below = low;
    }
  }

  /// Closes `gap` to make room at `place`. Afterwards there are `size` tokens.
  void move_into(std::size_t gap, std::size_t place, std::uint32_t token, std::size_t size) const noexcept {
    const std::size_t moved = gap >= place ? gap - place : place - 1 - gap;
    if (gap >= place) {
      std::memmove(cells + place + 1, cells + place, moved * sizeof token);
      cells[place] = token;
    } else {
      std::memmove(cells + gap, cells + gap + 1, moved * sizeof token);
      cells[place - 1] = token;
    }
    // Spreading at this distance bounds the work of filling n cells by n^1.5, whatever the tokens are.
    if (std::uint64_t{moved} * moved * (capacity - size) > std::uint64_t{16} * capacity * capacity) [[unlikely]] {
      spread_gaps(size);
    }
  }

  /// Spaces the gaps evenly among the `size` tokens, wherever their homes are.
  INKLING_NOINLINE void spread_gaps(std::size_t size) const noexcept {
    std::size_t next = capacity;  // the tokens first move to the end
    for (std::size_t index = capacity; index-- > 0;) {
      if (!simd::gapped::is_gap(cells[index])) {
        cells[--next] = cells[index];
      }
    }
    const std::size_t gaps = capacity - size;
    std::size_t owed = 0;  // gaps, times `size`
    for (std::size_t index = 0; next < capacity;) {
      const std::uint32_t token = cells[next++];
      cells[index++] = token;
      const std::uint32_t gap = token | simd::gapped::gap_bits;
      owed += gaps;
      if (next == capacity || gap < cells[next]) {  // none sorts between two tokens of one address
        for (; owed >= size; owed -= size) {
          cells[index++] = gap;
        }
      }
    }
  }
};

}}}  // namespace inkling::v1::detail
