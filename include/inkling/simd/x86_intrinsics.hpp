#pragma once

#include <inkling/simd/target.hpp>

// Parsing all of <immintrin.h> takes GCC 12 most of a second, so there we take just the four parts that are used.
// Each has its own include guard, so the whole header can still be included before or after.

#if INKLING_HAS_X86_SIMD && defined(__GNUC__) && !defined(__clang__) && __GNUC__ == 12 && \
    !defined(_IMMINTRIN_H_INCLUDED)
// clang-format off
#include <smmintrin.h>
#define _IMMINTRIN_H_INCLUDED
#include <avxintrin.h>
#include <avx2intrin.h>
#include <avx512fintrin.h>
#include <avx512dqintrin.h>
#undef _IMMINTRIN_H_INCLUDED
// clang-format on
#elif INKLING_HAS_X86_SIMD
#include <immintrin.h>
#endif
