#pragma once

#include <inkling/core/config.hpp>

// Which instruction sets this build carries, and how a function asks for one.

// GCC on Windows spills 32-byte registers to a stack that it aligns to 16 (its bug 54412), so it stays scalar.
#if !defined(INKLING_NO_SIMD) && (defined(__x86_64__) || defined(_M_X64)) && !defined(_M_ARM64EC) && \
    !(defined(_WIN32) && defined(__GNUC__) && !defined(__clang__))
#define INKLING_HAS_X86_SIMD 1
#else
#define INKLING_HAS_X86_SIMD 0
#endif

#if !defined(INKLING_NO_SIMD) && (defined(__AARCH64EL__) || defined(_M_ARM64))
#define INKLING_HAS_NEON 1
#else
#define INKLING_HAS_NEON 0
#endif

// A wrapper of intrinsics asks for no more than they need, so that it inlines into any caller that may run it.
// An entry point asks for all that detection checked, and pulls its whole kernel in.
#if INKLING_HAS_X86_SIMD && (defined(__GNUC__) || defined(__clang__))
#define INKLING_AVX2 __attribute__((target("avx2")))
#define INKLING_AVX2_ENTRY __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt"), flatten))
#if defined(INKLING_EMULATED_AVX512)  // the tests supply the intrinsics in software
#define INKLING_AVX512 INKLING_AVX2
#define INKLING_AVX512_ENTRY INKLING_AVX2_ENTRY
#else
#define INKLING_AVX512 __attribute__((target("avx2,avx512f,avx512dq,avx512bw,avx512vl")))
#define INKLING_AVX512_ENTRY \
  __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt,avx512f,avx512dq,avx512bw,avx512vl"), flatten))
#endif
#else
#define INKLING_AVX2
#define INKLING_AVX2_ENTRY
#define INKLING_AVX512
#define INKLING_AVX512_ENTRY
#endif
