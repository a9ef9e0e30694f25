#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <inkling/core/detail/math.hpp>
#include <inkling/quantile/detail/tdigest/centroids.hpp>
#include <span>
#include <vector>

namespace inkling { inline namespace v1 { namespace detail {

/// A digest's distribution, as straight lines between knots. A centroid's mean lies at the middle of its weight; a
/// point is a step.
///
/// A line that is far steeper than the one on a centroid's other side crosses a gap in the data. Followed from the
/// centroid's middle, it would put half of its values in that gap, so it keeps to a gentler slope up to the centroid's
/// edge, and jumps there.
class centroid_curve {
 public:
  centroid_curve(std::vector<centroid> centroids, double least, double greatest, std::uint64_t count) noexcept
      : centroids_(std::move(centroids)), least_(least), greatest_(greatest), count_(count) {
    for (std::size_t index = 1; index < centroids_.size(); ++index) {
      centroids_[index].weight += centroids_[index - 1].weight;
    }
  }

  [[nodiscard]] double quantile(double q) const noexcept {
    if (q == 1 || q <= share_of(1, count_)) {
      return q == 1 ? greatest_ : least_;
    }
    const auto [left, right] = line_to([q](const knot& next) { return next.share >= q; });
    const double part = (q - left.share) / (right.share - left.share);
    return clamped(math::lerp(left.value, right.value, part), left.value, right.value);
  }

  [[nodiscard]] double rank(double value) const noexcept {
    if (value < least_ || value >= greatest_) {
      return value < least_ ? 0 : 1;
    }
    const auto [left, right] = line_to([value](const knot& next) { return next.value > value; });
    const double shrink = is_finite(right.value - left.value) ? 1 : 0.5;
    const double part = (value * shrink - left.value * shrink) / (right.value * shrink - left.value * shrink);
    return clamped(left.share + part * (right.share - left.share), left.share, right.share);
  }

 private:
  static constexpr double steepest_bend = 4;  // as a ratio of slopes; smooth data stays below it
  // A lighter centroid's slopes are mostly noise, and little rank is at stake in it.
  static constexpr double least_half_share = 0.001;

  struct knot {
    double share;
    double value;
  };

  /// The share of the count in the first `count` centroids.
  [[nodiscard]] double share_in(std::size_t count) const noexcept {
    return count == 0 ? 0 : share_of(centroids_[count - 1].weight, count_);
  }

  /// Edge i has i centroids before it. This is the nearest knot on its left.
  [[nodiscard]] knot left_of(std::size_t edge) const noexcept {
    if (edge == 0) {
      return {0, least_};
    }
    const centroid& owner = centroids_[edge - 1];
    return {owner.is_point ? share_in(edge) : (share_in(edge - 1) + share_in(edge)) / 2, owner.mean};
  }

  [[nodiscard]] knot right_of(std::size_t edge) const noexcept {
    if (edge == centroids_.size()) {
      return {1, greatest_};
    }
    const centroid& owner = centroids_[edge];
    return {owner.is_point ? share_in(edge) : (share_in(edge) + share_in(edge + 1)) / 2, owner.mean};
  }

  /// Where the line from `outer` through `middle` gets to at `share`, if it bends as much as it may at `middle`.
  static double reach(const knot& outer, const knot& middle, double share) noexcept {
    const double part = (share - middle.share) / (middle.share - outer.share);
    return middle.value + steepest_bend * part * (middle.value - outer.value);
  }

  /// The curve's corners from the knot on the left of an edge to the one on its right.
  [[nodiscard]] std::array<knot, 4> corners_around(std::size_t edge) const noexcept {
    const knot left = left_of(edge);
    const knot right = right_of(edge);
    const double share = share_in(edge);
    if (left.share == right.share) {
      return {left, left, right, right};
    }
    const double part = (share - left.share) / (right.share - left.share);
    const double straight = clamped(math::lerp(left.value, right.value, part), left.value, right.value);
    double low = straight;
    double high = straight;
    if (share - left.share > least_half_share) {
      low = (std::min)(low, reach(left_of(edge - 1), left, share));
    }
    if (right.share - share > least_half_share) {
      high = (std::max)(high, reach(right_of(edge + 1), right, share));
    }
    return {left, knot{share, low}, knot{share, high}, right};
  }

  /// The line that ends at the first corner that `is_past`, which the curve's end is and its start is not.
  template <std::predicate<const knot&> Test>
  [[nodiscard]] std::array<knot, 2> line_to(Test is_past) const noexcept {
    const auto found = std::partition_point(centroids_.begin(), centroids_.end(), [&](const centroid& next) {
      return !is_past(right_of(static_cast<std::size_t>(&next - centroids_.data())));
    });
    const auto edge = static_cast<std::size_t>(found - centroids_.begin());
    const std::array<knot, 4> corners = corners_around(edge);
    if (is_past(corners[0])) {  // on the step of a point
      return {right_of(edge - 1), corners[0]};
    }
    const auto right = std::find_if(corners.begin() + 1, corners.end() - 1, is_past);
    return {right[-1], right[0]};
  }

  std::vector<centroid> centroids_;  // each with the weight of all up to it
  double least_;
  double greatest_;
  std::uint64_t count_;
};

}}}  // namespace inkling::v1::detail
