#pragma once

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

/// Cells of one bit, as in `bit_array`.
struct bit_cells {
  static constexpr std::uint64_t width = 1;

  INKLING_INLINE static std::uint64_t is_used(const std::byte* table, std::uint64_t cell) noexcept {
    return load_le<std::uint64_t>(table + 8 * to_size(cell / 64)) >> (cell % 64);
  }

  INKLING_INLINE static bool add(std::byte* table, std::uint64_t cell) noexcept {
    std::byte* const word = table + 8 * to_size(cell / 64);
    const auto before = load_le<std::uint64_t>(word);
    store_le(word, before | std::uint64_t{1} << (cell % 64));
    return (before >> (cell % 64) & 1) == 0;
  }
};

/// Lookups and inserts on a table of bits or counters that lies anywhere.
template <bloom_cells Cells>
class bloom_table {
 public:
  bloom_table(const bloom_shape& shape, const std::byte* cells) noexcept : shape_(shape), cells_(cells) {}

  [[nodiscard]] const bloom_shape& shape() const noexcept { return shape_; }

  /// In the cache, reading every cell costs less than a branch that is often wrong; out of it, it costs more.
  [[nodiscard]] INKLING_INLINE bool may_contain(std::uint64_t hash) const noexcept {
    if (is_cached()) {
      return all_used(hash);
    }
    for (std::uint64_t left = shape_.probes_per_key; left != 0; --left) {
      if ((Cells::is_used(cells_, shape_.next_cell(hash, left)) & 1) == 0) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] INKLING_INLINE bool all_used(std::uint64_t hash) const noexcept {
    std::uint64_t all = 1;
    shape_.for_each_cell(hash, [&](std::uint64_t cell) INKLING_INLINE_LAMBDA { all &= Cells::is_used(cells_, cell); });
    return all != 0;
  }

  /// `may_contain` where nearly every key is absent: a half-full table settles 15 in 16 of those in four probes.
  [[nodiscard]] INKLING_INLINE bool rarely_contains(std::uint64_t hash) const noexcept {
    std::uint64_t all = 1;
    std::uint64_t left = shape_.probes_per_key;
    const auto probe = [&]() INKLING_INLINE_LAMBDA { all &= Cells::is_used(cells_, shape_.next_cell(hash, left--)); };
    if (left > 4) {
      probe();
      probe();
      probe();
      probe();
    }
    while (all != 0 && left != 0) {  // NOLINT(bugprone-infinite-loop): `probe` counts down
      probe();
    }
    return all != 0;
  }

  /// Starts to fetch all of a key's cells.
  INKLING_INLINE void fetch_all(std::uint64_t hash) const noexcept {
    shape_.for_each_cell(hash, [&](std::uint64_t cell) INKLING_INLINE_LAMBDA { simd::prefetch(address_of(cell)); });
  }

  std::size_t may_contain_block(std::same_as<hash_block> auto ready, hash_block upcoming,
                                std::uint8_t* answers) const noexcept {
    return simd::dispatch_narrow([=, table = *this](simd::instruction_set auto /*unused*/) INKLING_INLINE_LAMBDA {
      if (!table.is_cached()) {
        return table.sieve(ready, upcoming, answers);
      }
      std::size_t hits = 0;
      for (std::size_t index = 0; index < ready.size(); ++index) {
        const auto hit = static_cast<std::uint8_t>(table.all_used(ready[index]));
        answers[index] = hit;
        hits += hit;
      }
      return hits;
    });
  }

  /// `may_contain_block` where nearly every key is absent.
  std::size_t rarely_contains_block(std::same_as<hash_block> auto hashes, std::uint8_t* answers) const noexcept {
    return simd::dispatch_narrow([=, table = *this](simd::instruction_set auto /*unused*/) INKLING_INLINE_LAMBDA {
      if (table.is_cached()) {
        std::size_t hits = 0;
        for (std::size_t index = 0; index < hashes.size(); ++index) {
          answers[index] = static_cast<std::uint8_t>(table.rarely_contains(hashes[index]));
          hits += answers[index];
        }
        return hits;
      }
      for (const std::uint64_t hash : hashes) {
        table.fetch(hash);
      }
      return table.sieve(hashes, {}, answers);
    });
  }

  /// `cells` is this table's memory. Returns true if one of the key's cells was unused.
  INKLING_INLINE bool insert(std::byte* cells, std::uint64_t hash) const noexcept {
    bool is_new = false;
    shape_.for_each_cell(hash, [&](std::uint64_t cell) INKLING_INLINE_LAMBDA { is_new |= Cells::add(cells, cell); });
    return is_new;
  }

  void insert_block(std::byte* cells, std::same_as<hash_block> auto ready, hash_block upcoming) const noexcept {
    simd::dispatch_narrow([=, table = *this](simd::instruction_set auto /*unused*/) INKLING_INLINE_LAMBDA {
      if (!table.is_cached()) {
        table.insert_in_rounds(cells, ready, upcoming);
        return;
      }
      for (const std::uint64_t hash : ready) {
        table.insert(cells, hash);
      }
    });
  }

  [[nodiscard]] bool is_cached() const noexcept {
    return shape_.word_count * 8 * Cells::width <= simd::cached_table_bytes;
  }

 private:
  [[nodiscard]] INKLING_INLINE const std::byte* address_of(std::uint64_t cell) const noexcept {
    return cells_ + to_size(cell / (8 / Cells::width));
  }

  INKLING_INLINE void fetch(std::uint64_t rest) const noexcept {
    simd::prefetch(address_of(multiply_high(rest, shape_.cell_count())));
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

}  // namespace inkling::inline v1::detail
