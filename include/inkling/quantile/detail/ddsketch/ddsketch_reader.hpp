#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <inkling/core/bounded.hpp>
#include <inkling/quantile/detail/ddsketch/bin_store.hpp>
#include <inkling/quantile/detail/numbers.hpp>
#include <vector>

namespace inkling { inline namespace v1 { namespace detail {

/// `count` values lie between `lower` and `upper`.
struct value_bin {
  double lower;
  double upper;
  std::uint64_t count;
};

/// What a DDSketch knows beside its bins.
struct ddsketch_summary {
  std::uint64_t count;
  std::uint64_t zeros;
  bounded<double> least;     ///< Its bounds differ only for an integer that no double equals.
  bounded<double> greatest;  ///< Likewise.
  bool estimated;            ///< The extremes are estimates, so the bounds rest on the bins alone.
  bool rebinned;             ///< A value may be one bin off.
};

/// Answers for a DDSketch of any value type. It refers to the sketch, and lives for one call.
class ddsketch_reader {
 public:
  ddsketch_reader(const bin_store& store, bin_rules rules, const ddsketch_summary& summary) noexcept
      : mapping_(rules.mapping),
        positive_(store.side(bin_sign::positive), rules.max_bins),
        negative_(store.side(bin_sign::negative), rules.max_bins),
        summary_(summary),
        negatives_(negative_.total()),
        spread_(summary.rebinned ? 1 : 0) {}

  [[nodiscard]] bounded<double> quantile(double q) const {
    const std::uint64_t position = position_of(q, summary_.count);
    const bool extreme = position == 1 || position == summary_.count;
    const bounded<double>& end = position == 1 ? summary_.least : summary_.greatest;
    if (extreme && !summary_.estimated) {
      return end;
    }
    const bounded<double> bin = bin_at(position);
    const double value = extreme ? end.value : clamped(bin.value, summary_.least.value, summary_.greatest.value);
    return {value, clamped(bin.lower, summary_.estimated ? -DBL_MAX : summary_.least.lower, value),
            clamped(bin.upper, value, summary_.estimated ? DBL_MAX : summary_.greatest.upper)};
  }

  /// How many values lie in the bin of `value` or a lower one.
  [[nodiscard]] std::uint64_t count_through(double value) const noexcept {
    if (value == 0) {
      return negatives_ + summary_.zeros;
    }
    const std::int32_t index = mapping_.index_of(std::fabs(value));
    if (value < 0) {
      return negatives_ - negative_.total(index - 1);
    }
    const bool collapsed = positive_.collapsed_through() != no_bin;
    return negatives_ + summary_.zeros + positive_.total(collapsed ? (std::max)(index, positive_.range().low) : index);
  }

  /// The bin of the greatest value.
  [[nodiscard]] value_bin last_bin() const noexcept {
    if (!positive_.empty()) {
      const std::int32_t index = positive_.range().high;
      return positive_bin({index, summary_.count - negatives_ - summary_.zeros - positive_.total(index - 1)});
    }
    const std::int32_t index = negative_.range().low;
    return summary_.zeros != 0 ? value_bin{0, 0, summary_.zeros} : negative_bin({index, negative_.total(index)});
  }

  /// `Bin` has the members of a `value_bin`.
  template <std::regular Bin>
  [[nodiscard]] std::vector<Bin> bins() const {
    std::vector<Bin> found;
    const auto add = [&found](value_bin bin) { found.push_back({bin.lower, bin.upper, bin.count}); };
    for (const indexed_count bin : negative_.list()) {
      add(negative_bin(bin));
    }
    std::reverse(found.begin(), found.end());
    if (summary_.zeros != 0) {
      add({0, 0, summary_.zeros});
    }
    for (const indexed_count bin : positive_.list()) {
      add(positive_bin(bin));
    }
    return found;
  }

 private:
  [[nodiscard]] double inner_edge(const ordered_bins& side, std::int32_t index) const noexcept {
    return index <= side.collapsed_through() ? 0 : mapping_.edge(index - spread_);
  }
  [[nodiscard]] double outer_edge(std::int32_t index) const noexcept { return mapping_.edge(index + 1 + spread_); }

  [[nodiscard]] value_bin positive_bin(indexed_count bin) const noexcept {
    return {inner_edge(positive_, bin.index), outer_edge(bin.index), bin.count};
  }
  [[nodiscard]] value_bin negative_bin(indexed_count bin) const noexcept {
    return {-outer_edge(bin.index), 0 - inner_edge(negative_, bin.index), bin.count};
  }

  /// The middle and the edges of the bin that holds the sorted values' `position`.
  [[nodiscard]] bounded<double> bin_at(std::uint64_t position) const {
    if (position <= negatives_) {
      const bounded<double> magnitude = magnitude_at(negative_, negatives_ - position + 1);
      return {-magnitude.value, -magnitude.upper, 0 - magnitude.lower};
    }
    const std::uint64_t left = position - negatives_;
    return left <= summary_.zeros ? bounded<double>{} : magnitude_at(positive_, left - summary_.zeros);
  }

  [[nodiscard]] bounded<double> magnitude_at(const ordered_bins& side, std::uint64_t position) const {
    constexpr double slack = 1e-12;  // covers the rounding of log and exp at the largest exponents
    const std::int32_t index = side.index_at(position);
    return {mapping_.middle(index), inner_edge(side, index) * (1 - slack), outer_edge(index) * (1 + slack)};
  }

  const log_mapping& mapping_;
  ordered_bins positive_;
  ordered_bins negative_;
  ddsketch_summary summary_;
  std::uint64_t negatives_;
  std::int32_t spread_;
};

}}}  // namespace inkling::v1::detail
