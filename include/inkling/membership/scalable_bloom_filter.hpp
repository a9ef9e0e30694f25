#pragma once

#include <cstddef>
#include <inkling/membership/detail/filter_queries.hpp>
#include <inkling/membership/detail/scalable_bloom/scalable_bloom_state.hpp>

namespace inkling { inline namespace v1 {

/// A Bloom filter for when the number of keys is not known: once full, it adds a stage for twice as many.
/// Guarantee: no false negative; at any size, false positives at no more than the rate asked for. A merge loses no key,
/// and the two filters' rates add: one that would pass twice the target's rate is a capacity_error. To merge n parts,
/// give each an n-th of the target's rate.
/// Cost: 13 bits a key in the first stage at 1%, and more in later ones; a lookup asks every stage.
/// `insert` returns true if the key was certainly new. A key that is reported already takes no room.
/// Paper: Almeida, Baquero, Preguica and Hutchison, "Scalable Bloom Filters", 2007.
///
///     inkling::scalable_bloom_filter<std::string> seen({.initial_capacity = 10'000});
///     if (seen.insert(url)) crawl(url);
template <class Key, hasher<Key> Hash = default_hasher>
class scalable_bloom_filter
    : public detail::filter_facade<scalable_bloom_filter<Key, Hash>, detail::scalable_bloom_state, Key, Hash> {
 public:
  using scalable_bloom_filter::filter_queries::filter_queries;

  /// About how many distinct keys are inside. A key that two unrelated filters held may count twice in their merge.
  [[nodiscard]] double estimated_size() const { return this->state_.estimated_size(); }

  /// How many classic filters a lookup asks.
  [[nodiscard]] std::uint64_t stage_count() const noexcept { return this->state_.stage_count(); }
};

}}  // namespace inkling::v1
