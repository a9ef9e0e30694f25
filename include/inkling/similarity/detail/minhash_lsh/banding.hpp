#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/table.hpp>
#include <inkling/similarity/detail/minhash_slots.hpp>
#include <memory_resource>

// Cuts a MinHash into bands, and names each band by a key that similar sets are likely to share.

namespace inkling { inline namespace v1 { namespace detail {

/// The widest bands, so the fewest false candidates, with which a pair 0.1 above `threshold` shares some band 98.5
/// times in 100. From a threshold of 0.8 up, the pair is taken halfway to 1. If no width does so well, it is 1.
/// The arithmetic is fixed-point, so that every machine cuts the same bands.
inline std::size_t band_width_for(double threshold, std::size_t slot_count) noexcept {
  constexpr int fraction_bits = 31;
  constexpr std::uint64_t one = std::uint64_t{1} << fraction_bits;
  constexpr std::uint64_t allowed_miss = one * 15 / 1000;
  const auto floor = static_cast<std::uint64_t>(threshold * static_cast<double>(one));
  const std::uint64_t halfway = (one - floor) / 2;
  const std::uint64_t similarity = floor + (halfway < one / 10 ? halfway : one / 10);

  std::uint64_t band_matches = similarity;
  for (std::size_t width = 2; width <= slot_count; ++width) {
    band_matches = band_matches * similarity >> fraction_bits;
    std::uint64_t miss = one;
    for (std::size_t band = 0; band < slot_count / width; ++band) {
      miss = miss * (one - band_matches) >> fraction_bits;
    }
    if (miss > allowed_miss) {
      return width - 1;
    }
  }
  return slot_count;
}

/// A copy of `ranks` with none empty, unless all are. Round after round, each occupied slot offers its rank to a
/// pseudo-random slot, and an empty one keeps the first offer. The offers are the same for every sketch, so two agree
/// on a filled slot as often as on an occupied one. It takes about n ln n offers for n slots.
inline table<std::uint32_t> densified(slot_span ranks) {
  const resource_ptr scratch = std::pmr::new_delete_resource();
  table<std::uint32_t> dense(ranks, scratch);
  table<std::uint32_t> donors(ranks.size(), uninitialized, scratch);
  std::size_t donor_count = 0;
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    donors[donor_count] = static_cast<std::uint32_t>(index);
    donor_count += ranks[index] != empty_slot ? 1U : 0U;
  }
  std::size_t filled = donor_count;
  for (std::uint64_t round = 1; filled != 0 && filled != ranks.size(); ++round) {
    for (std::size_t index = 0; index < donor_count; ++index) {
      const std::uint32_t donor = donors[index];
      std::uint32_t& target =
          dense[to_size(multiply_high(mix(round * hide_from_optimiser(golden_step) + donor), ranks.size()))];
      const std::uint32_t vacant = target == empty_slot ? 1U : 0U;
      filled += vacant;
      target &= ranks[donor] | (vacant - 1);  // no branch: an empty slot has every bit set
    }
  }
  return dense;
}

/// One key for each whole band of `width` slots. A band's number goes into its key.
inline table<std::uint64_t> band_keys_of(slot_span ranks, std::size_t width) {
  const table<std::uint32_t> dense = densified(ranks);
  table<std::uint64_t> keys(ranks.size() / width, uninitialized, dense.resource());
  for (std::size_t band = 0; band < keys.size(); ++band) {
    keys[band] = (band + 1) * hide_from_optimiser(golden_step);
  }
  for (std::size_t row = 0; row < width; ++row) {  // bands inside, so that their chains of mixes overlap
    for (std::size_t band = 0; band < keys.size(); ++band) {
      keys[band] = mix(keys[band] ^ dense[band * width + row]);
    }
  }
  return keys;
}

}}}  // namespace inkling::v1::detail
