#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/simd/pipeline.hpp>
#include <inkling/simd/split_block.hpp>

namespace inkling::inline v1::detail {

/// The blocked Bloom filter's stages in a range call.
struct split_block_table {
  static constexpr std::size_t lines = 1;
  using notes = group_notes<2>;  ///< Where a key's block starts, and its hash.

  const std::byte* bytes;
  std::uint64_t block_count;

  [[nodiscard]] std::uint64_t size_bytes() const noexcept { return block_count * simd::split_block_bytes; }

  /// Where the keys' blocks start, in bytes.
  template <simd::instruction_set Isa>
  [[nodiscard]] INKLING_INLINE typename Isa::words offsets_of(const typename Isa::words& hashes) const noexcept {
    if constexpr (Isa::lanes == 1) {
      return shifted_copy<32>(hashes) * block_count >> 32 << 5;
    } else {
      return Isa::multiply_halves(hashes >> 32, block_count) >> 32 << 5;
    }
  }

  template <simd::instruction_set Isa>
  INKLING_INLINE void locate(Isa /*unused*/, const typename Isa::words& hashes, notes& group,
                             std::size_t lane) const noexcept {
    Isa::store(group.rows[0] + lane, offsets_of<Isa>(hashes));
    Isa::store(group.rows[1] + lane, hashes);
  }

  INKLING_INLINE void answer(simd::instruction_set auto isa, const notes& group, std::uint8_t* answers) const noexcept {
    simd::split_block_answer(isa, bytes, group.rows[0], group.rows[1], answers);
  }

  [[nodiscard]] INKLING_INLINE bool has(simd::instruction_set auto isa, std::uint64_t hash) const noexcept {
    return simd::split_block_has(isa, bytes + to_size(offsets_of<simd::scalar>(hash)),
                                 static_cast<std::uint32_t>(hash));
  }

  /// `target` is `bytes`, writable.
  void insert(piped_keys auto keys, std::byte* target) const noexcept {
    simd::dispatch([=, table = *this](simd::instruction_set auto isa) INKLING_INLINE_LAMBDA {
      simd::pipe(
          isa, keys, table,
          [&](std::size_t /*index*/, const notes& group)
              INKLING_INLINE_LAMBDA { simd::split_block_add_group(isa, target, group.rows[0], group.rows[1]); },
          [&](std::size_t /*index*/, std::uint64_t hash) INKLING_INLINE_LAMBDA {
            simd::split_block_add(isa, target + to_size(table.offsets_of<simd::scalar>(hash)),
                                  static_cast<std::uint32_t>(hash));
          });
    });
  }
};

}  // namespace inkling::inline v1::detail
