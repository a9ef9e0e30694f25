#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/byte_reader.hpp>
#include <inkling/core/error.hpp>
#include <inkling/simd/dispatch.hpp>
#include <span>

// The slots of a MinHash, wherever they lie: in a sketch or in an index.

namespace inkling { inline namespace v1 { namespace detail {

using slot_span = std::span<const std::uint32_t>;

inline constexpr std::uint64_t max_minhash_slots = 65536;
inline constexpr std::uint32_t empty_slot = UINT32_MAX;
inline constexpr int rank_mantissa_bits = 27;

/// Packs a 64-bit fraction into 32 bits as a floating-point number would, keeping its order. The minima of large sets
/// are tiny, and plain truncation would make different ones equal.
INKLING_INLINE constexpr std::uint32_t slot_rank(std::uint64_t fraction) noexcept {
  const std::uint64_t kept = fraction >> 7;
  // Clang would otherwise use BSR, which is microcode on AMD.
  const std::uint64_t exponent =
      63 - hide_from_optimiser(static_cast<std::uint64_t>(std::countl_zero(kept >> rank_mantissa_bits | 1)));
  return (static_cast<std::uint32_t>(exponent) << rank_mantissa_bits) + static_cast<std::uint32_t>(kept >> exponent);
}

inline bool all_empty(slot_span ranks) noexcept {
  for (const std::uint32_t rank : ranks) {
    if (rank != empty_slot) {
      return false;
    }
  }
  return true;
}

inline void require_same_slots(std::uint64_t ours, std::uint64_t theirs) {
  if (ours != theirs) {
    fail(errc::incompatible, {"one side has ", ours, " slots and the other ", theirs, "; both need the same number"});
  }
}

inline void read_slots(byte_reader& in, std::span<std::uint32_t> ranks) {
  in.array(ranks);
  for (const std::uint32_t rank : ranks) {
    if (rank > slot_rank(UINT64_MAX) && rank != empty_slot) {
      in.refuse({"a slot holds ", rank, "; it must be empty or at most ", slot_rank(UINT64_MAX)});
    }
  }
}

/// The minima of a union's slots are a uniform sample of it, and those that both sides hold are in the intersection.
struct slot_overlap {
  std::uint32_t shared = 0;
  std::uint32_t sampled = 0;

  [[nodiscard]] double similarity() const noexcept { return shared == 0 ? 0 : static_cast<double>(shared) / sampled; }
};

/// Calls `step(index)` below `count`, in runs of a fixed length, which compilers vectorise even at -O2.
template <std::invocable<std::size_t> Step>
INKLING_INLINE void for_each_slot(std::size_t count, Step&& step) {
  constexpr std::size_t run = 64;
  const std::size_t whole = count - count % run;
  for (std::size_t first = 0; first < whole; first += run) {
    for (std::size_t offset = 0; offset < run; ++offset) {
      step(first + offset);
    }
  }
  for (std::size_t index = whole; index < count; ++index) {
    step(index);
  }
}

inline slot_overlap overlap_of(slot_span left, slot_span right) noexcept {
  return simd::dispatch([=](simd::instruction_set auto /*isa*/) INKLING_INLINE_LAMBDA {
    std::uint32_t equal = 0;
    std::uint32_t both_empty = 0;
    for_each_slot(left.size(), [&](std::size_t index) INKLING_INLINE_LAMBDA {
      equal += left[index] == right[index] ? 1U : 0U;
      both_empty += (left[index] & right[index]) == empty_slot ? 1U : 0U;
    });
    return slot_overlap{equal - both_empty, static_cast<std::uint32_t>(left.size()) - both_empty};
  });
}

}}}  // namespace inkling::v1::detail
