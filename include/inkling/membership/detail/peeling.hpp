#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/core/byte_reader.hpp>
#include <inkling/membership/detail/hash_list.hpp>

// Solves "the XOR of a key's cells is its fingerprint" for Xor and Binary Fuse filters. A cell that only one key
// uses can be set last, so that key is peeled off; that frees more cells, until no key is left.

namespace inkling::inline v1::detail {

template <class T>
concept fingerprint_type = std::same_as<T, std::uint8_t> || std::same_as<T, std::uint16_t>;

/// Maps a hash to `arity()` different cells below `cell_count()`: `for_each_cell(hash, arity, visit)` visits each.
/// `for_keys(count, options, failures)` gives more room as failures mount.
template <class Layout>
concept cell_layout = requires(const Layout& layout, const typename Layout::options& goal, std::uint64_t word,
                               byte_reader& in, byte_writer& out) {
  { Layout::for_keys(word, goal, word) } -> std::same_as<Layout>;
  { Layout::parse(in) } -> std::same_as<Layout>;
  { layout.arity() } -> std::same_as<std::size_t>;
  { layout.cell_count() } -> std::same_as<std::uint64_t>;
  layout.save(out);
};

template <cell_layout Layout, std::size_t Arity>
class peeler {
 public:
  peeler(const Layout& layout, std::size_t key_count, resource_ptr resource)
      : layout_(layout),
        sums_(layout.cell_count(), resource),
        counts_(layout.cell_count(), resource),
        queue_(layout.cell_count() + 1, uninitialized, resource),
        key_count_(key_count) {}

  /// False if some keys cannot be peeled under this seed.
  bool peel(hash_block hashes, std::uint64_t seed) noexcept {
    if (!add(hashes, seed)) {
      return false;
    }
    // Sweeping a stretch at a time keeps a Binary Fuse filter's work near one place, and so in cache.
    for (std::size_t first = 0; first < counts_.size(); first += sweep_cells) {
      sweep(first, std::min(first + sweep_cells, counts_.size()));
    }
    return peeled_ == key_count_;
  }

  /// Sets the cells, which must be zero, in the reverse of the order of peeling.
  template <fingerprint_type Fingerprint>
  void assign(std::byte* cells) const noexcept {
    const Layout layout = layout_;
    const std::uint64_t* const sums = sums_.data();
    const std::uint32_t* const order = queue_.data();
    for (std::size_t index = peeled_; index-- > 0;) {
      simd::prefetch(sums + order[index - std::min(index, batch_cells)]);
      const std::size_t own = order[index];
      std::uint64_t value = fingerprint_bits(sums[own]);
      layout.for_each_cell(sums[own], Arity, [&](std::size_t cell) INKLING_INLINE_LAMBDA {
        value ^= load_le<Fingerprint>(cells + cell * sizeof(Fingerprint));
      });
      store_le(cells + own * sizeof(Fingerprint), static_cast<Fingerprint>(value));
    }
  }

 private:
  // Both decide the order of peeling, and so the saved bytes.
  static constexpr std::size_t sweep_cells = 4096;
  static constexpr std::size_t batch_cells = 64;

  /// False if a cell has more keys than its counter holds.
  bool add(hash_block hashes, std::uint64_t seed) noexcept {
    const Layout layout = layout_;
    std::uint64_t* const sums = sums_.data();
    std::uint8_t* const counts = counts_.data();
    unsigned carries = 0;
    for (const std::uint64_t original : hashes) {
      const std::uint64_t hash = reseeded(original, seed);
      layout.for_each_cell(hash, Arity, [&](std::size_t cell) INKLING_INLINE_LAMBDA {
        const unsigned count = counts[cell] + 1U;
        counts[cell] = static_cast<std::uint8_t>(count);
        carries |= count;
        sums[cell] ^= hash;
      });
    }
    return carries <= UINT8_MAX;
  }

  /// Peels from the lone cells in [first, last), and from every cell before `last` that this leaves lone. A cell is
  /// lone only once, so the queue never holds more than all cells; the peeled ones stay at its front, in order.
  void sweep(std::size_t first, std::size_t last) noexcept {
    const Layout layout = layout_;
    std::uint64_t* const sums = sums_.data();
    std::uint8_t* const counts = counts_.data();
    std::uint32_t* const queue = queue_.data();
    std::size_t peeled = peeled_;
    std::size_t tail = peeled;
    for (std::size_t cell = first; cell < last; ++cell) {
      queue[tail] = static_cast<std::uint32_t>(cell);
      tail += counts[cell] == 1 ? 1U : 0U;
    }
    for (std::size_t head = peeled; head < tail;) {
      // Dropping the cells that emptied while they waited makes the branch below predictable.
      std::size_t live = peeled;
      for (const std::size_t end = std::min(head + batch_cells, tail); head < end; ++head) {
        const std::uint32_t cell = queue[head];
        simd::prefetch(sums + cell);
        queue[live] = cell;
        live += counts[cell];
      }
      for (std::size_t index = peeled; index < live; ++index) {
        const std::uint32_t own = queue[index];
        if (counts[own] == 0) {
          continue;
        }
        const std::uint64_t hash = sums[own];
        layout.for_each_cell(hash, Arity, [&](std::size_t cell) INKLING_INLINE_LAMBDA {
          sums[cell] ^= hash;
          queue[tail] = static_cast<std::uint32_t>(cell);
          tail += static_cast<std::size_t>(--counts[cell] == 1) & static_cast<std::size_t>(cell < last);
        });
        sums[own] = hash;
        queue[peeled++] = own;
      }
    }
    peeled_ = peeled;
  }

  Layout layout_;
  table<std::uint64_t> sums_;  // the XOR of the hashes in each cell; a peeled cell keeps its key's
  table<std::uint8_t> counts_;
  table<std::uint32_t> queue_;
  std::size_t key_count_;
  std::size_t peeled_ = 0;
};

}  // namespace inkling::inline v1::detail
