#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <inkling/simd/dispatch.hpp>

// Kernels over a window of eight ascending 32-bit cells. A cell whose low six bits are all set is a gap: it keeps its
// place in the order, and holds no value.

namespace inkling { inline namespace v1 { namespace detail::simd::gapped {

inline constexpr std::size_t window_cells = 8;
inline constexpr std::uint32_t gap_bits = 63;

INKLING_INLINE constexpr bool is_gap(std::uint32_t cell) noexcept { return (cell & gap_bits) == gap_bits; }

enum class placement : std::uint8_t { added, present, no_gap };

/// How many cells are less than `value`.
template <instruction_set Isa>
INKLING_INLINE std::size_t count_below(Isa /*unused*/, const std::uint32_t* window, std::uint32_t value) noexcept {
  std::uint32_t count = 0;
  for (std::size_t index = 0; index < window_cells; ++index) {
    count += window[index] < value ? 1U : 0U;
  }
  return count;
}

/// Bit i says whether cell i is a gap.
template <instruction_set Isa>
INKLING_INLINE unsigned find_gaps(Isa /*unused*/, const std::uint32_t* window) noexcept {
  unsigned gaps = 0;
  for (std::size_t index = 0; index < window_cells; ++index) {
    gaps |= (is_gap(window[index]) ? 1U : 0U) << index;
  }
  return gaps;
}

/// Puts `value` in its place, and moves the cells from there up into the first gap above it.
template <instruction_set Isa>
INKLING_INLINE placement insert(Isa /*unused*/, std::uint32_t* window, std::uint32_t value) noexcept {
  std::size_t last = 0;
  for (; last < window_cells && (window[last] < value || !is_gap(window[last])); ++last) {
    if (window[last] == value) {
      return placement::present;
    }
  }
  if (last == window_cells) {
    return placement::no_gap;
  }
  for (; last > 0 && window[last - 1] > value; --last) {
    window[last] = window[last - 1];
  }
  window[last] = value;
  return placement::added;
}

/// Copies the values to `out`, which has room for a whole window, and returns their number.
template <instruction_set Isa>
INKLING_INLINE std::size_t copy_values(Isa /*unused*/, const std::uint32_t* window, std::uint32_t* out) noexcept {
  std::size_t count = 0;
  for (std::size_t index = 0; index < window_cells; ++index) {
    out[count] = window[index];
    count += is_gap(window[index]) ? 0U : 1U;
  }
  return count;
}

#if INKLING_HAS_X86_SIMD
INKLING_AVX2 inline unsigned lanes_in(__m256i mask) noexcept {
  return static_cast<unsigned>(_mm256_movemask_ps(_mm256_castsi256_ps(mask)));
}

INKLING_AVX2 inline unsigned lanes_at_least(__m256i cells, __m256i value) noexcept {
  return lanes_in(_mm256_cmpeq_epi32(_mm256_min_epu32(cells, value), value));
}

INKLING_AVX2 inline std::size_t count_below(avx2 /*unused*/, const std::uint32_t* window,
                                            std::uint32_t value) noexcept {
  const unsigned others = lanes_at_least(avx2::load(window).raw, _mm256_set1_epi32(static_cast<int>(value)));
  return static_cast<std::size_t>(std::countr_zero(others | 1U << window_cells));
}

INKLING_AVX2 inline unsigned find_gaps(avx2 /*unused*/, const std::uint32_t* window) noexcept {
  const __m256i ones = _mm256_set1_epi32(-1);
  return lanes_in(_mm256_cmpeq_epi32(_mm256_srai_epi32(_mm256_slli_epi32(avx2::load(window).raw, 26), 26), ones));
}

/// No branch depends on where the value goes, so one insert's wait for memory overlaps the next one's.
INKLING_AVX2 inline placement insert(avx2 isa, std::uint32_t* window, std::uint32_t value) noexcept {
  const __m256i cells = avx2::load(window).raw;
  const __m256i wanted = _mm256_set1_epi32(static_cast<int>(value));
  if (lanes_in(_mm256_cmpeq_epi32(cells, wanted)) != 0) {
    return placement::present;
  }
  const unsigned gaps_above = find_gaps(isa, window) & lanes_at_least(cells, wanted);
  if (gaps_above == 0) [[unlikely]] {
    return placement::no_gap;
  }
  const __m256i previous = _mm256_blend_epi32(
      _mm256_permutevar8x32_epi32(cells, _mm256_setr_epi32(0, 0, 1, 2, 3, 4, 5, 6)), _mm256_setzero_si256(), 1);
  const __m256i moved = _mm256_max_epu32(previous, _mm256_min_epu32(cells, wanted));
  const __m256i past_gap =
      _mm256_cmpgt_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(std::countr_zero(gaps_above)));
  avx2::store(window, avx2::words(_mm256_blendv_epi8(moved, cells, past_gap)));
  return placement::added;
}

/// For each set of gaps, the other lanes in order, a nibble each.
inline constexpr std::array<std::uint32_t, 256> lanes_between = [] {
  std::array<std::uint32_t, 256> all{};
  for (std::size_t gaps = 0; gaps < all.size(); ++gaps) {
    std::uint32_t lanes = 0;
    for (std::uint32_t lane = window_cells; lane-- > 0;) {
      lanes = (gaps >> lane & 1) != 0 ? lanes : lanes << 4 | lane;
    }
    all[gaps] = lanes;
  }
  return all;
}();

INKLING_AVX2 inline std::size_t copy_values(avx2 isa, const std::uint32_t* window, std::uint32_t* out) noexcept {
  const unsigned gaps = find_gaps(isa, window);
  const __m256i lanes = _mm256_srlv_epi32(_mm256_set1_epi32(static_cast<int>(lanes_between[gaps])),
                                          _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
  avx2::store(out, avx2::words(_mm256_permutevar8x32_epi32(avx2::load(window).raw, lanes)));
  return window_cells - static_cast<std::size_t>(std::popcount(gaps));
}
#endif

}}}  // namespace inkling::v1::detail::simd::gapped
