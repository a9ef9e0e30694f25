#pragma once

#include <inkling/quantile/detail/quantile_facade.hpp>
#include <inkling/quantile/detail/tdigest/tdigest_state.hpp>

namespace inkling { inline namespace v1 {

/// Quantiles that are sharpest at the tails, from centroids that shrink toward both ends.
/// Guarantee: none is proven, so answers are plain numbers. In every audited shape and order, the rank is off by at
/// most 1% at each percentile and 0.02% at p99.9. `count`, `min` and `max` are exact, and quantiles never fall.
/// Cost: about 12 KiB at the default. An insert takes amortised logarithmic time in the compression.
/// Paper: Dunning and Ertl, "Computing Extremely Accurate Quantiles Using t-Digests", 2019.
///
///     inkling::tdigest<> latency({.compression = 100});
///     latency.insert(12.5);
///     double tail = latency.quantile(0.999);
template <sketch_number T = double>
class tdigest : public detail::quantile_facade<tdigest<T>, detail::tdigest_state<T>> {
 public:
  using tdigest::quantile_facade::quantile_facade;
};

tdigest(const tdigest_options&) -> tdigest<>;

}}  // namespace inkling::v1
