#pragma once

// The intrinsics that xxhash.h includes, under its own conditions. core/detail/xxhash.hpp says why they are needed
// beforehand.

#if defined(_MSC_VER)
#include <intrin.h>
#endif
#if defined(__ARM_FEATURE_SVE)
#include <arm_sve.h>
#endif
#if defined(__ARM_NEON) || defined(__ARM_NEON__) || (defined(__wasm_simd128__) && __has_include(<arm_neon.h>))
#include <arm_neon.h>
#elif defined(__AVX2__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__loongarch_sx)
#include <lsxintrin.h>
#endif
