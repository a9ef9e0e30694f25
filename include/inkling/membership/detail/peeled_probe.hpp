#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/membership/detail/peeling.hpp>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace inkling::inline v1::detail {

/// Reads the cells of an Xor or Binary Fuse filter, wherever they lie. An empty filter has none.
template <cell_layout Layout, fingerprint_type Fingerprint>
class peeled_probe {
 public:
  peeled_probe(const Layout& layout, std::uint64_t size, std::uint64_t seed, const std::byte* cells) noexcept
      : layout_(layout),
        cells_(cells),
        size_(size),
        seed_(seed),
        usual_(size != 0 && seed == 0 && layout.arity() == 3) {}

  static std::optional<peeled_probe> parse(byte_reader& in) {
    const Layout layout = Layout::parse(in);
    const std::uint64_t size = in.varint("the key count", 0, layout.cell_count());
    const auto seed = in.fixed<std::uint64_t>();
    in.align_table();
    const std::span<const std::byte> cells = in.bytes(size == 0 ? 0 : layout.cell_count(), sizeof(Fingerprint));
    return in.ok() ? std::optional(peeled_probe(layout, size, seed, cells.data())) : std::nullopt;
  }

  void save(byte_writer& out) const {
    layout_.save(out);
    out.varint(size_);
    out.fixed(seed_);
    out.align_table();
    out.bytes(bytes());
  }

  /// The same filter, read from a copy of `bytes()`.
  [[nodiscard]] peeled_probe at(const std::byte* cells) const noexcept { return {layout_, size_, seed_, cells}; }
  [[nodiscard]] peeled_probe emptied() const noexcept { return {layout_, 0, 0, nullptr}; }

  [[nodiscard]] std::span<const std::byte> bytes() const noexcept {
    return {cells_, empty() ? 0 : to_size(layout_.cell_count()) * sizeof(Fingerprint)};
  }
  [[nodiscard]] typename Layout::options parameters() const noexcept { return layout_.parameters(); }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] double false_positive_rate() const noexcept {
    return empty() ? 0 : 1.0 / (1U << (8 * sizeof(Fingerprint)));
  }
  [[nodiscard]] std::string describe() const {
    return concat({size_, " keys, ", 8 * sizeof(Fingerprint), "-bit fingerprints", layout_.describe()});
  }
  [[nodiscard]] bool has_shape_of(const peeled_probe& other) const noexcept {
    return layout_ == other.layout_ && size_ == other.size_ && seed_ == other.seed_;
  }

  [[nodiscard]] INKLING_INLINE bool may_contain(std::uint64_t hash) const noexcept {
    if (usual_) [[likely]] {
      return matches(hash, 3);
    }
    return !empty() && matches(reseeded(hash, seed_), layout_.arity());
  }

  std::size_t may_contain_block(std::same_as<hash_block> auto ready, hash_block upcoming,
                                std::uint8_t* answers) const noexcept {
    if (empty()) {
      std::fill_n(answers, ready.size(), 0);
      return 0;
    }
    located now;
    located next;
    const std::size_t ahead = bytes().size() <= simd::cached_table_bytes ? 0 : upcoming.size();
    locate(ready, now);
    if (ahead != 0) {
      locate(upcoming, next);
    }
    if constexpr (Layout::max_arity == 4) {
      if (layout_.arity() == 4) {
        return answer(now, ready.size(), next, ahead, answers, std::make_index_sequence<4>());
      }
    }
    return answer(now, ready.size(), next, ahead, answers, std::make_index_sequence<3>());
  }

 private:
  struct located {
    alignas(64) std::uint32_t cells[Layout::max_arity][block_keys];
    std::uint32_t fingerprints[block_keys];
  };

  [[nodiscard]] INKLING_INLINE bool matches(std::uint64_t hash, std::size_t arity) const noexcept {
    auto difference = static_cast<Fingerprint>(fingerprint_bits(hash));
    layout_.template for_each_cell<simd::scalar>(
        hash, arity, [&](std::size_t, std::uint64_t cell) INKLING_INLINE_LAMBDA {
          difference ^= load_le<Fingerprint>(cells_ + to_size(cell) * sizeof(Fingerprint));
        });
    return difference == 0;
  }

  void locate(hash_block hashes, located& out) const noexcept {
    std::uint64_t mixed[block_keys];
    if (seed_ != 0) {
      simd::hash_words(hashes.data(), hashes.size(), seed_, mixed);
    }
    simd::dispatch([layout = layout_, source = seed_ != 0 ? mixed : hashes.data(), count = hashes.size(),
                    target = &out](simd::instruction_set auto widest) INKLING_INLINE_LAMBDA {
      simd::for_each_register(
          widest, count, [&]<simd::instruction_set Isa>(Isa, std::size_t index) INKLING_INLINE_LAMBDA {
            const typename Isa::words hash = Isa::load(source + index);
            Isa::store_low_halves(target->fingerprints + index, fingerprint_bits(hash));
            layout.template for_each_cell<Isa>(
                hash, layout.arity(), [&](std::size_t which, const typename Isa::words& cell) INKLING_INLINE_LAMBDA {
                  Isa::store_low_halves(target->cells[which] + index, cell);
                });
          });
    });
  }

  template <std::size_t... Which>
  std::size_t answer(const located& now, std::size_t count, const located& next, std::size_t ahead,
                     std::uint8_t* answers, std::index_sequence<Which...> /*unused*/) const noexcept {
    const std::byte* const cells = cells_;
    std::size_t hits = 0;
    interleave(
        count,
        [&](std::size_t index) INKLING_INLINE_LAMBDA {
          const auto stored = static_cast<Fingerprint>(
              (load_le<Fingerprint>(cells + now.cells[Which][index] * sizeof(Fingerprint)) ^ ...));
          const bool hit = stored == static_cast<Fingerprint>(now.fingerprints[index]);
          answers[index] = hit ? 1 : 0;
          hits += hit ? 1 : 0;
        },
        ahead,
        [&](std::size_t index)
            INKLING_INLINE_LAMBDA { (simd::prefetch(cells + next.cells[Which][index] * sizeof(Fingerprint)), ...); });
    return hits;
  }

  Layout layout_;
  const std::byte* cells_;
  std::uint64_t size_;
  std::uint64_t seed_;
  bool usual_;  // one test in place of three on the single-key path
};

}  // namespace inkling::inline v1::detail
