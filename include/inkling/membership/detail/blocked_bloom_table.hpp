#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/simd/hash_blocks.hpp>
#include <inkling/simd/split_block.hpp>

namespace inkling::inline v1::detail {

/// A block of hashes, and the block that comes next.
struct hashed_keys {
  hash_block ready;
  hash_block upcoming;
};

template <class Keys>
concept split_block_keys = std::same_as<Keys, hashed_keys> || std::same_as<Keys, word_keys>;

/// The blocked Bloom filter's range calls. Keys go in groups of eight, whose blocks were located, and if need be
/// fetched, some groups earlier.
struct split_block_table {
  static constexpr std::size_t group = simd::split_block_group;

  const std::byte* blocks;
  std::uint64_t block_count;

  /// Where the keys' blocks start, in bytes.
  template <simd::instruction_set Isa>
  [[nodiscard]] INKLING_INLINE typename Isa::words offsets_of(const typename Isa::words& hashes) const noexcept {
    return Isa::multiply_halves(hashes >> 32, block_count) >> 32 << 5;
  }

  std::size_t look_up(split_block_keys auto keys, std::uint8_t* answers) const noexcept {
    return simd::dispatch([=, table = *this](simd::instruction_set auto isa) INKLING_INLINE_LAMBDA {
      std::size_t hits = 0;
      table.run(
          isa, keys,
          [&](std::size_t index, const std::uint64_t* offsets, const std::uint64_t* hashes) INKLING_INLINE_LAMBDA {
            const unsigned found = simd::split_block_has_group(isa, table.blocks, offsets, hashes);
            store_le(answers + index, bits_to_bytes<group>(found));
            hits += static_cast<std::size_t>(std::popcount(found));
          },
          [&](std::size_t index, std::size_t offset, std::uint32_t hash) INKLING_INLINE_LAMBDA {
            answers[index] = static_cast<std::uint8_t>(simd::split_block_has(isa, table.blocks + offset, hash));
            hits += answers[index];
          });
      return hits;
    });
  }

  /// `target` is `blocks`, writable.
  void insert(split_block_keys auto keys, std::byte* target) const noexcept {
    simd::dispatch([=, table = *this](simd::instruction_set auto isa) INKLING_INLINE_LAMBDA {
      table.run(
          isa, keys,
          [&](std::size_t /*index*/, const std::uint64_t* offsets, const std::uint64_t* hashes)
              INKLING_INLINE_LAMBDA { simd::split_block_add_group(isa, target, offsets, hashes); },
          [&](std::size_t /*index*/, std::size_t offset, std::uint32_t hash)
              INKLING_INLINE_LAMBDA { simd::split_block_add(isa, target + offset, hash); });
    });
  }

 private:
  [[nodiscard]] bool is_cached() const noexcept {
    return block_count <= simd::cached_table_bytes / simd::split_block_bytes;
  }

  template <simd::instruction_set Widest>
  INKLING_INLINE void run(Widest widest, const hashed_keys& keys,
                          std::invocable<std::size_t, const std::uint64_t*, const std::uint64_t*> auto&& use_group,
                          std::invocable<std::size_t, std::size_t, std::uint32_t> auto&& use_one) const noexcept {
    const std::uint64_t* const hashes = keys.ready.data();
    std::uint64_t offsets[block_keys];
    simd::for_each_register(widest, keys.ready.size(),
                            [&]<simd::instruction_set Isa>(Isa, std::size_t index) INKLING_INLINE_LAMBDA {
                              Isa::store(offsets + index, offsets_of<Isa>(Isa::load(hashes + index)));
                            });
    const std::size_t fetches = is_cached() ? 0 : keys.upcoming.size();
    std::size_t fetched = 0;
    const auto fetch_up_to = [&](std::size_t end) INKLING_INLINE_LAMBDA {
      for (; fetched < end && fetched < fetches; ++fetched) {
        simd::prefetch(blocks + to_size(offsets_of<simd::scalar>(keys.upcoming[fetched])));
      }
    };
    std::size_t index = 0;
    for (; index + group <= keys.ready.size(); index += group) {
      fetch_up_to(index + group);
      use_group(index, offsets + index, hashes + index);
    }
    fetch_up_to(fetches);
    for (; index < keys.ready.size(); ++index) {
      use_one(index, to_size(offsets[index]), static_cast<std::uint32_t>(hashes[index]));
    }
  }

  /// Hashing is arithmetic and probing is mostly waiting, so in one loop each hides in the other.
  template <simd::instruction_set Isa>
  INKLING_INLINE void run(Isa /*unused*/, const word_keys& keys,
                          std::invocable<std::size_t, const std::uint64_t*, const std::uint64_t*> auto&& use_group,
                          std::invocable<std::size_t, std::size_t, std::uint32_t> auto&& use_one) const noexcept {
    constexpr std::size_t ring = 128;
    constexpr std::size_t lead = ring - 2 * group;
    alignas(64) std::uint64_t hashes[ring];
    alignas(64) std::uint64_t offsets[ring];
    const std::size_t whole = keys.count - keys.count % group;
    const bool fetches = !is_cached();
    for (std::size_t ahead = 0; ahead < whole + lead; ahead += group) {
      if (ahead < whole) {
        const auto locate = [&](std::size_t lane) INKLING_INLINE_LAMBDA {
          const typename Isa::words hashed_lanes = keys.hashes_at<Isa>(ahead + lane);
          Isa::store(hashes + ahead % ring + lane, hashed_lanes);
          Isa::store(offsets + ahead % ring + lane, offsets_of<Isa>(hashed_lanes));
        };
        locate(0);  // apart, so that on AVX2 no loop is left
        for (std::size_t lane = Isa::lanes; lane < group; lane += Isa::lanes) {
          locate(lane);
        }
        for (std::size_t lane = 0; fetches && lane < group; ++lane) {
          simd::prefetch(blocks + to_size(offsets[ahead % ring + lane]));
        }
      }
      if (ahead >= lead) {
        use_group(ahead - lead, offsets + (ahead - lead) % ring, hashes + (ahead - lead) % ring);
      }
    }
    for (std::size_t index = whole; index < keys.count; ++index) {
      const std::uint64_t hash = keys.hashes_at<simd::scalar>(index);
      use_one(index, to_size(offsets_of<simd::scalar>(hash)), static_cast<std::uint32_t>(hash));
    }
  }
};

}  // namespace inkling::inline v1::detail
