#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/membership/detail/cuckoo_layout.hpp>
#include <inkling/simd/pipeline.hpp>

namespace inkling::inline v1::detail {

/// The cuckoo filter's stages in a range call.
struct cuckoo_table {
  static constexpr std::size_t lines = 2;
  using notes = group_notes<5>;  ///< The bytes in which a key's two buckets start, and then its `cuckoo_place`.

  const std::byte* bytes;
  cuckoo_layout layout;

  [[nodiscard]] std::uint64_t size_bytes() const noexcept { return layout.table_bytes(); }

  template <simd::instruction_set Isa>
  INKLING_INLINE void locate(Isa /*unused*/, const typename Isa::words& hashes, notes& group,
                             std::size_t lane) const noexcept {
    const cuckoo_places<typename Isa::words> places = layout.place_of<Isa>(hashes);
    Isa::store(group.rows[0] + lane, places.first >> 3);
    Isa::store(group.rows[1] + lane, places.second >> 3);
    Isa::store(group.rows[2] + lane, places.fingerprint);
    Isa::store(group.rows[3] + lane, places.first);
    Isa::store(group.rows[4] + lane, places.second);
  }

  template <simd::instruction_set Isa = simd::scalar>
  [[nodiscard]] INKLING_INLINE static cuckoo_places<typename Isa::words> place_at(const notes& group,
                                                                                  std::size_t lane) noexcept {
    return {Isa::load(group.rows[2] + lane), Isa::load(group.rows[3] + lane), Isa::load(group.rows[4] + lane)};
  }

  /// For narrow buckets.
  template <simd::instruction_set Isa>
  INKLING_INLINE void answer(Isa /*unused*/, const notes& group, std::uint8_t* answers) const noexcept {
    using words = typename Isa::words;
    unsigned absent = 0;
    simd::for_each_register_of_group<Isa>([&](std::size_t lane) INKLING_INLINE_LAMBDA {
      const cuckoo_places<words> places = place_at<Isa>(group, lane);
      const words twice = places.fingerprint | places.fingerprint << words(layout.bits());
      const words found = layout.matches<words>(Isa::gather(bytes, group.rows[0] + lane) >> (places.first & 7U),
                                                Isa::gather(bytes, group.rows[1] + lane) >> (places.second & 7U),
                                                twice | twice << words(2 * layout.bits()));
      absent |= Isa::equal(found, words(0U)) << lane;
    });
    store_le(answers, bits_to_bytes(absent) ^ byte_ones);
  }

  [[nodiscard]] INKLING_INLINE bool has(simd::instruction_set auto /*unused*/, std::uint64_t hash) const noexcept {
    return layout.has(bytes, hash);
  }
};

/// The same for buckets that take more than one load.
struct wide_cuckoo_table : cuckoo_table {
  INKLING_INLINE void answer(simd::instruction_set auto /*unused*/, const notes& group,
                             std::uint8_t* answers) const noexcept {
    for (std::size_t key = 0; key < group_keys; ++key) {
      answers[key] = static_cast<std::uint8_t>(layout.wide_has(bytes, place_at(group, key)));
    }
  }
};

}  // namespace inkling::inline v1::detail
