#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/bits.hpp>
#include <inkling/simd/dispatch.hpp>
#include <span>
#include <utility>

// Kernels on arrays of words that never descend.

namespace inkling { inline namespace v1 { namespace detail::simd {

/// Words are matched a quad at a time, against a block of two quads.
inline constexpr std::size_t match_quad = 4;
inline constexpr std::size_t match_block = 2 * match_quad;

/// Bit i says whether word i of the quad `left` is in the block `right`.
template <instruction_set Isa>
INKLING_INLINE unsigned match(Isa /*unused*/, const std::uint64_t* left, const std::uint64_t* right) noexcept {
  unsigned found = 0;
  for (std::size_t first = 0; first < match_quad; first += Isa::lanes) {
    for (std::size_t other = 0; other < match_block; ++other) {
      found |= Isa::equal(Isa::load(left + first), right[other]) << first;
    }
  }
  return found;
}

#if INKLING_HAS_X86_SIMD
/// Written out, since -O2 would leave a loop. The comparisons are gathered in a register, as moving each one out would
/// take longer than making it.
template <std::size_t... Other>
INKLING_AVX2 unsigned match_each(const std::uint64_t* left, const std::uint64_t* right,
                                 std::index_sequence<Other...> /*unused*/) noexcept {
  const avx2::words ours = avx2::load(left);
  const avx2::words found = (avx2::words(_mm256_cmpeq_epi64(ours.raw, avx2::words(right[Other]).raw)) | ...);
  return static_cast<unsigned>(_mm256_movemask_pd(_mm256_castsi256_pd(found.raw)));
}

INKLING_AVX2 inline unsigned match(avx2 /*unused*/, const std::uint64_t* left, const std::uint64_t* right) noexcept {
  return match_each(left, right, std::make_index_sequence<match_block>());
}
#endif

/// Bit i of `quads[q]` becomes whether word 4 q + i of `left` is in `right`. Of a repeated word, only the first copy is
/// sure to be marked. `quads` starts as zeros.
inline void mark_shared(std::span<const std::uint64_t> left, std::span<const std::uint64_t> right,
                        std::uint8_t* quads) noexcept {
  dispatch_narrow([=](instruction_set auto isa) INKLING_INLINE_LAMBDA {
    // Each side steps past the quads that end within the other's block: three of the four, on most turns.
    const auto passed = [](const std::uint64_t* block, std::uint64_t last) INKLING_INLINE_LAMBDA {
      return std::size_t{block[match_quad - 1] <= last} + std::size_t{block[match_block - 1] <= last};
    };
    std::size_t ours = 0;
    std::size_t theirs = 0;
    unsigned marks = 0;  // of our block's two quads: reading them back from memory would stall
    while (ours + match_block <= left.size() && theirs + match_block <= right.size()) {
      const std::uint64_t* const our_block = &left[ours];
      const std::uint64_t* const their_block = &right[theirs];
      const std::size_t our_quads = passed(our_block, their_block[match_block - 1]);
      theirs += match_quad * passed(their_block, our_block[match_block - 1]);
      marks |= match(isa, our_block, their_block) | match(isa, our_block + match_quad, their_block) << 8;
      store_le(quads + ours / match_quad, static_cast<std::uint16_t>(marks));
      marks >>= 8 * our_quads;
      ours += match_quad * our_quads;
    }
    while (ours < left.size() && theirs < right.size()) {
      quads[ours / match_quad] |=
          static_cast<std::uint8_t>((left[ours] == right[theirs] ? 1U : 0U) << ours % match_quad);
      ++(left[ours] <= right[theirs] ? ours : theirs);
    }
  });
}

/// Bit i of `bitmap[b]` becomes whether word 8 b + i differs from the one before it. Returns how many words do.
inline std::size_t mark_distinct(std::span<const std::uint64_t> words, std::uint8_t* bitmap) noexcept {
  return dispatch_narrow([=]<instruction_set Isa>(Isa) INKLING_INLINE_LAMBDA {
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

}}}  // namespace inkling::v1::detail::simd
