#pragma once

#include <inkling/quantile/detail/ddsketch/ddsketch_state.hpp>
#include <inkling/quantile/detail/quantile_facade.hpp>
#include <vector>

namespace inkling { inline namespace v1 {

/// Quantiles with a relative error in the value: the choice for latencies and sizes.
/// Guarantee: `quantile` is within `relative_accuracy` of the true value, for any input and through any merges, unless
/// the caller sets `max_bins`. `rank` has no guarantee.
/// Cost: memory follows the bins that are occupied, of which a power of ten has 115 at 1%. Where they crowd, each takes
/// 10 to 20 bytes and an insert takes constant time; elsewhere, up to 36 bytes and amortised logarithmic time.
/// Paper: Masson, Rim and Lee, "DDSketch: A Fast and Fully-Mergeable Quantile Sketch with Relative-Error Guarantees",
/// 2019.
///
///     inkling::ddsketch<> latency({.relative_accuracy = 0.01});
///     latency.insert(12.5);
///     std::cout << latency.quantile(0.99);
template <sketch_number T = double>
class ddsketch : public detail::quantile_facade<ddsketch<T>, detail::ddsketch_state<T>> {
 public:
  using ddsketch::quantile_facade::quantile_facade;

  /// The values times their weights, added in double precision in the order they came. 0 when empty.
  [[nodiscard]] double sum() const noexcept { return this->state_.sum(); }

  /// The bins that hold anything, in rising order. Zeros have a bin of their own.
  [[nodiscard]] std::vector<ddsketch_bin> bins() const { return this->state_.reader().bins(); }
};

ddsketch(const ddsketch_options&) -> ddsketch<>;

}}  // namespace inkling::v1
