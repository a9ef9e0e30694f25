#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/membership/detail/peeling.hpp>
#include <optional>
#include <span>
#include <string>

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

  /// The loads set the pace here: computing the cells in vector registers, or gathering them, measured no faster.
  std::size_t may_contain_block(std::same_as<hash_block> auto ready, hash_block upcoming,
                                std::uint8_t* answers) const noexcept {
    if (empty()) {
      std::fill_n(answers, ready.size(), 0);
      return 0;
    }
    hash_block ahead = bytes().size() <= simd::cached_table_bytes ? hash_block() : upcoming;
    std::uint64_t mixed[2][block_keys];
    if (seed_ != 0) {
      ready = reseeded_block(ready, mixed[0]);
      ahead = reseeded_block(ahead, mixed[1]);
    }
    return layout_.arity() == 3 ? answer<3>(ready, ahead, answers) : answer<Layout::max_arity>(ready, ahead, answers);
  }

 private:
  [[nodiscard]] INKLING_INLINE bool matches(std::uint64_t hash, std::size_t arity) const noexcept {
    auto difference = static_cast<Fingerprint>(fingerprint_bits(hash));
    layout_.for_each_cell(hash, arity, [&](std::size_t cell) INKLING_INLINE_LAMBDA {
      difference ^= load_le<Fingerprint>(cells_ + cell * sizeof(Fingerprint));
    });
    return difference == 0;
  }

  hash_block reseeded_block(hash_block hashes, std::uint64_t* room) const noexcept {
    simd::hash_words(hashes.data(), hashes.size(), seed_, room);
    return {room, hashes.size()};
  }

  template <std::size_t Arity>
  INKLING_NOINLINE std::size_t answer(hash_block ready, hash_block ahead, std::uint8_t* answers) const noexcept {
    const peeled_probe filter = *this;  // a local, which no store to `answers` can change
    std::size_t hits = 0;
    interleave(
        ready.size(),
        [&](std::size_t index) INKLING_INLINE_LAMBDA {
          const auto hit = static_cast<std::uint8_t>(filter.matches(ready[index], Arity));
          answers[index] = hit;
          hits += hit;
        },
        ahead.size(),
        [&](std::size_t index) INKLING_INLINE_LAMBDA {
          filter.layout_.for_each_cell(ahead[index], Arity, [&](std::size_t cell) INKLING_INLINE_LAMBDA {
            simd::prefetch(filter.cells_ + cell * sizeof(Fingerprint));
          });
        });
    return hits;
  }

  Layout layout_;
  const std::byte* cells_;
  std::uint64_t size_;
  std::uint64_t seed_;
  bool usual_;  // one test in place of three on the single-key path
};

}  // namespace inkling::inline v1::detail
