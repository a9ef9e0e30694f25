#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/simd/dispatch.hpp>
#include <span>
#include <utility>

// Kernels on arrays of words that never descend. Their answers are bitmaps: bit i of byte b is for word 8 b + i.

namespace inkling::inline v1::detail::simd {

inline constexpr std::size_t match_block = 8;

/// Bit i says whether `left[i]` is one of the eight words of `right`.
template <instruction_set Isa>
INKLING_INLINE unsigned match_blocks(Isa /*unused*/, const std::uint64_t* left, const std::uint64_t* right) noexcept {
  unsigned found = 0;
  for (std::size_t first = 0; first < match_block; first += Isa::lanes) {
    for (std::size_t other = 0; other < match_block; ++other) {
      found |= Isa::equal(Isa::load(left + first), right[other]) << first;
    }
  }
  return found;
}

#if INKLING_HAS_X86_SIMD
/// Four words against all of `right`, written out, since -O2 would leave a loop. The comparisons are gathered in a
/// register, as moving each one out would take longer than making it.
template <std::size_t... Other>
INKLING_AVX2 unsigned match_register(const std::uint64_t* left, const std::uint64_t* right,
                                     std::index_sequence<Other...> /*unused*/) noexcept {
  const avx2::words ours = avx2::load(left);
  const avx2::words found = (avx2::words(_mm256_cmpeq_epi64(ours.raw, avx2::words(right[Other]).raw)) | ...);
  return static_cast<unsigned>(_mm256_movemask_pd(_mm256_castsi256_pd(found.raw)));
}

INKLING_AVX2 inline unsigned match_blocks(avx2 /*unused*/, const std::uint64_t* left,
                                          const std::uint64_t* right) noexcept {
  constexpr std::make_index_sequence<match_block> all;
  return match_register(left, right, all) | match_register(left + avx2::lanes, right, all) << avx2::lanes;
}
#endif

/// Sets the bits of `left`'s words that are in `right`. Of a repeated word, only the first copy is sure to be set.
/// `bitmap` starts as zeros.
template <std::same_as<std::uint64_t> Word>  // a template, so that only its users compile it
void mark_shared(std::span<const Word> left, std::span<const Word> right, std::uint8_t* bitmap) noexcept {
  dispatch([=](instruction_set auto isa) INKLING_INLINE_LAMBDA {
    std::size_t ours = 0;
    std::size_t theirs = 0;
    while (ours + match_block <= left.size() && theirs + match_block <= right.size()) {
      const auto ours_ends_first =
          static_cast<std::size_t>(left[ours + match_block - 1] <= right[theirs + match_block - 1]);
      bitmap[ours / match_block] |= static_cast<std::uint8_t>(match_blocks(isa, &left[ours], &right[theirs]));
      ours += match_block * ours_ends_first;
      theirs += match_block - match_block * ours_ends_first;
    }
    while (ours < left.size() && theirs < right.size()) {
      bitmap[ours / match_block] |=
          static_cast<std::uint8_t>((left[ours] == right[theirs] ? 1U : 0U) << ours % match_block);
      ++(left[ours] <= right[theirs] ? ours : theirs);
    }
  });
}

/// Writes the bits of the words that differ from the one before, and returns how many do.
template <std::same_as<std::uint64_t> Word>
std::size_t mark_distinct(std::span<const Word> words, std::uint8_t* bitmap) noexcept {
  return dispatch([=]<instruction_set Isa>(Isa) INKLING_INLINE_LAMBDA {
    std::size_t distinct = 0;
    for (std::size_t first = 0; first < words.size(); first += match_block) {
      unsigned repeats = 0;
      if (first != 0 && first + match_block <= words.size()) {
        for (std::size_t lane = 0; lane < match_block; lane += Isa::lanes) {
          repeats |= Isa::equal(Isa::load(&words[first + lane]), Isa::load(&words[first + lane - 1])) << lane;
        }
      } else {
        for (std::size_t lane = first == 0 ? 1 : 0; lane < match_block; ++lane) {
          repeats |= (first + lane >= words.size() || words[first + lane] == words[first + lane - 1] ? 1U : 0U) << lane;
        }
      }
      bitmap[first / match_block] = static_cast<std::uint8_t>(~repeats);
      distinct += match_block - static_cast<std::size_t>(std::popcount(repeats));
    }
    return distinct;
  });
}

}  // namespace inkling::inline v1::detail::simd
