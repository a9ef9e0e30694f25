#pragma once

#include <cstdint>
#include <inkling/membership/detail/blocked_bloom/blocked_bloom_state.hpp>
#include <inkling/membership/detail/filter_queries.hpp>
#include <inkling/membership/view.hpp>

namespace inkling { inline namespace v1 {

/// The fastest filter that takes inserts: a key touches one 32-byte block. The layout is Parquet's split block.
/// Guarantee: no false negative; with `capacity` keys inside, false positives at no more than the rate asked for.
/// Cost: 10.6 bits a key at 1%, and one cache miss a call. `insert` returns true if the key was certainly new.
/// Paper: Putze, Sanders and Singler, "Cache-, Hash- and Space-Efficient Bloom Filters", 2007.
///
///     inkling::blocked_bloom_filter<std::string> seen({.capacity = 1'000'000, .false_positive_rate = 0.01});
///     if (seen.insert(url)) crawl(url);
template <class Key, hasher<Key> Hash = default_hasher>
class blocked_bloom_filter
    : public detail::filter_facade<blocked_bloom_filter<Key, Hash>, detail::blocked_bloom_state, Key, Hash> {
 public:
  using blocked_bloom_filter::filter_queries::filter_queries;

  /// About how many distinct keys are inside, from the share of bits that are set.
  [[nodiscard]] double estimated_size() const { return this->state_.probe().estimated_size(); }
};

}}  // namespace inkling::v1
