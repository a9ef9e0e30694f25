#pragma once

#include <cfloat>
#include <cstdint>
#include <inkling/core/bounded.hpp>
#include <inkling/core/math.hpp>
#include <inkling/quantile/detail/bin_store.hpp>
#include <inkling/quantile/detail/numbers.hpp>
#include <vector>

namespace inkling::inline v1 {

/// `count` values lie between `lower` and `upper`.
struct ddsketch_bin {
  double lower = 0;
  double upper = 0;
  std::uint64_t count = 0;

  friend bool operator==(const ddsketch_bin&, const ddsketch_bin&) = default;
};

namespace detail {

/// Answers for a DDSketch of any value type. It refers to the sketch, and lives for one call.
class ddsketch_reader {
 public:
  /// With `estimated` extremes, the bounds rest on the bins alone. A `rebinned` value may be one bin off.
  ddsketch_reader(const log_mapping& mapping, const bin_store& positive, const bin_store& negative, std::uint64_t zeros,
                  std::uint64_t count, double least, double greatest, bool estimated, bool rebinned) noexcept
      : mapping_(mapping),
        positive_(positive),
        negative_(negative),
        zeros_(zeros),
        count_(count),
        least_(least),
        greatest_(greatest),
        estimated_(estimated),
        spread_(rebinned ? 1 : 0) {}

  [[nodiscard]] bounded<double> quantile(double q) const noexcept {
    const std::uint64_t position = position_of(q, count_);
    bounded<double> answer = bin_at(position);
    answer.value = position == 1 ? least_ : position == count_ ? greatest_ : clamped(answer.value, least_, greatest_);
    if (estimated_) {
      return {answer.value, clamped(answer.lower, -DBL_MAX, answer.value),
              clamped(answer.upper, answer.value, DBL_MAX)};
    }
    if (position == 1 || position == count_) {
      return {answer.value, answer.value, answer.value};
    }
    return {answer.value, clamped(answer.lower, least_, answer.value), clamped(answer.upper, answer.value, greatest_)};
  }

  /// Counts the whole of the value's bin.
  [[nodiscard]] double rank(double value) const noexcept {
    const bin_store& store = value < 0 ? negative_ : positive_;
    std::int32_t index = value == 0 ? INT32_MIN : mapping_.index_of(math::fabs(value));
    if (value < 0) {
      return share_of(store.total(index, INT32_MAX), count_);
    }
    index = value > 0 && store.collapsed() && index < store.low() ? store.low() : index;
    return share_of(negative_.total(INT32_MIN, INT32_MAX) + zeros_ + store.total(INT32_MIN, index), count_);
  }

  [[nodiscard]] std::vector<ddsketch_bin> bins() const {
    std::vector<ddsketch_bin> found;
    for (std::int32_t index = negative_.high(); index >= negative_.low(); --index) {
      if (negative_.count_at(index) != 0) {
        found.push_back({-outer_edge(index), 0 - inner_edge(negative_, index), negative_.count_at(index)});
      }
    }
    if (zeros_ != 0) {
      found.push_back({0, 0, zeros_});
    }
    for (std::int32_t index = positive_.low(); index <= positive_.high(); ++index) {
      if (positive_.count_at(index) != 0) {
        found.push_back({inner_edge(positive_, index), outer_edge(index), positive_.count_at(index)});
      }
    }
    return found;
  }

 private:
  [[nodiscard]] double inner_edge(const bin_store& store, std::int32_t index) const noexcept {
    return store.collapsed() && index == store.low() ? 0 : mapping_.edge(index - spread_);
  }
  [[nodiscard]] double outer_edge(std::int32_t index) const noexcept { return mapping_.edge(index + 1 + spread_); }

  /// The middle and the edges of the bin that holds the sorted values' `position`.
  [[nodiscard]] bounded<double> bin_at(std::uint64_t position) const noexcept {
    std::uint64_t left = position;
    for (std::int32_t index = negative_.high(); index >= negative_.low(); --index) {
      if (left <= negative_.count_at(index)) {
        const bounded<double> magnitude = magnitudes(negative_, index);
        return {-magnitude.value, -magnitude.upper, 0 - magnitude.lower};
      }
      left -= negative_.count_at(index);
    }
    if (left <= zeros_ || positive_.empty()) {
      return {};
    }
    left -= zeros_;
    std::int32_t index = positive_.low();
    for (; index < positive_.high() && left > positive_.count_at(index); ++index) {
      left -= positive_.count_at(index);
    }
    return magnitudes(positive_, index);
  }

  [[nodiscard]] bounded<double> magnitudes(const bin_store& store, std::int32_t index) const noexcept {
    constexpr double slack = 1e-12;  // covers the rounding of log and exp at the largest exponents
    return {mapping_.middle(index), inner_edge(store, index) * (1 - slack), outer_edge(index) * (1 + slack)};
  }

  const log_mapping& mapping_;
  const bin_store& positive_;
  const bin_store& negative_;
  std::uint64_t zeros_;
  std::uint64_t count_;
  double least_;
  double greatest_;
  bool estimated_;
  std::int32_t spread_;
};

}  // namespace detail
}  // namespace inkling::inline v1
