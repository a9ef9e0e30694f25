#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/simd/avx2.hpp>

#if INKLING_AVX512_BUILTINS
namespace inkling::inline v1::detail::simd {

/// The `avx512` of avx512.hpp, instruction for instruction, for a compiler whose AVX-512 headers are slow to parse.
struct avx512 : avx2 {
  static constexpr std::size_t lanes = 8;

  using u64x8 = std::uint64_t __attribute__((vector_size(64)));
  using i64x8 = long long __attribute__((vector_size(64)));
  using i32x8 = int __attribute__((vector_size(32)));
  using i32x16 = int __attribute__((vector_size(64)));
  static constexpr unsigned char all = 0xFF;

  struct words {
    u64x8 raw;

    INKLING_AVX512 explicit words(u64x8 value) noexcept : raw(value) {}
    // NOLINTNEXTLINE(google-explicit-constructor): a word stands for itself in every lane
    INKLING_AVX512 words(std::uint64_t word) noexcept : raw(u64x8{} + word) {}
    words(const words&) = default;
    words& operator=(const words&) = default;
    ~words() {}  // NOLINT(modernize-use-equals-default): see avx2::words

    INKLING_AVX512 words operator+(const words& right) const noexcept { return words(raw + right.raw); }
    INKLING_AVX512 words operator-(const words& right) const noexcept { return words(raw - right.raw); }
    INKLING_AVX512 words operator*(const words& right) const noexcept { return words(raw * right.raw); }
    INKLING_AVX512 words operator^(const words& right) const noexcept { return words(raw ^ right.raw); }
    INKLING_AVX512 words operator&(const words& right) const noexcept { return words(raw & right.raw); }
    INKLING_AVX512 words operator|(const words& right) const noexcept { return words(raw | right.raw); }
    INKLING_AVX512 words operator<<(const words& bits) const noexcept {
      return words(u64x8(__builtin_ia32_psllv8di_mask(i64x8(raw), i64x8(bits.raw), i64x8{}, all)));
    }
    INKLING_AVX512 words operator>>(const words& bits) const noexcept {
      return words(u64x8(__builtin_ia32_psrlv8di_mask(i64x8(raw), i64x8(bits.raw), i64x8{}, all)));
    }
    INKLING_AVX512 words operator<<(int bits) const noexcept {
      return *this << words(static_cast<std::uint64_t>(bits));
    }
    INKLING_AVX512 words operator>>(int bits) const noexcept {
      return *this >> words(static_cast<std::uint64_t>(bits));
    }
  };

  INKLING_AVX512 static words load(const void* source) noexcept {
    u64x8 value;
    __builtin_memcpy(&value, source, sizeof value);
    return words(value);
  }
  INKLING_AVX512 static void store(void* target, const words& value) noexcept {
    __builtin_memcpy(target, &value.raw, sizeof value.raw);
  }

  INKLING_AVX512 static void store_low_halves(std::uint32_t* target, const words& value) noexcept {
    const i32x8 halves = __builtin_ia32_pmovqd512_mask(i64x8(value.raw), i32x8{}, all);
    __builtin_memcpy(target, &halves, sizeof halves);
  }

  INKLING_AVX512 static words multiply_halves(const words& left, const words& right) noexcept {
    return words(u64x8(__builtin_ia32_pmuludq512_mask(i32x16(left.raw), i32x16(right.raw), i64x8{}, all)));
  }

  INKLING_AVX512 static unsigned less(const words& left, const words& right) noexcept {
    constexpr int less_than = 1;
    return __builtin_ia32_ucmpq512_mask(i64x8(left.raw), i64x8(right.raw), less_than, all);
  }
  INKLING_AVX512 static unsigned equal(const words& left, const words& right) noexcept {
    return __builtin_ia32_pcmpeqq512_mask(i64x8(left.raw), i64x8(right.raw), all);
  }
};

}  // namespace inkling::inline v1::detail::simd
#endif
