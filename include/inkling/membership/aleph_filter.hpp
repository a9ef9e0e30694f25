#pragma once

#include <cstdint>
#include <inkling/membership/detail/aleph/aleph_state.hpp>
#include <inkling/membership/detail/filter_queries.hpp>

namespace inkling { inline namespace v1 {

/// A filter that grows and erases, and whose lookups stay as cheap however often it has doubled.
/// It is a multiset: a key inserted twice is erased twice.
/// Guarantee: no false negative; at any size, false positives at no more than the rate asked for. After a merge the
/// rates of the two sides add: one that would pass twice the target's rate is a capacity_error. To merge n parts, give
/// each an n-th of the target's rate.
/// Cost: at 1%, 20 bits a key just before a doubling and 38 just after. A lookup reads one block of 120 bytes; the
/// insert that doubles the table rewrites all of it.
/// Paper: Dayan, Bercea and Pagh, "Aleph Filter: To Infinity in Constant Time", 2024.
///
///     inkling::aleph_filter<std::string> stored({.initial_capacity = 1'000, .false_positive_rate = 0.01});
///     stored.insert(name);
///     if (stored.may_contain(name)) read_from_disk(name);
template <class Key, hasher<Key> Hash = default_hasher>
class aleph_filter : public detail::filter_facade<aleph_filter<Key, Hash>, detail::aleph_state, Key, Hash> {
 public:
  using aleph_filter::filter_queries::filter_queries;

  /// Removes one copy of the key, and returns whether it found one.
  /// Erase only what was inserted: a false positive would take another key's entry, and lose that key.
  template <key_or_hashed<Key> Argument = Key>
  bool erase(const Argument& key) {
    return detail::fits<Key>(key) && this->state_.erase(this->hash_of(key).value);
  }
};

}}  // namespace inkling::v1
