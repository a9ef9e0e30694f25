#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/byte_reader.hpp>
#include <inkling/core/detail/frame_type.hpp>
#include <inkling/membership/detail/ribbon/ribbon_layers.hpp>
#include <inkling/simd/parities.hpp>
#include <optional>
#include <span>
#include <string>

namespace inkling { inline namespace v1 { namespace detail {

/// The sizes of a Ribbon filter's parts. The solution is in blocks of 64 slots, with one word for each column (a bit
/// of the fingerprint). The first blocks are narrow by one column, which gives the rates between powers of two.
struct ribbon_shape {
  static constexpr std::size_t max_columns = 32;
  static constexpr std::uint64_t max_buckets = std::uint64_t{1} << 26;
  static constexpr std::uint64_t blocks_per_bucket = ribbon_bucket_starts / ribbon_width;

  double asked_rate = 0;
  std::uint64_t size = 0;
  std::uint64_t columns = 1;
  std::uint64_t layers = 0;
  std::uint64_t buckets = 0;
  std::uint64_t narrow_blocks = 0;

  /// The last bucket's equations reach into one more block.
  [[nodiscard]] std::uint64_t blocks() const noexcept { return buckets * blocks_per_bucket + 1; }
  [[nodiscard]] INKLING_INLINE std::size_t columns_of(std::uint64_t block) const noexcept {
    return to_size(columns - (block < narrow_blocks ? 1 : 0));
  }
  [[nodiscard]] INKLING_INLINE std::uint64_t offset_of(std::uint64_t block) const noexcept {
    return 8 * (block * columns - (std::min)(block, narrow_blocks));
  }
  [[nodiscard]] std::uint64_t codes_offset() const noexcept {
    return offset_of(blocks()) + 8 * (simd::parity_group - 1);
  }
  [[nodiscard]] std::uint64_t entries_offset() const noexcept {
    return codes_offset() + ribbon_layers::code_bytes(buckets);
  }
  [[nodiscard]] std::uint64_t byte_count() const noexcept {
    return size == 0 ? 0 : entries_offset() + layers * ribbon_layers::entry_bytes;
  }

  friend bool operator==(const ribbon_shape&, const ribbon_shape&) = default;
};

/// Reads a Ribbon filter, wherever it lies. An empty filter has no bytes.
class ribbon_probe {
 public:
  static constexpr frame_type saved_as{.kind = structure_kind::ribbon_filter};

  INKLING_NOINLINE ribbon_probe(const ribbon_shape& shape, const std::byte* bytes) noexcept
      : shape_(shape),
        bytes_(bytes),
        layers_(shape.size == 0 ? ribbon_layers(nullptr, nullptr, 0)
                                : ribbon_layers(bytes + shape.codes_offset(), bytes + shape.entries_offset(),
                                                to_size(shape.layers))) {}

  static std::optional<ribbon_probe> parse(byte_reader& in) {
    const ribbon_shape shape = parse_shape(in, in.probability("false_positive_rate"));
    return checked(in, shape, in.table(shape.byte_count()));
  }

  static ribbon_probe parse_bare(byte_reader& in) {
    const ribbon_shape shape = parse_shape(in, 0);
    return checked(in, shape, in.bytes(shape.byte_count())).value_or(ribbon_probe({}, nullptr));
  }

  void save(byte_writer& out) const {
    out.fixed(shape_.asked_rate);
    save_shape(out);
    out.table(bytes());
  }

  void save_bare(byte_writer& out) const {
    save_shape(out);
    out.bytes(bytes());
  }

  [[nodiscard]] ribbon_probe at(const std::byte* copy) const noexcept { return {shape_, copy}; }
  [[nodiscard]] ribbon_probe emptied() const noexcept { return {{.asked_rate = shape_.asked_rate}, nullptr}; }
  [[nodiscard]] bool has_shape_of(const ribbon_probe& other) const noexcept { return shape_ == other.shape_; }
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept { return {bytes_, to_size(shape_.byte_count())}; }
  [[nodiscard]] double asked_rate() const noexcept { return shape_.asked_rate; }
  [[nodiscard]] std::uint64_t size() const noexcept { return shape_.size; }
  [[nodiscard]] bool empty() const noexcept { return shape_.size == 0; }
  [[nodiscard]] std::string describe() const { return concat({shape_.size, " keys, rate ", shape_.asked_rate}); }

