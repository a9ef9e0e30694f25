#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/simd/dispatch.hpp>

namespace inkling::inline v1::detail::simd {

inline constexpr std::size_t sift_stride = 64;

/// Calls `keep(hash_of(word))`, in order, for those of `count` words whose hash is at most `ceiling`. `count` is a
/// multiple of `sift_stride`. `hash_of` takes a word or a register of them; a hash that is dropped never leaves it.
template <instruction_set Isa, std::invocable<std::uint64_t> Hash, std::invocable<std::uint64_t> Keep>
INKLING_INLINE void sift(Isa /*unused*/, const void* words, std::size_t count, std::uint64_t ceiling, Hash hash_of,
                         Keep keep) noexcept {
  constexpr std::size_t lanes = Isa::lanes;
  constexpr std::size_t words_ahead = 512;
  const auto word_at = [words](std::size_t index) { return static_cast<const std::byte*>(words) + 8 * index; };
  const auto above = [&](std::size_t index) INKLING_INLINE_LAMBDA {
    return std::uint64_t{Isa::less(ceiling, hash_of(Isa::load(word_at(index))))};
  };
  for (std::size_t first = 0; first < count; first += sift_stride) {
    const std::size_t upcoming = first + words_ahead < count ? first + words_ahead : first;
    std::uint64_t dropped = 0;
    for (std::size_t index = 0; index < sift_stride; index += 2 * lanes) {
      if constexpr (lanes >= 4) {
        prefetch(word_at(upcoming + index));
      }
      dropped |= (above(first + index) | above(first + index + lanes) << lanes) << index;
    }
    for (std::uint64_t kept = ~dropped; kept != 0; kept &= kept - 1) {
      keep(hash_of(scalar::load(word_at(first + static_cast<std::size_t>(std::countr_zero(kept))))));
    }
  }
}

}  // namespace inkling::inline v1::detail::simd
