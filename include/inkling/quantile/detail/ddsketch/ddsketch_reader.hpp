#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/core/bounded.hpp>
#include <inkling/quantile/detail/ddsketch/ddsketch_numbers.hpp>
#include <inkling/quantile/detail/ddsketch/summed_bins.hpp>
#include <utility>
#include <vector>

namespace inkling { inline namespace v1 { namespace detail {

/// `count` values lie between `lower` and `upper`.
struct value_bin {
  double lower;
  double upper;
  std::uint64_t count;
};

/// Answers for a DDSketch. With `ordered_bins` it refers to the sketch, and lives for one call; with `summed_bins` it
/// owns its data.
template <sketch_number T, class Side>
  requires std::same_as<Side, ordered_bins> || std::same_as<Side, summed_bins>
class ddsketch_reader {
 public:
  using value_type = T;
  using quantile_type = bounded<double>;

  ddsketch_reader(const log_mapping& mapping, Side positive, Side negative, const ddsketch_totals<T>& totals,
                  ddsketch_origin origin) noexcept
      : mapping_(mapping),
        positive_(std::move(positive)),
        negative_(std::move(negative)),
        totals_(totals),
        origin_(origin),
        negatives_(negative_.counter_count() <= positive_.counter_count()
                       ? negative_.total()
                       : totals.count - totals.zeros - positive_.total()) {}

  /// True once its bins were moved away.
  [[nodiscard]] bool empty() const noexcept {
    return positive_.empty() && negative_.empty() && totals_.zeros != count();
  }
  [[nodiscard]] std::uint64_t count() const noexcept { return totals_.count; }
  [[nodiscard]] T lowest() const noexcept { return totals_.lowest; }
  [[nodiscard]] T highest() const noexcept { return totals_.highest; }

  [[nodiscard]] bounded<double> quantile(double q) const noexcept {
    const std::uint64_t position = position_of(q, count());
    const bounded<double> least = as_double(lowest());
    const bounded<double> greatest = as_double(highest());
    const bool extreme = position == 1 || position == count();
    const bounded<double>& end = position == 1 ? least : greatest;
    if (extreme && !origin_.estimated) {
      return end;
    }
    const bounded<double> bin = bin_at(position);
    const double value = extreme ? end.value : clamped(bin.value, least.value, greatest.value);
    return {value, clamped(bin.lower, origin_.estimated ? -DBL_MAX : least.lower, value),
            clamped(bin.upper, value, origin_.estimated ? DBL_MAX : greatest.upper)};
  }

  /// Counts the whole of the value's bin, unless that is the last, whose values are taken to be evenly spread.
  [[nodiscard]] double rank(T value) const noexcept {
    if (value < lowest() || value >= highest()) {
      return value < lowest() ? 0 : 1;
    }
    const std::uint64_t counted = count_through(static_cast<double>(value));
    if (counted != count()) {
      return inner_rank(share_of(counted, count()), count());
    }
    const value_bin last = last_bin();
    const T start = (std::max)(lowest(), nearest_number<T>(last.lower));
    const double part = value > start ? share_of_way(start, value, highest()) : 0;
    const double reached = last.count > 1 ? 1 + std::floor(part * static_cast<double>(last.count - 1)) : 0;
    return inner_rank(
        math::stored((static_cast<double>(count() - last.count) + reached) / static_cast<double>(count())), count());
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
    if (totals_.zeros != 0) {
      add({0, 0, totals_.zeros});
    }
    for (const indexed_count bin : positive_.list()) {
      add(positive_bin(bin));
    }
    return found;
  }

  // The bins as weighted runs: the negative ones, the zeros if there are any, and the positive ones.

  [[nodiscard]] std::size_t run_count() const noexcept { return first_positive_run() + positive_.counter_count(); }

  [[nodiscard]] std::uint64_t weight_through(std::size_t run) const noexcept {
    if (run < negative_.counter_count()) {
      return negatives_ - negative_.total_before(negative_.counter_count() - 1 - run);
    }
    return negatives_ + totals_.zeros + positive_.total_before(run + 1 - first_positive_run());
  }

