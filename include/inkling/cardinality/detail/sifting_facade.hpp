#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <inkling/simd/keyed_facade.hpp>
#include <inkling/simd/sift.hpp>
#include <inkling/simd/text_fetcher.hpp>
#include <span>

namespace inkling { inline namespace v1 { namespace detail {

/// The range call of the distinct counts. Once one has seen many keys, no hash above its state's `ceiling()` can change
/// it, so those are dropped where they are made. The rest go to `insert_each(hashes)`, which may write over them.
template <class Derived, structure_state State, class Key, hasher<Key> Hash>
class sifting_facade : public keyed_facade<Derived, State, Key, Hash> {
 public:
  using keyed_facade<Derived, State, Key, Hash>::keyed_facade;

  /// The same as `insert` on each key, but faster. If it throws, the keys before the offending one are inside.
  template <key_range<Key> Range = std::initializer_list<Key>>
  void insert_range(Range&& keys) {
    if constexpr (word_range<Range, Key, Hash>) {
      insert_words(word_keys::of(keys, this->hash_function()));
    } else {
      insert_gathered(keys);
    }
  }

 private:
  static constexpr std::size_t part_keys = 1024;

  void insert_words(word_keys keys) {
    alignas(64) std::uint64_t kept[part_keys];
    while (keys.count != 0) {
      this->state_.insert_each(std::span(kept, simd::sift(keys, part_keys, this->state_.ceiling(), kept)));
    }
  }

  /// Numbers are gathered as words, for the vector kernel. Other keys are hashed and sifted one by one, with no branch.
  /// Flattened, since GCC at -O2 would make a call for each string's hash.
  template <key_range<Key> Range>
  INKLING_FLATTEN void insert_gathered(Range& keys) {
    using element = std::ranges::range_value_t<Range>;
    constexpr bool are_words = std::same_as<Hash, default_hasher> && word_key<Key> && !std::same_as<element, hashed>;
    alignas(64) std::uint64_t part[part_keys];
    const auto end = std::ranges::end(keys);
    for (auto next = std::ranges::begin(keys); next != end;) {
      const simd::text_fetcher fetch(next, end, part_keys);
      std::size_t count = 0;
      const auto gather = [&, ceiling = this->state_.ceiling()]() INKLING_INLINE_LAMBDA {
        for (std::size_t left = part_keys; left != 0 && next != end; --left, ++next) {
          if constexpr (are_words) {
            part[count] = canonical_word(as_key<Key, element>(*next));
            ++count;
          } else {
            fetch(next);
            const std::uint64_t hash = this->template hash_of<element>(*next).value;
            part[count] = hash;
            count += std::size_t{hash <= ceiling && !(ignoring_hasher<Hash, Key> && hash == ignored_hash)};
          }
        }
      };
      const auto finish = [&]() INKLING_INLINE_LAMBDA { insert_part<are_words>({part, count}); };
      on_failure(gather, finish);
      finish();
    }
  }

  template <bool AreWords>
  INKLING_NOINLINE void insert_part(std::span<std::uint64_t> part) {
    if constexpr (AreWords) {
      insert_words(word_keys::of(part, this->hash_function()));
    } else {
      this->state_.insert_each(part);
    }
  }
};

}}}  // namespace inkling::v1::detail
