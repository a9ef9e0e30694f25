#pragma once

#include <inkling/membership/detail/counting_bloom/counting_bloom_state.hpp>
#include <inkling/membership/detail/filter_queries.hpp>
#include <inkling/membership/view.hpp>

namespace inkling { inline namespace v1 {

/// A Bloom filter that can erase, and that never refuses an insert. It is a multiset: a key inserted twice is erased
/// twice. `cuckoo_filter` erases in under a third of the space.
/// Guarantee: no false negative, so long as only inserted keys are erased; with `capacity` keys inside, false positives
/// at no more than the rate asked for. A counter that reaches 15 stays there, so a key that often repeats may linger.
/// Cost: four times `bloom_filter`'s space, 38.4 bits a key at 1%.
/// Paper: Fan, Cao, Almeida and Broder, "Summary Cache", 2000.
///
///     inkling::counting_bloom_filter<std::string> cached({.capacity = 100'000});
///     cached.insert(path);
///     cached.erase(path);
template <class Key, hasher<Key> Hash = default_hasher>
class counting_bloom_filter
    : public detail::filter_facade<counting_bloom_filter<Key, Hash>, detail::counting_bloom_state, Key, Hash> {
 public:
  using counting_bloom_filter::filter_queries::filter_queries;

  /// Takes out one copy, and returns whether the key was found. Erasing a key that was never inserted can lose another.
  template <key_or_hashed<Key> Argument = Key>
  bool erase(const Argument& key) {
    return detail::fits<Key>(key) && this->state_.erase(this->hash_of(key).value);
  }
};

}}  // namespace inkling::v1
