#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/membership/detail/bloom_shape.hpp>
#include <inkling/simd/hash_blocks.hpp>

namespace inkling::inline v1::detail {

/// How cells lie in a table's bytes: `width` bits each. The low bit of `is_used(table, cell)` is the answer.
template <class Cells>
concept bloom_cells = requires(std::byte* table, std::uint64_t cell) {
  { Cells::width } -> std::convertible_to<std::uint64_t>;
  { Cells::is_used(table, cell) } -> std::same_as<std::uint64_t>;
  { Cells::add(table, cell) } -> std::same_as<bool>;
};

/// Lookups and inserts on a table of bits or counters that lies anywhere.
template <bloom_cells Cells>
class bloom_table {
 public:
  bloom_table(const bloom_shape& shape, const std::byte* cells) noexcept : shape_(shape), cells_(cells) {}

  [[nodiscard]] const bloom_shape& shape() const noexcept { return shape_; }

  /// It reads every cell: the loads overlap, which costs less than a branch that is wrong half of the time.
  [[nodiscard]] INKLING_INLINE bool may_contain(std::uint64_t hash) const noexcept {
    std::uint64_t all = 1;
    shape_.for_each_cell(hash, [&](std::uint64_t cell) INKLING_INLINE_LAMBDA { all &= Cells::is_used(cells_, cell); });
    return all != 0;
  }

  std::size_t may_contain_block(std::same_as<hash_block> auto ready, hash_block upcoming,
                                std::uint8_t* answers) const noexcept {
    return simd::dispatch([=, table = *this](simd::instruction_set auto /*unused*/) INKLING_INLINE_LAMBDA {
      if (!table.is_cached()) {
        return table.sieve(ready, upcoming, answers);
      }
      std::size_t hits = 0;
      for (std::size_t index = 0; index < ready.size(); ++index) {
        const std::uint8_t hit = table.may_contain(ready[index]) ? 1 : 0;
        answers[index] = hit;
        hits += hit;
      }
      return hits;
    });
  }

  /// `cells` is this table's memory. Returns true if one of the key's cells was unused.
  INKLING_INLINE bool insert(std::byte* cells, std::uint64_t hash) const noexcept {
    bool is_new = false;
    shape_.for_each_cell(hash, [&](std::uint64_t cell) INKLING_INLINE_LAMBDA { is_new |= Cells::add(cells, cell); });
    return is_new;
  }

  void insert_block(std::byte* cells, std::same_as<hash_block> auto ready, hash_block upcoming) const noexcept {
    simd::dispatch([=, table = *this](simd::instruction_set auto /*unused*/) INKLING_INLINE_LAMBDA {
      if (!table.is_cached()) {
        table.insert_in_rounds(cells, ready, upcoming);
        return;
      }
      for (const std::uint64_t hash : ready) {
        table.insert(cells, hash);
      }
    });
  }

 private:
  [[nodiscard]] bool is_cached() const noexcept {
    return shape_.word_count * 8 * Cells::width <= simd::cached_table_bytes;
  }

  INKLING_INLINE void fetch(std::uint64_t rest) const noexcept {
    simd::prefetch(cells_ + to_size(multiply_high(rest, shape_.cell_count()) / (8 / Cells::width)));
  }

  /// One probe a round for every key that is still in doubt, so an absent key costs two cache misses and not all.
  INKLING_INLINE std::size_t sieve(hash_block ready, hash_block upcoming, std::uint8_t* answers) const noexcept {
    std::uint64_t rests[block_keys];
    std::uint16_t owners[block_keys];
    std::size_t count = ready.size();
    for (std::size_t index = 0; index < count; ++index) {
      rests[index] = ready[index];
      owners[index] = static_cast<std::uint16_t>(index);
      answers[index] = 0;
    }
    for (std::uint64_t left = shape_.probes_per_key; left != 0 && count != 0; --left) {
      std::size_t kept = 0;
      for (std::size_t index = 0; index < count; ++index) {
        std::uint64_t rest = rests[index];
        const std::uint64_t used = Cells::is_used(cells_, shape_.next_cell(rest, left)) & 1;
        fetch(left > 1 ? rest & (0 - used) : 0);  // a key that is settled fetches cell 0, which stays cached
        rests[kept] = rest;
        owners[kept] = owners[index];
        kept += to_size(used);
      }
      count = kept;
    }
    for (const std::uint64_t hash : upcoming) {
      fetch(hash);
    }
    for (std::size_t index = 0; index < count; ++index) {
      answers[owners[index]] = 1;
    }
    return count;
  }

  /// One probe a round for every key, while the next round's cells are fetched.
  INKLING_INLINE void insert_in_rounds(std::byte* cells, hash_block ready, hash_block upcoming) const noexcept {
    std::uint64_t rests[block_keys];
    const std::uint64_t* source = ready.data();
    for (std::uint64_t left = shape_.probes_per_key; left > 1; --left) {
      for (std::size_t index = 0; index < ready.size(); ++index) {
        std::uint64_t rest = source[index];
        Cells::add(cells, shape_.next_cell(rest, left));
        fetch(rest);
        rests[index] = rest;
      }
      source = rests;
    }
    interleave(
        ready.size(),
        [&](std::size_t index)
            INKLING_INLINE_LAMBDA { Cells::add(cells, multiply_high(source[index], shape_.cell_count())); },
        upcoming.size(), [&](std::size_t index) INKLING_INLINE_LAMBDA { fetch(upcoming[index]); });
  }

  bloom_shape shape_;
  const std::byte* cells_;
};

/// How many keys that each use `cells_per_key` random cells leave `used` of `cells` used. A full table counts as
/// half a cell short of full, so the answer is finite.
inline double keys_for_fill(std::uint64_t used, std::uint64_t cells, std::uint64_t cells_per_key) noexcept {
  const auto total = static_cast<double>(cells);
  const double share = used < cells ? static_cast<double>(used) / total : 1 - 0.5 / total;
  return used == 0 ? 0 : std::log1p(-share) / std::log1p(-1 / total) / static_cast<double>(cells_per_key);
}

}  // namespace inkling::inline v1::detail