  /// A query that a narrow block answers is twice as likely to match.
  [[nodiscard]] double false_positive_rate() const noexcept {
    std::uint64_t narrow = 0;
    layers_.for_each_share([&](std::uint64_t bucket, std::uint64_t share) {
      narrow += bucket * ribbon_shape::blocks_per_bucket < shape_.narrow_blocks ? share : 0;
    });
    const double narrow_share = static_cast<double>(narrow) / static_cast<double>(ribbon_layers::whole_share);
    return empty() ? 0 : (1 + narrow_share) / static_cast<double>(std::uint64_t{1} << shape_.columns);
  }

  [[nodiscard]] INKLING_INLINE bool may_contain(std::uint64_t hash) const noexcept {
    if (empty()) {
      return false;
    }
    const ribbon_place place = layers_.settled(layers_.first_place(hash));
    checks<1> check;
    prepare<simd::scalar>(place.hash, place.start, check, 0);
    return passes(simd::parity_baseline{}, check, 0);
  }

  std::size_t may_contain_each(hashed_keys keys, std::uint8_t* answers) const noexcept {
    if (empty()) {
      return simd::answer_no(keys, answers);
    }
    const std::size_t ahead = bytes().size() <= simd::cached_table_bytes ? 0 : keys.upcoming.size();
    for (std::size_t index = keys.ready.size(); index < ahead; ++index) {  // the first block has none before it
      prefetch(layers_.first_place(keys.upcoming[index]).start);
    }
    block_places places;
    settle(keys.ready, places);
    return simd::dispatch_narrow(
        [=, &places, filter = *this]<simd::instruction_set Isa>(Isa isa) INKLING_INLINE_LAMBDA {
          const std::size_t count = keys.ready.size();
          checks<block_keys> block;
          for (std::size_t index = 0; index < count; index += Isa::lanes) {
            filter.prepare<Isa>(Isa::load(places.hashes + index), Isa::load(places.starts + index), block, index);
          }
          std::size_t hits = 0;
          for (std::size_t index = 0; index < count; ++index) {
            if (index < ahead) {
              filter.prefetch(filter.layers_.first_place(keys.upcoming[index]).start);
            }
            const auto hit = static_cast<std::uint8_t>(filter.passes(isa, block, index));
            answers[index] = hit;
            hits += hit;
          }
          return hits;
        });
  }

 private:
  static constexpr std::size_t widest_lanes = 4;  // of `dispatch_narrow`

  /// All that a lookup can work out before it reads the solution.
  template <std::size_t Count>
  struct checks {
    std::uint64_t offsets[Count];
    std::uint64_t columns[Count];
    std::uint64_t low_masks[Count];
    std::uint64_t high_masks[Count];
    std::uint64_t fingerprints[Count];
  };

  struct block_places {
    std::uint64_t hashes[block_keys];
    std::uint64_t starts[block_keys];
  };

  /// One key in 17 is bumped. Those are marked and followed apart, so that the others meet no branch.
  INKLING_NOINLINE void settle(hash_block keys, block_places& out) const noexcept {
    const ribbon_layers layers = layers_;  // a local, which no store to `out` can change
    for (std::size_t first = 0; first < keys.size(); first += 64) {
      std::uint64_t bumped = 0;
      for (std::size_t index = (std::min)(first + 64, keys.size()); index-- > first;) {
        const ribbon_place place = layers.first_place(keys[index]);
        out.hashes[index] = place.hash;
        out.starts[index] = place.start;
        bumped = 2 * bumped + static_cast<std::uint64_t>(layers.is_bumped(place.start));
      }
      for (; bumped != 0; bumped &= bumped - 1) {
        const std::size_t index = first + static_cast<std::size_t>(std::countr_zero(bumped));
        const ribbon_place place = layers.settled({out.hashes[index], out.starts[index]});
        out.hashes[index] = place.hash;
        out.starts[index] = place.start;
        prefetch(place.start);
      }
    }
    // So that only whole registers are read.
    for (std::size_t index = keys.size(); index % widest_lanes != 0; ++index) {
      out.hashes[index] = out.starts[index] = 0;
    }
  }

