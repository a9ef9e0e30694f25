#pragma once

#include <cstdint>
#include <inkling/core/list.hpp>
#include <inkling/core/math.hpp>
#include <inkling/quantile/detail/numbers.hpp>
#include <inkling/quantile/detail/sort.hpp>

namespace inkling::inline v1::detail {

/// Neighbouring values, as their mean and number.
struct centroid {
  double mean = 0;
  std::uint64_t weight = 0;
  bool is_point = true;  ///< All of them equal the mean, so nothing is to be interpolated across them.

  friend bool operator==(const centroid&, const centroid&) = default;
};

/// The k2 scale: a centroid spans at most a fixed step of log(q / (1 - q)). The step is that of DataSketches, so that
/// `compression` means the same there.
class k2_scale {
 public:
  k2_scale(std::uint64_t compression, std::uint64_t count) noexcept : count_(count) {
    const auto width = static_cast<double>(2 * compression);
    const auto total = static_cast<double>(count);
    step_ = (4 * math::log(total > width ? total / width : 1) + 24) / width;
    growth_ = math::exp(step_);
  }

  /// The most that a centroid may weigh with `before` on its left. The first and the last value stay alone.
  [[nodiscard]] std::uint64_t weight_limit(std::uint64_t before) const noexcept {
    const auto left = static_cast<double>(before);
    const auto right = static_cast<double>(count_ - before);
    const double limit = left * (growth_ - 1) * right / (right + left * growth_);
    return limit < right - 1 ? static_cast<std::uint64_t>(limit) : count_ - before - 1;
  }

  /// Two neighbours span more than a step between them, and the whole scale is 2 log(count) long.
  [[nodiscard]] std::size_t most_centroids() const noexcept {
    return static_cast<std::size_t>(4 * math::log(static_cast<double>(count_)) / step_) + 8;
  }

 private:
  std::uint64_t count_;
  double step_;
  double growth_;
};

inline void sort_centroids(list<centroid>& centroids) noexcept {
  sort_values(centroids.data(), centroids.size(),
              [](const centroid& left, const centroid& right) { return left.mean < right.mean; });
}

/// Reads sorted centroids and sorted single values as one sequence. Equal ones come out as one centroid, however heavy:
/// that loses nothing, and keeps a frequent value a point.
class centroid_source {
 public:
  centroid_source(const list<centroid>& centroids, const list<double>& values) noexcept
      : centroid_(centroids.begin()),
        centroids_end_(centroids.end()),
        value_(values.begin()),
        values_end_(values.end()) {}

  /// Its weight is 0 once all are taken.
  INKLING_INLINE centroid take() noexcept {
    centroid next;
    if (value_ != values_end_ && (centroid_ == centroids_end_ || *value_ < centroid_->mean)) {
      next = {*value_++, 1};
    } else if (centroid_ != centroids_end_) {
      next = *centroid_++;
      for (; centroid_ != centroids_end_ && centroid_->mean == next.mean && centroid_->is_point == next.is_point;
           ++centroid_) {
        next.weight += centroid_->weight;
      }
    }
    for (; next.is_point && value_ != values_end_ && *value_ == next.mean; ++value_) {
      ++next.weight;
    }
    return next;
  }

 private:
  const centroid* centroid_;
  const centroid* centroids_end_;
  const double* value_;
  const double* values_end_;
};

/// Joins neighbours into as few centroids as the scale allows, and gives each to `emit`. `largest` bounds their
/// magnitudes.
template <std::invocable<const centroid&> Emit>
void cluster(centroid_source source, const k2_scale& scale, double largest, Emit emit) {
  const double shrink = largest > 0x1p950 ? 0x1p-70 : 1;  // so that no weighted sum overflows
  std::uint64_t before = 0;
  for (centroid next = source.take(); next.weight != 0;) {
    centroid joined = next;
    const std::uint64_t limit = scale.weight_limit(before);
    const double origin = joined.mean * shrink;
    double last = joined.mean;
    double excess = 0;  // over the first mean, which keeps the digits of large, close values
    for (next = source.take(); next.weight != 0 && joined.weight + next.weight <= limit; next = source.take()) {
      last = next.mean;
      excess += (last * shrink - origin) * static_cast<double>(next.weight);
      joined.weight += next.weight;
      joined.is_point = false;
    }
    if (last != joined.mean) {
      joined.mean = clamped((origin + excess / static_cast<double>(joined.weight)) / shrink, joined.mean, last);
    }
    before += joined.weight;
    emit(joined);
  }
}

/// A digest's distribution, as straight lines between knots. A centroid's mean lies at the middle of its weight; a
/// point is a step.
class centroid_curve {
 public:
  centroid_curve(const list<centroid>& centroids, double least, double greatest, std::uint64_t count)
      : knots_(2 * std::uint64_t{centroids.size()} + 2, uninitialized, centroids.resource()), count_(count) {
    knots_[0] = {0, least};
    std::uint64_t before = 0;
    for (const centroid& next : centroids) {
      const double from = share_of(before, count);
      before += next.weight;
      const double to = share_of(before, count);
      if (next.is_point) {
        knots_[last_++] = {from, next.mean};
      }
      knots_[last_++] = {next.is_point ? to : (from + to) / 2, next.mean};
    }
    knots_[last_] = {1, greatest};
  }

  [[nodiscard]] double quantile(double q) const noexcept {
    if (q == 1 || q <= share_of(1, count_)) {
      return q == 1 ? knots_[last_].value : knots_[0].value;
    }
    const knot* right = first_where([q](const knot& next) { return next.share >= q; });
    const knot* left = right - 1;
    const double part = (q - left->share) / (right->share - left->share);
    return clamped(math::lerp(left->value, right->value, part), left->value, right->value);
  }

  [[nodiscard]] double rank(double value) const noexcept {
    if (value < knots_[0].value || value >= knots_[last_].value) {
      return value < knots_[0].value ? 0 : 1;
    }
    const knot* right = first_where([value](const knot& next) { return next.value > value; });
    const knot* left = right - 1;
    const double shrink = is_finite(right->value - left->value) ? 1 : 0.5;
    const double part = (value * shrink - left->value * shrink) / (right->value * shrink - left->value * shrink);
    return clamped(left->share + part * (right->share - left->share), left->share, right->share);
  }

 private:
  struct knot {
    double share;
    double value;
  };

  /// Never the first knot, and the last if no other will do.
  template <std::predicate<const knot&> Test>
  [[nodiscard]] const knot* first_where(Test is_past) const noexcept {
    std::size_t first = 1;
    for (std::size_t last = last_; first < last;) {
      const std::size_t middle = first + (last - first) / 2;
      if (is_past(knots_[middle])) {
        last = middle;
      } else {
        first = middle + 1;
      }
    }
    return &knots_[first];
  }

  table<knot> knots_;
  std::size_t last_ = 1;
  std::uint64_t count_;
};

}  // namespace inkling::inline v1::detail
