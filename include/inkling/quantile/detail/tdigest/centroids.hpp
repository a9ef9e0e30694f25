#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <inkling/core/detail/table.hpp>
#include <inkling/quantile/detail/numbers.hpp>
#include <inkling/quantile/detail/sort.hpp>
#include <limits>
#include <memory_resource>
#include <span>
#include <vector>

namespace inkling { inline namespace v1 { namespace detail {

/// Neighbouring values, as their mean and number.
struct centroid {
  double mean = 0;
  std::uint64_t weight = 0;
  bool is_point = true;  ///< All of them equal the mean, so nothing is to be interpolated across them.

  friend bool operator==(const centroid&, const centroid&) = default;
};

/// How heavy a centroid may be. Toward the ends it spans at most a fixed step of log(q / (1 - q)): the k2 scale, with
/// DataSketches' step. That alone allows 7% of a million values at the median, and an answer can be off by a whole
/// centroid, so there is also a cap on its share of the count.
class centroid_scale {
 public:
  centroid_scale(std::uint64_t compression, std::uint64_t count) noexcept : count_(count), cap_(count / compression) {
    const auto width = static_cast<double>(2 * compression);
    const auto total = static_cast<double>(count);
    growth_ = std::exp((4 * std::log(total > width ? total / width : 1) + 24) / width);
    slack_ = (std::max)(2.0, 80'000 / (width * width));
    // With this much on either side, k2 allows more than the cap, and need not be worked out.
    const double share = static_cast<double>(cap_) / total;
    const double edge = share / (growth_ - 1);
    capped_from_ = edge < 0.15 ? static_cast<std::uint64_t>(total * (1.5 * edge + share)) + cap_ + 1 : count;
  }

  /// How much sparser than its neighbours a centroid may be. Wider ones differ more, even in smooth data.
  [[nodiscard]] double slack() const noexcept { return slack_; }

  /// The most that a centroid may weigh where its values are far apart. It is not 1, so that memory stays bounded.
  [[nodiscard]] std::uint64_t loose_limit() const noexcept { return cap_ / 64; }

  /// The most that a centroid may weigh with `before` on its left. The first and the last value stay alone.
  [[nodiscard]] std::uint64_t weight_limit(std::uint64_t before) const noexcept {
    if (before >= capped_from_ && count_ - before > capped_from_) {
      return cap_;
    }
    const auto left = static_cast<double>(before);
    const auto right = static_cast<double>(count_ - before);
    const double limit = left * (growth_ - 1) * right / (right + left * growth_);
    return (std::min)(cap_, limit < right - 1 ? static_cast<std::uint64_t>(limit) : count_ - before - 1);
  }

 private:
  std::uint64_t count_;
  std::uint64_t cap_;
  std::uint64_t capped_from_;
  double growth_;
  double slack_;
};

inline constexpr auto by_mean = [](const centroid& left, const centroid& right) { return left.mean < right.mean; };

inline void sort_centroids(std::span<centroid> centroids) noexcept {
  sort_values(centroids.data(), centroids.size(), by_mean);
}

/// The distance from one value to the next, on average, over four sorted centroids.
INKLING_INLINE double spacing_of(const centroid* four) noexcept {
  const std::uint64_t between = four[0].weight / 2 + four[1].weight + four[2].weight + four[3].weight / 2;
  return (four[3].mean - four[0].mean) / static_cast<double>(between);
}

/// Single values in rising order, with the least double before them and a `window` of the greatest behind, so that
/// a window can be read anywhere with no test for the ends.
class padded_values {
 public:
  static constexpr std::size_t window = 8;

  /// Both parts are in any order.
  explicit padded_values(std::span<const double> first, std::span<const double> second = {})
      : all_(1 + first.size() + second.size() + window, uninitialized, std::pmr::new_delete_resource()) {
    all_[0] = std::numeric_limits<double>::lowest();
    double* const end = std::copy(second.begin(), second.end(), std::copy(first.begin(), first.end(), &all_[1]));
    std::fill_n(end, window, (std::numeric_limits<double>::max)());
    sort_numbers(&all_[1], size());
  }

  [[nodiscard]] const double* data() const noexcept { return &all_[1]; }
  [[nodiscard]] std::size_t size() const noexcept { return all_.size() - 1 - window; }

 private:
  table<double> all_;
};

/// Reads sorted centroids and sorted single values as one sequence. Equal ones come out as one centroid, however heavy:
/// that loses nothing, and keeps a frequent value a point.
class centroid_source {
 public:
  centroid_source(std::span<const centroid> centroids, const padded_values& values) noexcept
      : centroid_(centroids.data()),
        centroids_end_(centroids.data() + centroids.size()),
        value_(values.data()),
        values_end_(values.data() + values.size()) {}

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
    for (; value_ != values_end_ && *value_ == next.mean && next.is_point; ++value_) {
      ++next.weight;
    }
    return next;
  }

