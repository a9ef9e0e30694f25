#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/membership/detail/bloom_rounds.hpp>
#include <utility>

namespace inkling::inline v1::detail {

/// Lookups and inserts on a table of bits or counters that lies anywhere.
template <bloom_cells Cells>
class bloom_table {
 public:
  bloom_table(const bloom_shape& shape, const std::byte* cells) noexcept : shape_(shape), cells_(cells) {}

  [[nodiscard]] const bloom_shape& shape() const noexcept { return shape_; }

  /// In the cache, reading every cell costs less than a branch that is often wrong; out of it, it costs more.
  [[nodiscard]] INKLING_INLINE bool may_contain(std::uint64_t hash) const noexcept {
    if (is_cached()) {
      std::uint64_t all = 1;
      shape_.for_each_cell(hash,
                           [&](std::uint64_t cell) INKLING_INLINE_LAMBDA { all &= Cells::is_used(cells_, cell); });
      return all != 0;
    }
    return shape_.all_of_cells(
        hash, [&](std::uint64_t cell) INKLING_INLINE_LAMBDA { return (Cells::is_used(cells_, cell) & 1) != 0; });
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

  std::size_t may_contain_each(std::same_as<hashed_keys> auto keys, std::uint8_t* answers) const noexcept {
    const hash_block all = std::exchange(keys.ready, in_rounds(keys.ready));
    std::size_t hits = 0;
    run_rounds([=, &hits, table = *this]<simd::instruction_set Isa>(Isa) INKLING_INLINE_LAMBDA {
      hits = bloom_rounds<Cells, Isa>::look_up(table.shape_, table.cells_, keys, !table.is_cached(), answers);
    });
    const bloom_table table = *this;  // a local, which no store to `answers` can change
    for (std::size_t index = keys.ready.size(); index < all.size(); ++index) {
      answers[index] = static_cast<std::uint8_t>(table.may_contain(all[index]));
      hits += answers[index];
    }
    return hits;
  }

  /// `cells` is this table's memory. Returns true if one of the key's cells was unused.
  INKLING_INLINE bool insert(std::byte* cells, std::uint64_t hash) const noexcept {
    bool is_new = false;
    shape_.for_each_cell(hash, [&](std::uint64_t cell) INKLING_INLINE_LAMBDA { is_new |= Cells::add(cells, cell); });
    return is_new;
  }

  void insert_block(std::byte* cells, std::same_as<hash_block> auto ready, hash_block upcoming) const noexcept {
    const hashed_keys keys{in_rounds(ready), upcoming};
    run_rounds([=, table = *this]<simd::instruction_set Isa>(Isa) INKLING_INLINE_LAMBDA {
      bloom_rounds<Cells, Isa>::insert(table.shape_, cells, keys, !table.is_cached());
    });
    const bloom_table table = *this;  // a local, which no store to `cells` can change
    for (const std::uint64_t hash : ready.subspan(keys.ready.size())) {
      table.insert(cells, hash);
    }
  }

  [[nodiscard]] bool is_cached() const noexcept {
    return shape_.word_count * 8 * Cells::width <= simd::cached_table_bytes;
  }

 private:
  [[nodiscard]] INKLING_INLINE const std::byte* address_of(std::uint64_t cell) const noexcept {
    return cells_ + to_size(cell / (8 / Cells::width));
  }

  [[nodiscard]] bool uses_lanes() const noexcept {
    return shape_.fits_lanes() && simd::current_path() >= simd::path::avx2;
  }

  /// The keys that go in rounds: those that fill registers. With neither lanes nor misses, key by key is faster.
  [[nodiscard]] hash_block in_rounds(hash_block hashes) const noexcept {
    return hashes.first(uses_lanes() || !is_cached() ? hashes.size() / 8 * 8 : 0);
  }

  INKLING_INLINE void run_rounds(const simd::kernel auto& work) const noexcept {
    if (uses_lanes()) {
      simd::dispatch(work);
    } else {
      work(simd::scalar{});
    }
  }

  bloom_shape shape_;
  const std::byte* cells_;
};

}  // namespace inkling::inline v1::detail