  [[nodiscard]] double mean_of(std::size_t run) const noexcept {
    double middle = 0;
    if (run < negative_.counter_count()) {
      middle = -negative_.middle(negative_.counter_count() - 1 - run);
    } else if (run >= first_positive_run()) {
      middle = positive_.middle(run - first_positive_run());
    }
    return clamped(middle, static_cast<double>(lowest()), static_cast<double>(highest()));
  }

 private:
  [[nodiscard]] std::uint64_t positives() const noexcept { return count() - negatives_ - totals_.zeros; }
  [[nodiscard]] std::int32_t spread() const noexcept { return origin_.rebinned ? 1 : 0; }
  [[nodiscard]] std::size_t first_positive_run() const noexcept {
    return negative_.counter_count() + (totals_.zeros != 0 ? 1 : 0);
  }

  /// How many values lie in the bin of `value` or a lower one.
  [[nodiscard]] std::uint64_t count_through(double value) const noexcept {
    if (value == 0) {
      return negatives_ + totals_.zeros;
    }
    const std::int32_t index = mapping_.index_of(std::fabs(value));
    if (value < 0) {
      return negatives_ - negative_.total_through(index - 1, negatives_);
    }
    const bool collapsed = positive_.collapsed_through() != no_bin;
    return negatives_ + totals_.zeros +
           positive_.total_through(collapsed ? (std::max)(index, positive_.range().low) : index, positives());
  }

  /// The bin of the greatest value.
  [[nodiscard]] value_bin last_bin() const noexcept {
    if (!positive_.empty()) {
      const std::int32_t index = positive_.range().high;
      return positive_bin({index, positives() - positive_.total_through(index - 1, positives())});
    }
    const std::int32_t index = negative_.range().low;
    return totals_.zeros != 0 ? value_bin{0, 0, totals_.zeros}
                              : negative_bin({index, negative_.total_through(index, negatives_)});
  }

  [[nodiscard]] double inner_edge(const Side& side, std::int32_t index) const noexcept {
    return index <= side.collapsed_through() ? 0 : mapping_.edge(index - spread());
  }
  [[nodiscard]] double outer_edge(std::int32_t index) const noexcept { return mapping_.edge(index + 1 + spread()); }

  [[nodiscard]] value_bin positive_bin(indexed_count bin) const noexcept {
    return {inner_edge(positive_, bin.index), outer_edge(bin.index), bin.count};
  }
  [[nodiscard]] value_bin negative_bin(indexed_count bin) const noexcept {
    return {-outer_edge(bin.index), 0 - inner_edge(negative_, bin.index), bin.count};
  }

  /// The middle and the edges of the bin that holds the sorted values' `position`.
  [[nodiscard]] bounded<double> bin_at(std::uint64_t position) const noexcept {
    if (position <= negatives_) {
      const bounded<double> magnitude =
          magnitude_in(negative_, negative_.index_at(negatives_ - position + 1, negatives_));
      return {-magnitude.value, -magnitude.upper, 0 - magnitude.lower};
    }
    const std::uint64_t left = position - negatives_;
    return left <= totals_.zeros ? bounded<double>{}
                                 : magnitude_in(positive_, positive_.index_at(left - totals_.zeros, positives()));
  }

  [[nodiscard]] bounded<double> magnitude_in(const Side& side, std::int32_t index) const noexcept {
    constexpr double slack = 1e-12;  // covers the rounding of log and exp at the largest exponents
    bounded<double> bin = mapping_.bin(index);
    if (origin_.rebinned || index <= side.collapsed_through()) {
      bin = {bin.value, inner_edge(side, index), outer_edge(index)};
    }
    return {bin.value, bin.lower * (1 - slack), bin.upper * (1 + slack)};
  }

  log_mapping mapping_;
  Side positive_;
  Side negative_;
  ddsketch_totals<T> totals_;
  ddsketch_origin origin_;
  std::uint64_t negatives_;
};

}}}  // namespace inkling::v1::detail
