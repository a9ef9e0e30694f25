#pragma once

#include <inkling/membership/detail/bloom/bloom_state.hpp>
#include <inkling/membership/detail/filter_queries.hpp>
#include <inkling/membership/view.hpp>

namespace inkling { inline namespace v1 {

/// The classic Bloom filter: smaller than the blocked one, most of all at low rates, and slower.
/// Guarantee: no false negative; with `capacity` keys inside, false positives at no more than the rate asked for.
/// Cost: 1.44 log2(1 / rate) bits a key, 9.6 at 1%; a call touches log2(1 / rate) of them, anywhere in the table.
/// `insert` returns true if the key was certainly new.
/// Paper: Bloom, "Space/Time Trade-offs in Hash Coding with Allowable Errors", 1970.
///
///     inkling::bloom_filter<std::string> seen({.capacity = 1'000'000, .false_positive_rate = 1e-6});
///     if (seen.insert(url)) crawl(url);
template <class Key, hasher<Key> Hash = default_hasher>
class bloom_filter : public detail::filter_facade<bloom_filter<Key, Hash>, detail::bloom_state, Key, Hash> {
 public:
  using bloom_filter::filter_queries::filter_queries;

  /// About how many distinct keys are inside, from the share of bits that are set.
  [[nodiscard]] double estimated_size() const { return this->state_.probe().estimated_size(); }
};

}}  // namespace inkling::v1
