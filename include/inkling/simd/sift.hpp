#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/simd/hash_blocks.hpp>

namespace inkling::inline v1::detail::simd {

/// Takes up to `most` keys off the front of `keys`. Copies to `kept`, in order, all of their hashes that are at most
/// `ceiling`, and a few of the others. Returns how many that is.
template <std::same_as<word_keys> Keys>  // a template, so that only files with number keys compile it
std::size_t sift(Keys& keys, std::size_t most, std::uint64_t ceiling, std::uint64_t* kept) noexcept {
  Keys part = keys;
  part.count = smaller(keys.count, most);
  keys.words += 8 * part.count;
  keys.count -= part.count;
  const std::byte* const upcoming = keys.count >= most ? keys.words : part.words;
  return dispatch([=]<instruction_set Isa>(Isa) INKLING_INLINE_LAMBDA {
    // A register is kept or dropped whole: an aligned store and no branch cost less than picking out its lanes.
    std::size_t registers = 0;
    const auto step = [&](std::size_t index) INKLING_INLINE_LAMBDA {
      const typename Isa::words hashes = part.template hashes_at<Isa>(index);
      Isa::store(kept + Isa::lanes * registers, hashes);
      registers += std::size_t{Isa::less(ceiling, hashes) < (1U << Isa::lanes) - 1};
    };
    std::size_t index = 0;
    if constexpr (wide_instruction_set<Isa>) {
      for (; index + 2 * Isa::lanes <= part.count; index += 2 * Isa::lanes) {
        prefetch(upcoming + 8 * index);
        step(index);
        step(index + Isa::lanes);
      }
    }
    std::size_t size = Isa::lanes * registers;
    for (; index < part.count; ++index) {
      kept[size] = part.template hashes_at<scalar>(index);
      size += std::size_t{kept[size] <= ceiling};
    }
    return size;
  });
}

}  // namespace inkling::inline v1::detail::simd
