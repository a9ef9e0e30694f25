#pragma once

#include <inkling/simd/target.hpp>

// Parsing all of <immintrin.h> takes GCC 12 most of a second, so there we take just the three parts that are used.
// Each has its own include guard, so the whole header can still be included before or after.

#if INKLING_AVX512_BUILTINS && !defined(_IMMINTRIN_H_INCLUDED)
// clang-format off
#include <smmintrin.h>
#define _IMMINTRIN_H_INCLUDED
#include <avxintrin.h>
#include <avx2intrin.h>
#undef _IMMINTRIN_H_INCLUDED
// clang-format on
#elif INKLING_HAS_X86_SIMD
#include <immintrin.h>
#endif