  template <simd::instruction_set Isa, std::size_t Count>
  INKLING_INLINE void prepare(const typename Isa::words& hash, const typename Isa::words& start, checks<Count>& out,
                              std::size_t index) const noexcept {
    using words = typename Isa::words;
    constexpr std::uint64_t last_bit = ribbon_width - 1;
    const words block = start >> std::countr_zero(ribbon_width);
    const words narrow = (block - shape_.narrow_blocks) >> 63;
    const words columns = words(shape_.columns) - narrow;
    const words words_saved = (narrow - std::uint64_t{1}) & shape_.narrow_blocks;
    const words row = ribbon_row(hash);
    const words shift = start & last_bit;
    Isa::store(out.offsets + index, Isa::multiply_halves(block, columns) - words_saved);
    Isa::store(out.columns + index, columns);
    Isa::store(out.low_masks + index, row << shift);
    Isa::store(out.high_masks + index, (row >> 1) >> (shift ^ last_bit));
    Isa::store(out.fingerprints + index, fingerprint_bits(hash));
  }

  template <simd::instruction_set Isa, std::size_t Count>
  [[nodiscard]] INKLING_INLINE bool passes(Isa isa, const checks<Count>& in, std::size_t index) const noexcept {
    const std::byte* const words = bytes_ + 8 * to_size(in.offsets[index]);
    const std::size_t columns = to_size(in.columns[index]);
    const std::uint64_t sums =
        simd::row_parities(isa, words, in.low_masks[index], words + 8 * columns, in.high_masks[index], columns);
    return ((sums ^ in.fingerprints[index]) & ((std::uint64_t{1} << columns) - 1)) == 0;
  }

  INKLING_INLINE void prefetch(std::uint64_t start) const noexcept {
    const std::byte* const words = bytes_ + to_size(shape_.offset_of(start / ribbon_width));
    const std::size_t last = 16 * to_size(shape_.columns) - 1;
    for (std::size_t offset = 0; offset < last; offset += cache_line_bytes) {
      simd::prefetch(words + offset);
    }
    simd::prefetch(words + last);
  }

  static ribbon_shape parse_shape(byte_reader& in, double asked_rate) {
    ribbon_shape shape{.asked_rate = asked_rate};
    shape.size = in.varint("the key count", 0, max_static_keys);
    if (shape.size != 0) {
      shape.columns = in.varint("the column count", 1, ribbon_shape::max_columns);
      shape.layers = in.varint("the layer count", 1, ribbon_layers::max_count);
      shape.buckets = in.varint("the bucket count", shape.layers, ribbon_shape::max_buckets);
      shape.narrow_blocks = in.varint("the count of narrow blocks", 0, shape.blocks() - 1);
    }
    return shape;
  }

  /// The probe of `bytes`, if their list of layers fits the shape.
  static std::optional<ribbon_probe> checked(byte_reader& in, const ribbon_shape& shape,
                                             std::span<const std::byte> bytes) {
    if (!in.ok()) {
      return std::nullopt;
    }
    const ribbon_probe probe(shape, bytes.data());
    std::uint64_t buckets = 0;
    for (std::size_t layer = 0; layer < shape.layers; ++layer) {
      in.require(probe.layers_.buckets(layer) != 0, {"layer ", layer, " has no bucket; it needs at least one"});
      buckets += probe.layers_.buckets(layer);
    }
    in.require(buckets == shape.buckets, {"the layers have ", buckets, " buckets; the frame claims ", shape.buckets});
    return in.ok() ? std::optional(probe) : std::nullopt;
  }

  void save_shape(byte_writer& out) const {
    out.varint(shape_.size);
    if (!empty()) {
      out.varint(shape_.columns);
      out.varint(shape_.layers);
      out.varint(shape_.buckets);
      out.varint(shape_.narrow_blocks);
    }
  }

  ribbon_shape shape_;
  const std::byte* bytes_;
  ribbon_layers layers_;
};

}}}  // namespace inkling::v1::detail
