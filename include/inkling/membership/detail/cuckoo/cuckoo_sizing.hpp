#pragma once

#include <cstdint>
#include <inkling/membership/detail/cuckoo/cuckoo_probe.hpp>

namespace inkling { inline namespace v1 { namespace detail {

inline std::uint64_t floor_sqrt(std::uint64_t number) noexcept {
  std::uint64_t root = 0;
  for (std::uint64_t bit = std::uint64_t{1} << 31; bit != 0; bit >>= 1) {
    root |= (root | bit) * (root | bit) <= number ? bit : 0;
  }
  return root;
}

/// A table for `goal`, with a spare slot for every `keys_per_spare` keys. `max_capacity` keeps its buckets below 2^32.
inline cuckoo_layout cuckoo_layout_for(const filter_goal& goal, std::uint64_t keys_per_spare,
                                       std::uint64_t max_capacity) {
  const std::uint64_t keys = checked_count("capacity", goal.capacity, 1, max_capacity);
  checked_probability("false_positive_rate", goal.false_positive_rate);
  // More spare slots are for the luck of small tables, where a few buckets may draw too many keys.
  const std::uint64_t slot_count = keys + keys / keys_per_spare + 3 * floor_sqrt(keys) + 32;
  const std::uint64_t buckets = 2 * divide_rounding_up(slot_count, std::uint64_t{2} * cuckoo_layout::slots_per_bucket);
  for (unsigned bits = cuckoo_layout::min_bits; bits <= cuckoo_layout::max_bits; ++bits) {
    if (expected_cuckoo_matches(keys, buckets, bits) <= goal.false_positive_rate) {
      return {buckets, bits};
    }
  }
  fail(errc::parameter,
       {"false_positive_rate is ", goal.false_positive_rate, "; at a capacity of ", keys, " it must be above ",
        rounded{expected_cuckoo_matches(keys, buckets, cuckoo_layout::max_bits)}, ", as a hash has only 64 bits"});
}

}}}  // namespace inkling::v1::detail
