#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <inkling/core/config.hpp>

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

  /// Stores the low half of each lane.
  static void store_low_halves(std::uint32_t* target, words value) noexcept {
    *target = static_cast<std::uint32_t>(value);
  }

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
