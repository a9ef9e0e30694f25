#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <inkling/membership/detail/filter_queries.hpp>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

/// One word, of which a key sets four bits: near the best number for 4 to 12 keys.
struct tiny_bloom_state {
  static constexpr structure_kind kind = structure_kind::tiny_bloom_filter;

  std::uint64_t word = 0;

  template <word_lanes Words>
  INKLING_INLINE static constexpr Words mask_of(const Words& hash) noexcept {
    const Words one(std::uint64_t{1});
    const std::uint64_t place = 63;
    return one << (hash & place) | one << (hash >> 6 & place) | one << (hash >> 12 & place) |
           one << (hash >> 18 & place);
  }

  [[nodiscard]] INKLING_INLINE constexpr bool may_contain(std::uint64_t hash) const noexcept {
    return (word >> (hash & 63) & word >> (hash >> 6 & 63) & word >> (hash >> 12 & 63) & word >> (hash >> 18 & 63) &
            1) != 0;
  }

  std::size_t may_contain_each(std::same_as<hashed_keys> auto keys, std::uint8_t* answers) const noexcept {
    return simd::dispatch([=, bits = word](simd::instruction_set auto widest) INKLING_INLINE_LAMBDA {
      std::size_t hits = 0;
      simd::for_each_register(
          widest, keys.ready.size(), [&]<simd::instruction_set Isa>(Isa, std::size_t index) INKLING_INLINE_LAMBDA {
            const unsigned found = Isa::equal(mask_of(Isa::load(keys.ready.data() + index)) & ~bits, std::uint64_t{0});
            for (std::size_t lane = 0; lane < Isa::lanes; ++lane) {
              answers[index + lane] = static_cast<std::uint8_t>(found >> lane & 1);
            }
            hits += static_cast<std::size_t>(std::popcount(found));
          });
      return hits;
    });
  }

  [[nodiscard]] constexpr double false_positive_rate() const noexcept {
    const double share = std::popcount(word) / 64.0;
    return share * share * share * share;
  }
};

/// The word and a hasher side by side, as the shared range calls expect. It lives for one call.
template <class Key, hasher<Key> Hash>
class tiny_bloom_reader : public key_hashing<Key, Hash> {
 public:
  explicit constexpr tiny_bloom_reader(tiny_bloom_state state)
      : tiny_bloom_reader::key_hashing(Hash()), state_(state) {}

 protected:
  tiny_bloom_state state_;
};

}}}  // namespace inkling::v1::detail
