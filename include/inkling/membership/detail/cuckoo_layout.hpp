#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/core/bits.hpp>
#include <inkling/membership/detail/packed_fields.hpp>
#include <inkling/simd/hash_blocks.hpp>

namespace inkling::inline v1::detail {

/// A key's fingerprint, and the bits at which its two buckets start.
struct cuckoo_place {
  std::uint64_t fingerprint;
  std::uint64_t first;
  std::uint64_t second;
};

/// The places of a block of keys.
struct cuckoo_places {
  alignas(64) std::uint64_t fingerprint[block_keys];
  alignas(64) std::uint64_t first[block_keys];
  alignas(64) std::uint64_t second[block_keys];

  [[nodiscard]] INKLING_INLINE cuckoo_place operator[](std::size_t index) const noexcept {
    return {fingerprint[index], first[index], second[index]};
  }
};

/// The shape of a cuckoo table: an even number of buckets, each of four packed fingerprints.
/// Zero marks a free slot, and a bucket's free slots come last.
class cuckoo_layout {
 public:
  static constexpr unsigned slots_per_bucket = 4;
  /// With fewer bits, nine keys of a large filter would share a fingerprint and two buckets, and not fit.
  static constexpr unsigned min_bits = 8;
  static constexpr unsigned max_bits = max_field_bits;
  static constexpr std::uint64_t max_buckets = (std::uint64_t{1} << 32) - 2;

  cuckoo_layout(std::uint64_t buckets, unsigned bits) noexcept : buckets_(buckets), bits_(bits), mask_(low_mask(bits)) {
    if (is_narrow()) {
      ones_ = (1 + (std::uint64_t{1} << bits)) * (1 + (std::uint64_t{1} << 2 * bits));
      tops_ = ones_ << (bits - 1);
    }
  }

  [[nodiscard]] std::uint64_t buckets() const noexcept { return buckets_; }
  [[nodiscard]] unsigned bits() const noexcept { return bits_; }
  [[nodiscard]] std::uint64_t slots() const noexcept { return buckets_ * slots_per_bucket; }
  [[nodiscard]] std::uint64_t table_bytes() const noexcept { return packed_bytes(slots() * bits_); }
  [[nodiscard]] std::uint64_t start_of(std::uint64_t bucket) const noexcept { return bucket * bucket_bits(); }
  /// Whether one load brings a whole bucket.
  [[nodiscard]] bool is_narrow() const noexcept { return bits_ <= 16; }
  /// All the bits of a narrow bucket.
  [[nodiscard]] std::uint64_t bucket_mask() const noexcept { return ones_ * mask_; }

  /// A fingerprint's two buckets add up to an odd number that it picks, modulo the even bucket count.
  /// So each gives the other, they always differ, and the count need not be a power of two.
  [[nodiscard]] INKLING_INLINE std::uint64_t other_bucket(std::uint64_t bucket,
                                                          std::uint64_t fingerprint) const noexcept {
    return other_bucket(simd::scalar{}, bucket, fingerprint);
  }

  [[nodiscard]] INKLING_INLINE cuckoo_place place_in(std::uint64_t bucket, std::uint64_t fingerprint) const noexcept {
    return {fingerprint, start_of(bucket), start_of(other_bucket(bucket, fingerprint))};
  }

  [[nodiscard]] INKLING_INLINE cuckoo_place place_of(std::uint64_t hash) const noexcept {
    return place_in(multiply_high(hash, buckets_), fingerprint_from(hash));
  }

  /// `place_of` for each hash.
  void locate(std::same_as<hash_block> auto hashes, cuckoo_places& out) const noexcept {
    simd::dispatch([hashes, places = &out, shape = *this](simd::instruction_set auto widest) INKLING_INLINE_LAMBDA {
      simd::for_each_register(
          widest, hashes.size(), [&]<simd::instruction_set Isa>(Isa isa, std::size_t index) INKLING_INLINE_LAMBDA {
            using words = typename Isa::words;
            const words hash = Isa::load(hashes.data() + index);
            const words count(shape.buckets_);
            const words low = hash & shape.mask_;
            const words fingerprint = low + ((low - std::uint64_t{1}) >> 63);
            const words first =
                (Isa::multiply_halves(hash >> 32, count) + (Isa::multiply_halves(hash, count) >> 32)) >> 32;
            const words second = shape.other_bucket(isa, first, fingerprint);
            Isa::store(places->fingerprint + index, fingerprint);
            Isa::store(places->first + index, Isa::multiply_halves(first, words(shape.bucket_bits())));
            Isa::store(places->second + index, Isa::multiply_halves(second, words(shape.bucket_bits())));
          });
    });
  }

