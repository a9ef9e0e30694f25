#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/simd/target.hpp>

#if INKLING_HAS_X86_SIMD
#include <inkling/simd/x86_intrinsics.hpp>

namespace inkling::inline v1::detail::simd {

/// `scalar`'s operations on four lanes.
struct avx2 {
  static constexpr std::size_t lanes = 4;

  struct words {
    __m256i raw;

    INKLING_AVX2 explicit words(__m256i value) noexcept : raw(value) {}
    // NOLINTNEXTLINE(google-explicit-constructor): a word stands for itself in every lane
    INKLING_AVX2 words(std::uint64_t word) noexcept : raw(_mm256_set1_epi64x(static_cast<long long>(word))) {}
    words(const words&) = default;
    words& operator=(const words&) = default;
    // Not trivial, so it is passed in memory: unoptimised callers built without AVX agree with these functions.
    ~words() {}  // NOLINT(modernize-use-equals-default)

    INKLING_AVX2 words operator+(const words& right) const noexcept { return words(_mm256_add_epi64(raw, right.raw)); }
    INKLING_AVX2 words operator-(const words& right) const noexcept { return words(_mm256_sub_epi64(raw, right.raw)); }
    INKLING_AVX2 words operator^(const words& right) const noexcept { return words(_mm256_xor_si256(raw, right.raw)); }
    INKLING_AVX2 words operator&(const words& right) const noexcept { return words(_mm256_and_si256(raw, right.raw)); }
    INKLING_AVX2 words operator|(const words& right) const noexcept { return words(_mm256_or_si256(raw, right.raw)); }
    INKLING_AVX2 words operator<<(int bits) const noexcept { return words(_mm256_slli_epi64(raw, bits)); }
    INKLING_AVX2 words operator>>(int bits) const noexcept { return words(_mm256_srli_epi64(raw, bits)); }
    INKLING_AVX2 words operator<<(const words& bits) const noexcept { return words(_mm256_sllv_epi64(raw, bits.raw)); }
    INKLING_AVX2 words operator>>(const words& bits) const noexcept { return words(_mm256_srlv_epi64(raw, bits.raw)); }
    INKLING_AVX2 words operator*(const words& right) const noexcept {
      const words crossed = multiply_halves(*this >> 32, right) + multiply_halves(*this, right >> 32);
      return multiply_halves(*this, right) + (crossed << 32);
    }
  };

  INKLING_AVX2 static words load(const void* source) noexcept {
    return words(_mm256_loadu_si256(static_cast<const __m256i*>(source)));
  }
  INKLING_AVX2 static void store(void* target, const words& value) noexcept {
    _mm256_storeu_si256(static_cast<__m256i*>(target), value.raw);
  }

  INKLING_AVX2 static void store_low_halves(std::uint32_t* target, const words& value) noexcept {
    const __m128 low = _mm_castsi128_ps(_mm256_castsi256_si128(value.raw));
    const __m128 high = _mm_castsi128_ps(_mm256_extracti128_si256(value.raw, 1));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(target), _mm_castps_si128(_mm_shuffle_ps(low, high, 0x88)));
  }

  INKLING_AVX2 static words multiply_halves(const words& left, const words& right) noexcept {
    return words(_mm256_mul_epu32(left.raw, right.raw));
  }

  INKLING_AVX2 static unsigned less(const words& left, const words& right) noexcept {
    const words sign(std::uint64_t{1} << 63);  // AVX2 compares only signed numbers
    return signs(_mm256_cmpgt_epi64((right ^ sign).raw, (left ^ sign).raw));
  }
  INKLING_AVX2 static unsigned equal(const words& left, const words& right) noexcept {
    return signs(_mm256_cmpeq_epi64(left.raw, right.raw));
  }

 private:
  INKLING_AVX2 static unsigned signs(__m256i value) noexcept {
    return static_cast<unsigned>(_mm256_movemask_pd(_mm256_castsi256_pd(value)));
  }
};

}  // namespace inkling::inline v1::detail::simd
#endif
