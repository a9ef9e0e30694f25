#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <inkling/membership/detail/bloom_cells.hpp>
#include <inkling/membership/detail/bloom_shape.hpp>
#include <inkling/simd/hash_blocks.hpp>

namespace inkling::inline v1::detail {

/// A range lookup on a block of keys that fills whole registers. A round makes one probe for every key, while the cells
/// of the next round, or of the next block, are fetched.
template <bloom_cells Cells, simd::instruction_set Isa>
class bloom_rounds {
  using words = typename Isa::words;
  static constexpr std::size_t lanes = Isa::lanes;

 public:
  /// Each key's next probe.
  struct notes {
    alignas(64) std::uint64_t rests[block_keys];    ///< What is left of its hash.
    alignas(64) std::uint64_t offsets[block_keys];  ///< Where the cell's word starts.
    alignas(64) std::uint64_t units[block_keys];    ///< The cell's lowest bit.
  };

  /// A key leaves at its first unused cell, so an absent one costs two cache misses and not all.
  INKLING_INLINE static std::size_t look_up(const bloom_shape shape, const std::byte* table, hashed_keys keys,
                                            bool fetches, std::uint8_t* answers) noexcept {
    notes next;
    notes later;
    alignas(64) std::uint64_t owners[block_keys];
    std::size_t count = keys.ready.size();
    note_first(shape, keys.ready, next);
    const std::size_t later_count = fetches ? keys.upcoming.size() / lanes * lanes : 0;
    note_first(shape, keys.upcoming.first(later_count), later);
    for (std::size_t index = 0; index < count; index += lanes) {
      Isa::store(owners + index, Isa::load(lane_numbers) + std::uint64_t{index});
    }
    std::memset(answers, 0, count);
    std::size_t later_fetched = 0;
    for (std::uint64_t left = shape.probes_per_key; left != 0 && count != 0; --left) {
      std::size_t kept = 0;
      std::size_t fetched = left == 1 ? count : 0;
      for (std::size_t index = 0; index < count; index += lanes) {
        const words cells = Cells::used(Isa::gather(table, next.offsets + index)) & Isa::load(next.units + index);
        const unsigned used = ~Isa::equal(cells, 0U) & ((1U << smaller(count - index, lanes)) - 1);
        Isa::store(owners + kept, Isa::compress(Isa::load(owners + index), used));
        note(shape, Isa::compress(Isa::load(next.rests + index), used), left - 1, next, kept);
        kept += lanes == 1 ? used : static_cast<std::size_t>(std::popcount(used));
        // Memory is kept busy at an even pace: as keys leave, those of the next block take their turns.
        if (fetches) {
          if (fetched + 2 * lanes <= kept) {
            simd::prefetch_each<lanes>(table, next.offsets + fetched);
            fetched += lanes;
          } else if (later_fetched < later_count) {
            simd::prefetch_each<lanes>(table, later.offsets + later_fetched);
            later_fetched += lanes;
          }
        }
      }
      for (; fetches && fetched < kept; ++fetched) {
        simd::prefetch_each<1>(table, next.offsets + fetched);
      }
      count = kept;
    }
    for (; later_fetched < later_count; ++later_fetched) {
      simd::prefetch_each<1>(table, later.offsets + later_fetched);
    }
    for (std::size_t index = 0; index < count; ++index) {
      answers[to_size(owners[index])] = 1;
    }
    return count;
  }

 private:
  static constexpr std::uint64_t lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};

  INKLING_INLINE static void note(const bloom_shape& shape, words rests, std::uint64_t probes_left, notes& out,
                                  std::size_t index) noexcept {
    const words bits = shape.next_cell<Isa>(rests, probes_left) << std::countr_zero(Cells::width);
    Isa::store(out.rests + index, rests);
    Isa::store(out.offsets + index, bits >> 6 << 3);
    Isa::store(out.units + index, words(1U) << (bits & 63U));
  }

  INKLING_INLINE static void note_first(const bloom_shape& shape, hash_block hashes, notes& out) noexcept {
    for (std::size_t index = 0; index < hashes.size(); index += lanes) {
      note(shape, Isa::load(&hashes[index]), shape.probes_per_key, out, index);
    }
  }
};

}  // namespace inkling::inline v1::detail