  [[nodiscard]] INKLING_INLINE std::uint64_t slot(const std::byte* table, std::uint64_t start,
                                                  unsigned index) const noexcept {
    return load_bits(table, start + std::uint64_t{index} * bits_) & mask_;
  }

  INKLING_INLINE void set_slot(std::byte* table, std::uint64_t start, unsigned index,
                               std::uint64_t fingerprint) const noexcept {
    store_bits(table, start + std::uint64_t{index} * bits_, mask_, fingerprint);
  }

  /// The first slot that holds `fingerprint`, or `slots_per_bucket`. Zero finds the number of slots in use.
  [[nodiscard]] unsigned find(const std::byte* table, std::uint64_t start, std::uint64_t fingerprint) const noexcept {
    unsigned index = 0;
    while (index < slots_per_bucket && slot(table, start, index) != fingerprint) {
      ++index;
    }
    return index;
  }

  [[nodiscard]] INKLING_INLINE bool has(const std::byte* table, std::uint64_t hash) const noexcept {
    if (!is_narrow()) [[unlikely]] {
      return wide_has(table, place_of(hash));
    }
    const std::uint64_t fingerprint = fingerprint_from(hash);
    const std::uint64_t first = multiply_high(hash, buckets_);
    const std::uint64_t second = other_bucket(first, fingerprint);
    if (bits_ % 2 == 0) {  // buckets of whole bytes need no shifts
      return matches(load_le<std::uint64_t>(table + to_size(first * (bits_ / 2))),
                     load_le<std::uint64_t>(table + to_size(second * (bits_ / 2))), fingerprint * ones_) != 0;
    }
    return matches(load_bits(table, start_of(first)), load_bits(table, start_of(second)), fingerprint * ones_) != 0;
  }

  /// Compares the eight slots of two narrow buckets with `pattern`, the fingerprint four times over. It is zero if
  /// none is equal: subtracting one from a field sets its clear top bit only if it, or a field below it, is zero.
  template <word_lanes Words>
  [[nodiscard]] INKLING_INLINE Words matches(const Words& first, const Words& second,
                                             const Words& pattern) const noexcept {
    const Words left = first ^ pattern;
    const Words right = second ^ pattern;
    return (((left - ones_) & (left ^ UINT64_MAX)) | ((right - ones_) & (right ^ UINT64_MAX))) & tops_;
  }

  [[nodiscard]] bool wide_has(const std::byte* table, const cuckoo_place& place) const noexcept {
    unsigned equal = 0;
    for (unsigned index = 0; index < slots_per_bucket; ++index) {
      equal += slot(table, place.first, index) == place.fingerprint ? 1U : 0U;
      equal += slot(table, place.second, index) == place.fingerprint ? 1U : 0U;
    }
    return equal != 0;
  }

  friend bool operator==(const cuckoo_layout&, const cuckoo_layout&) = default;

 private:
  [[nodiscard]] INKLING_INLINE std::uint64_t fingerprint_from(std::uint64_t hash) const noexcept {
    return (hash & mask_) + ((hash & mask_) == 0 ? 1 : 0);
  }

  [[nodiscard]] std::uint64_t bucket_bits() const noexcept { return std::uint64_t{bits_} * slots_per_bucket; }

  template <simd::instruction_set Isa>
  [[nodiscard]] INKLING_INLINE typename Isa::words other_bucket(Isa /*unused*/, const typename Isa::words& bucket,
                                                                const typename Isa::words& fingerprint) const noexcept {
    using words = typename Isa::words;
    // One product alone would give evenly spaced sums, and evictions would then circle among few buckets.
    const words scattered = Isa::multiply_halves(fingerprint, words(std::uint64_t{0x9E3779B1})) ^
                            Isa::multiply_halves(fingerprint, words(std::uint64_t{0x85EBCA77}));
    const words difference = (Isa::multiply_halves(scattered, words(buckets_)) >> 32 | std::uint64_t{1}) - bucket;
    return difference + (difference >> 32 & buckets_);  // the high half is all ones if it wrapped
  }

  std::uint64_t buckets_;
  unsigned bits_;
  std::uint64_t mask_;
  std::uint64_t ones_ = 0;  // the lowest bit of each slot of a narrow bucket
  std::uint64_t tops_ = 0;  // and the highest
};

}  // namespace inkling::inline v1::detail
