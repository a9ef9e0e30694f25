#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/core/bits.hpp>
#include <inkling/simd/dispatch.hpp>

namespace inkling::inline v1::detail::simd {

/// Both arrays of `count_below` are padded to a multiple of this, the values with the greatest number there is.
inline constexpr std::size_t count_below_group = 16;

/// `below[i]` becomes how many of the `count` values are less than `values[i]`. None may be a NaN.
template <instruction_set Isa, fixed_width T>
INKLING_INLINE void count_below(Isa /*unused*/, const T* values, std::size_t count, std::uint64_t* below) noexcept {
  using word = unsigned_of_size<sizeof(T)>;
  for (std::size_t index = 0; index < count; ++index) {
    std::uint64_t total = 0;
    for (std::size_t first = 0; first < count; first += count_below_group) {
      word tally = 0;
      for (std::size_t lane = 0; lane < count_below_group; ++lane) {  // of fixed length, so that -O2 vectorises it
        tally = static_cast<word>(tally + (values[first + lane] < values[index] ? 1U : 0U));
      }
      total += tally;
    }
    below[index] = total;
  }
}

#if INKLING_HAS_X86_SIMD
template <instruction_set Isa>
  requires std::derived_from<Isa, avx2>
INKLING_AVX2 inline void count_below(Isa /*unused*/, const double* values, std::size_t count,
                                     std::uint64_t* below) noexcept {
  for (std::size_t first = 0; first < count; first += 8) {
    const __m256d low = _mm256_loadu_pd(values + first);
    const __m256d high = _mm256_loadu_pd(values + first + 4);
    __m256i low_tally = _mm256_setzero_si256();
    __m256i high_tally = _mm256_setzero_si256();
    for (std::size_t other = 0; other < count; ++other) {
      const __m256d value = _mm256_set1_pd(values[other]);
      low_tally = _mm256_sub_epi64(low_tally, _mm256_castpd_si256(_mm256_cmp_pd(value, low, _CMP_LT_OQ)));
      high_tally = _mm256_sub_epi64(high_tally, _mm256_castpd_si256(_mm256_cmp_pd(value, high, _CMP_LT_OQ)));
    }
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(below + first), low_tally);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(below + first + 4), high_tally);
  }
}
#endif

}  // namespace inkling::inline v1::detail::simd
