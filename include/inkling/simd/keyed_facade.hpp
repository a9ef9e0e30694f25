#pragma once

#include <cstdint>
#include <initializer_list>
#include <inkling/core/detail/facade.hpp>
#include <inkling/simd/hash_blocks.hpp>

namespace inkling { inline namespace v1 { namespace detail {

/// Adds the inserts to a structure whose state works on hashes alone, through `insert(hash)` and
/// `insert_block(ready, upcoming)`. A state with `skips_ignored_keys` never sees a key that the hasher ignores.
/// One that is faster hashing and inserting in one loop may add `insert_words(word_keys)`.
template <class Derived, structure_state State, class Key, hasher<Key> Hash>
class keyed_facade : public facade<Derived, State, key_hashing<Key, Hash>> {
  static constexpr bool skips_keys = ignoring_hasher<Hash, Key> && requires { State::skips_ignored_keys; };

 public:
  using facade<Derived, State, key_hashing<Key, Hash>>::facade;

  template <key_or_hashed<Key> Argument = Key>
  INKLING_INLINE auto insert(const Argument& key)
    requires requires(State& state) { state.insert(std::uint64_t{}); }
  {
    const std::uint64_t hash = this->hash_of(key).value;
    if constexpr (skips_keys) {
      if (hash == ignored_hash) {
        return decltype(this->state_.insert(hash))();
      }
    }
    return this->state_.insert(hash);
  }

  /// The same as `insert` on each key, but faster. If it throws, the keys before the offending one are inside.
  template <key_range<Key> Range = std::initializer_list<Key>>
  void insert_range(Range&& keys)
    requires requires(State& state) { state.insert_block(hash_block(), hash_block()); }
  {
    if constexpr (word_range<Range, Key, Hash> && requires(State& state) { state.insert_words(word_keys()); }) {
      this->state_.insert_words(word_keys::of(keys, this->hash_function()));
    } else {
      for_each_hash_block(*this, keys, [this](hash_block ready, hash_block upcoming) {
        if constexpr (skips_keys) {
          std::uint64_t kept[block_keys];
          std::size_t count = 0;
          for (const std::uint64_t hash : ready) {
            kept[count] = hash;
            count += hash != ignored_hash ? 1 : 0;
          }
          this->state_.insert_block(hash_block(kept, count), upcoming);
        } else {
          this->state_.insert_block(ready, upcoming);
        }
      });
    }
  }
};

}}}  // namespace inkling::v1::detail
