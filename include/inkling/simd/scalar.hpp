#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <inkling/core/bits.hpp>

namespace inkling::inline v1::detail::simd {

/// The operations that every instruction set offers, here on one lane: the definition that the others must match.
/// `words` holds `lanes` 64-bit words, is made from one word, and has + - * ^ & | << >>. Shifts stay below 64.
struct scalar {
  using words = std::uint64_t;
  static constexpr std::size_t lanes = 1;

  /// In this CPU's byte order, at any alignment.
  static words load(const void* source) noexcept {
    words value;
    std::memcpy(&value, source, sizeof value);
    return value;
  }
  static void store(void* target, words value) noexcept { std::memcpy(target, &value, sizeof value); }

  /// Lane i is the little-endian word at `base + offsets[i]`. Plain loads beat the gather instructions.
  static words gather(const std::byte* base, const std::uint64_t* offsets) noexcept {
    return load_le<std::uint64_t>(base + to_size(*offsets));
  }

  /// Moves the lanes that have a bit in `kept` to the front, in order. The other lanes are unspecified.
  static words compress(words value, unsigned /*kept*/) noexcept { return value; }

  /// The full products of the lanes' low halves.
  static words multiply_halves(words left, words right) noexcept { return (left & 0xFFFFFFFF) * (right & 0xFFFFFFFF); }

  /// Bit i says whether lane i of `left` is below that of `right`, as unsigned numbers.
  static unsigned less(words left, words right) noexcept { return left < right ? 1 : 0; }
  static unsigned equal(words left, words right) noexcept { return left == right ? 1 : 0; }
};

template <class Isa>
concept instruction_set = requires(const typename Isa::words& words) {
  { Isa::lanes } -> std::convertible_to<std::size_t>;
  { Isa::less(words, words) } -> std::same_as<unsigned>;
};

}  // namespace inkling::inline v1::detail::simd
