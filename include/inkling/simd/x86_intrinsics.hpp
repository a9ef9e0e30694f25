#pragma once

#include <inkling/simd/target.hpp>

// Parsing all of <immintrin.h> takes GCC 12 and Clang 19 half a second or more, so there we take just the parts in use.
// Each has its own include guard, so the whole header can still be included before or after.

#if INKLING_HAS_X86_SIMD && defined(__GNUC__) && !defined(__clang__) && __GNUC__ == 12 && \
    !defined(_IMMINTRIN_H_INCLUDED)
// clang-format off
#include <smmintrin.h>
#define _IMMINTRIN_H_INCLUDED
#include <avxintrin.h>
#include <avx2intrin.h>
#undef _IMMINTRIN_H_INCLUDED
// clang-format on

// AVX-512's part alone has thousands of functions. The few in use are spelt out here, under Intel's names.
namespace inkling { inline namespace v1 { namespace detail::simd {

// The header's own types, so that files that do and do not include it agree on every class.
using __m512i = long long __attribute__((vector_size(64), may_alias));
using __mmask8 = unsigned char;
using __mmask16 = unsigned short;

using unsigned_words = unsigned long long __attribute__((vector_size(64)));  // their arithmetic wraps
using signed_halves = int __attribute__((vector_size(64)));

#define INKLING_INTRINSIC INKLING_AVX512 INKLING_INLINE

INKLING_INTRINSIC __m512i _mm512_set1_epi64(long long word) { return __m512i{} + word; }
INKLING_INTRINSIC __m512i _mm512_add_epi64(__m512i left, __m512i right) {
  return __m512i(unsigned_words(left) + unsigned_words(right));
}
INKLING_INTRINSIC __m512i _mm512_sub_epi64(__m512i left, __m512i right) {
  return __m512i(unsigned_words(left) - unsigned_words(right));
}
INKLING_INTRINSIC __m512i _mm512_mullo_epi64(__m512i left, __m512i right) {
  return __m512i(unsigned_words(left) * unsigned_words(right));
}
INKLING_INTRINSIC __m512i _mm512_xor_si512(__m512i left, __m512i right) { return left ^ right; }
INKLING_INTRINSIC __m512i _mm512_and_si512(__m512i left, __m512i right) { return left & right; }
INKLING_INTRINSIC __m512i _mm512_or_si512(__m512i left, __m512i right) { return left | right; }

INKLING_INTRINSIC __m512i _mm512_loadu_si512(const void* source) {
  __m512i value;
  __builtin_memcpy(&value, source, sizeof value);
  return value;
}
INKLING_INTRINSIC void _mm512_storeu_si512(void* target, __m512i value) {
  __builtin_memcpy(target, &value, sizeof value);
}

INKLING_INTRINSIC __m512i _mm512_maskz_sllv_epi64(__mmask8 mask, __m512i value, __m512i bits) {
  return __builtin_ia32_psllv8di_mask(value, bits, __m512i{}, mask);
}
INKLING_INTRINSIC __m512i _mm512_maskz_srlv_epi64(__mmask8 mask, __m512i value, __m512i bits) {
  return __builtin_ia32_psrlv8di_mask(value, bits, __m512i{}, mask);
}
INKLING_INTRINSIC __m512i _mm512_maskz_sllv_epi32(__mmask16 mask, __m512i value, __m512i bits) {
  return __m512i(__builtin_ia32_psllv16si_mask(signed_halves(value), signed_halves(bits), signed_halves{}, mask));
}
INKLING_INTRINSIC __m512i _mm512_maskz_mul_epu32(__mmask8 mask, __m512i left, __m512i right) {
  return __builtin_ia32_pmuludq512_mask(signed_halves(left), signed_halves(right), __m512i{}, mask);
}
INKLING_INTRINSIC __m512i _mm512_mask_compress_epi64(__m512i others, __mmask8 mask, __m512i value) {
  return __builtin_ia32_compressdi512_mask(value, others, mask);
}
INKLING_INTRINSIC __m512i _mm512_castsi256_si512(__m256i low) {
  return __m512i(__builtin_ia32_si512_256si(__v8si(low)));
}
INKLING_INTRINSIC __m512i _mm512_maskz_inserti64x4(__mmask8 mask, __m512i value, __m256i half, int place) {
  return place == 0 ? __builtin_ia32_inserti64x4_mask(value, half, 0, __m512i{}, mask)
                    : __builtin_ia32_inserti64x4_mask(value, half, 1, __m512i{}, mask);
}
INKLING_INTRINSIC __mmask8 _mm512_cmplt_epu64_mask(__m512i left, __m512i right) {
  constexpr int less_than = 1;
  return __builtin_ia32_ucmpq512_mask(left, right, less_than, 0xFF);
}
INKLING_INTRINSIC __mmask8 _mm512_cmpeq_epi64_mask(__m512i left, __m512i right) {
  return __builtin_ia32_pcmpeqq512_mask(left, right, 0xFF);
}
INKLING_INTRINSIC __mmask8 _mm256_testn_epi32_mask(__m256i left, __m256i right) {
  return __builtin_ia32_ptestnmd256(__v8si(left), __v8si(right), 0xFF);
}

#undef INKLING_INTRINSIC

}}}  // namespace inkling::v1::detail::simd
#elif INKLING_HAS_X86_SIMD && defined(__clang__) && __clang_major__ == 19 && defined(__linux__) && \
    !defined(__IMMINTRIN_H)
// clang-format off
#include <smmintrin.h>
#define __IMMINTRIN_H  // NOLINT(readability-identifier-naming): Clang's own name
#include <avxintrin.h>
#include <avx2intrin.h>
#include <avx512fintrin.h>
#include <avx512dqintrin.h>
#include <avx512vlintrin.h>
#undef __IMMINTRIN_H
// clang-format on
#elif INKLING_HAS_X86_SIMD
#include <immintrin.h>
#endif
