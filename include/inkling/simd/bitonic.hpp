#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <inkling/simd/dispatch.hpp>
#include <limits>

// Batcher's bitonic networks, for doubles. There must be no NaN and no -0.0: equal values then have equal bytes, so a
// path without these networks gets the same result from any other sort.

namespace inkling { inline namespace v1 { namespace detail::simd::bitonic {

/// The most values that a call takes.
inline constexpr std::size_t limit = 512;

#if INKLING_HAS_X86_SIMD
/// True if `sort` and `merge` may be called.
inline bool available() noexcept { return current_path() >= path::avx2; }

inline constexpr std::size_t tile_values = 16;

INKLING_AVX2 inline void order(__m256d& lower, __m256d& upper) noexcept {
  const __m256d least = _mm256_min_pd(lower, upper);
  upper = _mm256_max_pd(lower, upper);
  lower = least;
}

INKLING_AVX2 inline void reverse(__m256d& row) noexcept { row = _mm256_permute4x64_pd(row, 0x1B); }

/// Four rows of four values, in registers.
class tile {
 public:
  INKLING_AVX2 explicit tile(const double* source) noexcept
      : a_(_mm256_loadu_pd(source)),
        b_(_mm256_loadu_pd(source + 4)),
        c_(_mm256_loadu_pd(source + 8)),
        d_(_mm256_loadu_pd(source + 12)) {}

  INKLING_AVX2 void store(double* target) const noexcept {
    _mm256_storeu_pd(target, a_);
    _mm256_storeu_pd(target + 4, b_);
    _mm256_storeu_pd(target + 8, c_);
    _mm256_storeu_pd(target + 12, d_);
  }

  /// Keeps the lesser value of each place, and leaves the greater in `upper`.
  INKLING_AVX2 void order_with(tile& upper) noexcept {
    order(a_, upper.a_);
    order(b_, upper.b_);
    order(c_, upper.c_);
    order(d_, upper.d_);
  }

  INKLING_AVX2 void sort_bitonic() noexcept {
    sort_bitonic_columns();
    sort_bitonic_rows();
  }

  /// Leaves eight values that rise, then eight that fall.
  INKLING_AVX2 void make_bitonic() noexcept {
    sort_bitonic_columns();
    order(b_, c_);  // with this, any column is sorted
    transpose();
    reverse(b_);
    reverse(d_);
    order(a_, b_);
    order(d_, c_);
    sort_bitonic_rows();
    reverse(c_);
    reverse(d_);
  }

 private:
  INKLING_AVX2 void sort_bitonic_columns() noexcept {
    order(a_, c_);
    order(b_, d_);
    order(a_, b_);
    order(c_, d_);
  }

  INKLING_AVX2 void sort_bitonic_rows() noexcept {
    transpose();
    sort_bitonic_columns();
    transpose();
  }

  INKLING_AVX2 void transpose() noexcept {
    const __m256d upper_even = _mm256_unpacklo_pd(a_, b_);
    const __m256d upper_odd = _mm256_unpackhi_pd(a_, b_);
    const __m256d lower_even = _mm256_unpacklo_pd(c_, d_);
    const __m256d lower_odd = _mm256_unpackhi_pd(c_, d_);
    a_ = _mm256_permute2f128_pd(upper_even, lower_even, 0x20);
    b_ = _mm256_permute2f128_pd(upper_odd, lower_odd, 0x20);
    c_ = _mm256_permute2f128_pd(upper_even, lower_even, 0x31);
    d_ = _mm256_permute2f128_pd(upper_odd, lower_odd, 0x31);
  }

  __m256d a_, b_, c_, d_;
};

// The networks are those for the next power of two. The values past `count` would be the greatest, and never move, so
// the comparisons that reach them are left out.

/// Sorts each bitonic run of `width` values.
INKLING_AVX2_ENTRY INKLING_NOINLINE inline void sort_bitonic_runs(double* values, std::size_t count,
                                                                  std::size_t width) noexcept {
  for (std::size_t distance = width / 2; distance >= tile_values; distance /= 2) {
    for (std::size_t place = distance; place < count; place = (place + tile_values) | distance) {
      tile lower(values + place - distance);
      tile upper(values + place);
      lower.order_with(upper);
      lower.store(values + place - distance);
      upper.store(values + place);
    }
  }
  for (std::size_t place = 0; place < count; place += tile_values) {
    tile next(values + place);
    next.sort_bitonic();
    next.store(values + place);
  }
}

/// Turns each pair of sorted runs of `width` values into bitonic runs, of which the first has the lesser values.
INKLING_AVX2 inline void fold_runs(double* values, std::size_t count, std::size_t width) noexcept {
  for (std::size_t place = width; place < count; place = (place + 4) | width) {
    double* const mirror = values + (place ^ (2 * width - 4));
    __m256d lower = _mm256_loadu_pd(mirror);
    __m256d upper = _mm256_loadu_pd(values + place);
    reverse(upper);
    order(lower, upper);
    reverse(upper);
    _mm256_storeu_pd(mirror, lower);
    _mm256_storeu_pd(values + place, upper);
  }
}

/// Room for `count` values, and for the padding that makes whole tiles of them.
struct workspace {
  alignas(32) double values[limit + tile_values];

  INKLING_AVX2 explicit workspace(std::size_t count) noexcept {
    for (std::size_t place = 0; place < tile_values; ++place) {
      values[count + place] = (std::numeric_limits<double>::max)();
    }
  }
};

INKLING_AVX2_ENTRY INKLING_NOINLINE inline void sort(double* values, std::size_t count) noexcept {
  workspace work(count);
  std::memcpy(work.values, values, count * sizeof(double));
  for (std::size_t place = 0; place < count; place += tile_values) {
    tile next(work.values + place);
    next.make_bitonic();
    next.store(work.values + place);
  }
  sort_bitonic_runs(work.values, count, tile_values);
  for (std::size_t width = tile_values; width < count; width *= 2) {
    fold_runs(work.values, count, width);
    sort_bitonic_runs(work.values, count, width);
  }
  std::memcpy(values, work.values, count * sizeof(double));
}

/// Merges `added` sorted values, which lie `stride` apart, into the `kept` ones of `target`. It may write over them.
INKLING_AVX2_ENTRY INKLING_NOINLINE inline void merge(double* target, std::size_t kept, const double* source,
                                                      std::size_t added, std::size_t stride) noexcept {
  const std::size_t count = kept + added;
  workspace work(count);
  for (std::size_t place = 0; place < added; ++place) {
    work.values[added - 1 - place] = source[place * stride];
  }
  std::memcpy(work.values + added, target, kept * sizeof(double));
  sort_bitonic_runs(work.values, count, std::bit_ceil(count));
  std::memcpy(target, work.values, count * sizeof(double));
}
#endif

}}}  // namespace inkling::v1::detail::simd::bitonic