  /// The distance from one value to the next just past a centroid of `weight` that starts here, or the greatest double
  /// if too little is left to tell.
  [[nodiscard]] INKLING_INLINE double spacing_ahead(std::uint64_t weight) const noexcept {
    if (centroids_end_ - centroid_ > 4) {
      return spacing_of(centroid_ + 1);
    }
    constexpr std::size_t gaps = 8;
    const auto left = static_cast<std::size_t>(values_end_ - value_);
    if (left > gaps && left - gaps > weight) {
      return (value_[to_size(weight) + gaps] - value_[to_size(weight)]) / gaps;
    }
    return (std::numeric_limits<double>::max)();
  }

  /// The short way for nearly all values: takes up to `most` of those that come next and lie below `ceiling`, but no
  /// part of a run of equal ones, and says how many. It raises `last`, the last mean taken, to the greatest of them,
  /// and adds their distances from `origin` to `excess`. How many there are is random, so no branch depends on it.
  INKLING_INLINE std::size_t take_singles(std::uint64_t most, double ceiling, double origin, double& last,
                                          double& excess) noexcept {
    const double next_mean = centroid_ != centroids_end_ ? centroid_->mean : (std::numeric_limits<double>::max)();
    const double end = (std::min)(ceiling, next_mean);
    std::size_t count = 0;
    INKLING_UNROLL
    for (std::size_t index = 0; index < padded_values::window - 1; ++index) {
      count += static_cast<std::size_t>(value_[index] < end);
    }
    count = to_size((std::min)(std::uint64_t{count}, most));
    const double* past = value_ + count;
    for (; past[-1] == past[0] && past != value_; --past) {
      --count;
    }
    last = last > past[-1] ? last : past[-1];
    std::array<double, 2> below_last{};  // to which the values that are not taken add nothing
    INKLING_UNROLL
    for (std::size_t index = 0; index < padded_values::window; index += 2) {
      for (std::size_t lane = 0; lane < 2; ++lane) {
        below_last[lane] += last - (value_[index + lane] < last ? value_[index + lane] : last);
      }
    }
    excess += static_cast<int>(count) * (last - origin) - (below_last[0] + below_last[1]);
    value_ = past;
    return count;
  }

 private:
  const centroid* centroid_;
  const centroid* centroids_end_;
  const double* value_;
  const double* values_end_;
};

/// How far `weight` values can reach before they must have crossed a gap, going by the denser of the two sides.
INKLING_INLINE double widest_span(std::span<const centroid> behind, const centroid_source& ahead,
                                  const centroid_scale& scale, std::uint64_t weight) noexcept {
  double spacing = ahead.spacing_ahead(weight);
  if (behind.size() >= 6) {  // but for the last two, whose divisions would have to be waited for
    spacing = (std::min)(spacing, spacing_of(behind.last(6).data()));
  }
  return spacing * (scale.slack() * static_cast<double>(weight));
}

/// Joins neighbours into as few centroids as the scale allows, and appends them to `out`. `largest` bounds their
/// magnitudes. Only light centroids reach across a gap in the data: the mean of one that does lies where none of its
/// values is, and the errors of many would add up.
inline void cluster(centroid_source source, const centroid_scale& scale, double largest, std::vector<centroid>& out) {
  const double shrink = largest > 0x1p950 ? 0x1p-70 : 1;  // so that no weighted sum overflows
  const double unshrink = 1 / shrink;
  std::uint64_t before = 0;
  for (centroid next = source.take(); next.weight != 0;) {
    const centroid first = next;
    const std::uint64_t limit = (std::max)(scale.weight_limit(before), first.weight);
    const double origin = first.mean * shrink;
    std::uint64_t room = limit - first.weight;
    const double ceiling = limit > scale.loose_limit() ? first.mean + widest_span(out, source, scale, limit)
                                                       : (std::numeric_limits<double>::max)();
    double last = first.mean;
    double excess = 0;  // over the first mean, which keeps the digits of large, close values
    while (true) {
      if (shrink == 1) {
        room -= source.take_singles(room, ceiling, origin, last, excess);
      }
      next = source.take();
      if (next.weight == 0 || next.weight > room ||
          (next.mean > ceiling && limit - room + next.weight > scale.loose_limit())) {
        break;
      }
      last = next.mean;
      excess += (last * shrink - origin) * static_cast<double>(next.weight);
      room -= next.weight;
    }
    const std::uint64_t weight = limit - room;
    centroid& joined = out.emplace_back();
    joined.mean = clamped((origin + excess / static_cast<double>(weight)) * unshrink, first.mean, last);
    joined.weight = weight;
    joined.is_point = first.is_point && weight == first.weight;
    before += weight;
  }
}

}}}  // namespace inkling::v1::detail
