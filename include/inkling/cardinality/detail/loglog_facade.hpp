#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <inkling/cardinality/detail/loglog_state.hpp>
#include <inkling/simd/keyed_facade.hpp>
#include <span>

namespace inkling::inline v1::detail {

/// The calls that HyperLogLog and ExaLogLog share.
template <class Derived, register_layout Layout, class Key, hasher<Key> Hash>
class loglog_facade : public keyed_facade<Derived, loglog_state<Layout>, Key, Hash> {
  using base = keyed_facade<Derived, loglog_state<Layout>, Key, Hash>;

 public:
  using base::base;

  /// The same as `insert` on each key, but faster. If it throws, the keys before the offending one are inside.
  template <key_range<Key> Range = std::initializer_list<Key>>
  void insert_range(Range&& keys) {
    if constexpr (word_range<Range, Key, Hash>) {
      insert_words(
          std::span<const std::ranges::range_value_t<Range>>(std::ranges::data(keys), std::ranges::size(keys)));
    } else {
      base::insert_range(keys);
    }
  }

 private:
  /// Once most hashes are dropped, it pays to drop them where they are made.
  template <integer_key Word>
  void insert_words(std::span<const Word> words) {
    constexpr std::size_t words_between_ceilings = 16'384;
    const auto hash_of = [mask = seed_mask(this->hash_function().seed)]<word_lanes Words>(const Words& lanes)
                             INKLING_INLINE_LAMBDA { return mix_lanes<Words>(lanes ^ mask); };
    while (!words.empty()) {
      const std::span<const Word> part =
          words.first(words.size() < words_between_ceilings ? words.size() : words_between_ceilings);
      const std::size_t sifted = this->state_.sift(part.data(), part.size(), hash_of);
      base::insert_range(part.subspan(sifted));
      words = words.subspan(part.size());
    }
  }
};

}  // namespace inkling::inline v1::detail
