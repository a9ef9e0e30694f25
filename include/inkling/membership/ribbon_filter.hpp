#pragma once

#include <inkling/membership/detail/ribbon/ribbon_state.hpp>
#include <inkling/membership/detail/static_facade.hpp>
#include <inkling/membership/view.hpp>

namespace inkling { inline namespace v1 {

/// The smallest filter of a fixed set, at any rate: a bumped ribbon (BuRR), built once from all its keys.
/// Guarantee: it always builds; no false negative; false positives at no more than the rate asked for.
/// Cost: at a million keys, under 1% more than log2(1 / rate) bits a key where the rate is a power of two from 1/16
/// down, and under 3% more at any rate up to 0.05. A lookup reads two adjacent blocks. Building takes linear time.
/// Paper: Dillinger, Huebschle-Schneider, Sanders and Walzer, "Fast Succinct Retrieval and Approximate Membership
/// Using Ribbon", 2022.
///
///     const inkling::ribbon_filter<std::string> revoked(serials, {.false_positive_rate = 0.001});
///     if (revoked.may_contain(serial)) ...
template <class Key, hasher<Key> Hash = default_hasher>
class ribbon_filter : public detail::static_filter_facade<ribbon_filter<Key, Hash>, detail::ribbon_state, Key, Hash> {
 public:
  using ribbon_filter::filter_queries::filter_queries;
};

}}  // namespace inkling::v1
