#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/simd/hash_blocks.hpp>

// Early rejection: once a distinct count has seen many keys, only the smallest hashes can change it.

namespace inkling::inline v1::detail::simd {

/// Hashes in the shape of `word_keys`.
struct ready_hashes {
  const std::byte* words;
  std::size_t count;

  explicit ready_hashes(hash_block hashes) noexcept : words(std::as_bytes(hashes).data()), count(hashes.size()) {}

  template <instruction_set Isa>
  [[nodiscard]] INKLING_INLINE typename Isa::words hashes_at(std::size_t index) const noexcept {
    return Isa::load(words + 8 * index);
  }
};

template <class Keys>
concept siftable = std::same_as<Keys, word_keys> || std::same_as<Keys, ready_hashes>;

/// Copies to `kept` each register of hashes in which one is at most `ceiling`, and returns how many hashes that is.
/// Whole registers are stored aligned and with no branch, which costs less than picking out their lanes.
template <instruction_set Widest, siftable Keys>
INKLING_INLINE std::size_t keep_low_registers(Widest /*unused*/, Keys keys, const std::byte* upcoming,
                                              std::uint64_t ceiling, std::uint64_t* kept) noexcept {
  std::size_t registers = 0;
  const auto step = [&](std::size_t index) INKLING_INLINE_LAMBDA {
    const typename Widest::words hashes = keys.template hashes_at<Widest>(index);
    Widest::store(kept + Widest::lanes * registers, hashes);
    registers += std::size_t{Widest::less(ceiling, hashes) < (1U << Widest::lanes) - 1};
  };
  std::size_t index = 0;
  for (; index + 2 * Widest::lanes <= keys.count; index += 2 * Widest::lanes) {
    if constexpr (Widest::lanes >= 4) {
      prefetch(upcoming + 8 * index);
    }
    step(index);
    step(index + Widest::lanes);
  }
  std::size_t size = Widest::lanes * registers;
  for (; index < keys.count; ++index) {
    kept[size++] = keys.template hashes_at<scalar>(index);
  }
  return size;
}

/// Gives `consume` blocks of hashes, in order: all that are at most `ceiling()`, and a few of the others. `consume` may
/// write over a block, and lower the ceiling.
template <siftable Keys, std::invocable Ceiling, std::invocable<std::span<std::uint64_t>> Consumer>
void sift(Keys keys, Ceiling ceiling, Consumer consume) {
  constexpr std::size_t part_keys = 1024;
  alignas(64) std::uint64_t kept[part_keys];
  while (keys.count != 0) {
    Keys part = keys;
    part.count = smaller(keys.count, part_keys);
    keys.words += 8 * part.count;
    keys.count -= part.count;
    const std::byte* const upcoming = keys.count >= part_keys ? keys.words : part.words;
    consume(std::span(
        kept, dispatch([part, upcoming, most = ceiling(), out = +kept](instruction_set auto isa)
                           INKLING_INLINE_LAMBDA { return keep_low_registers(isa, part, upcoming, most, out); })));
  }
}

}  // namespace inkling::inline v1::detail::simd
