#pragma once

#include <cstdint>
#include <inkling/membership/detail/cuckoo/cuckoo_state.hpp>
#include <inkling/membership/detail/filter_queries.hpp>
#include <inkling/membership/view.hpp>

namespace inkling { inline namespace v1 {

/// A filter of fixed size that can erase. It is a multiset: a key inserted twice is erased twice.
/// Guarantee: no false negative; room for `capacity` distinct keys, and with that many inside, false positives at no
/// more than the rate asked for. When it is full, `insert` and `merge` throw capacity_error and change nothing.
/// Cost: 10.6 bits a key at 1%; a lookup or an erase reads two buckets of four fingerprints.
/// Paper: Fan, Andersen, Kaminsky and Mitzenmacher, "Cuckoo Filter: Practically Better Than Bloom", 2014.
///
///     inkling::cuckoo_filter<std::string> cached({.capacity = 1'000'000, .false_positive_rate = 0.01});
///     cached.insert(path);
///     if (evicted) cached.erase(path);
template <class Key, hasher<Key> Hash = default_hasher>
class cuckoo_filter : public detail::filter_facade<cuckoo_filter<Key, Hash>, detail::cuckoo_state, Key, Hash> {
 public:
  using cuckoo_filter::filter_queries::filter_queries;

  /// As `insert`, but a key that finds no room gives false. A key's ninth copy never finds any.
  template <key_or_hashed<Key> Argument = Key>
  [[nodiscard]] INKLING_INLINE bool try_insert(const Argument& key) {
    return this->state_.try_insert(this->hash_of(key).value);
  }

  /// Removes one copy of the key, and returns whether it found one.
  /// Erase only what was inserted: a false positive would take another key's fingerprint, and lose that key.
  template <key_or_hashed<Key> Argument = Key>
  bool erase(const Argument& key) {
    return detail::fits<Key>(key) && this->state_.erase(this->hash_of(key).value);
  }
};

}}  // namespace inkling::v1
