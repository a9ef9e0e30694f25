#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <inkling/quantile/detail/tdigest/centroids.hpp>
#include <span>
#include <utility>
#include <vector>

namespace inkling { inline namespace v1 { namespace detail {

/// Adds values to the nearest centroid, as the clustering t-digest does. Once a digest has settled, nearly all fit
/// there, and so need no sorting. The rest are left over. The centroids themselves change only in `apply`.
class centroid_cells {
 public:
  /// `growth` is the count that `scale` is for, over the weight of the centroids, of which there are at least two.
  centroid_cells(std::span<const centroid> centroids, std::uint64_t weight, const centroid_scale& scale, double growth)
      : borders_(std::bit_ceil(centroids.size()), UINT64_MAX), cells_(centroids.size()) {
    constexpr double longest_reach = 0x1p950;  // so that no weighted sum overflows
    singles_.reserve(centroids.size() / 2);
    std::uint64_t before = 0;
    double gap_behind = 0;
    for (std::size_t index = 0; index < centroids.size(); ++index) {
      const centroid& owner = centroids[index];
      double gap_ahead = 0;
      if (index + 1 < centroids.size()) {
        gap_ahead = (std::min)(centroids[index + 1].mean - owner.mean, longest_reach);
        borders_[node_of(index)] = order_key(owner.mean + gap_ahead / 2);
      }
      const std::uint64_t side = (std::min)(before, weight - before - owner.weight);
      const std::uint64_t limit = scale.limit_beside(static_cast<double>(side) * growth);
      cell& next = cells_[index];
      next.mean = owner.mean;
      next.reach = owner.is_point ? 0 : (std::min)(gap_behind, gap_ahead);
      next.weight = owner.weight;
      next.limit = owner.is_point ? UINT64_MAX : limit;
      before += owner.weight;
      gap_behind = gap_ahead;
    }
  }

  /// Whether `values` seem to spread over the centroids. Those of a stream that drifts crowd into a cell or two.
  static bool spread_over(std::span<const centroid> centroids, std::span<const double> values) noexcept {
    constexpr std::size_t samples = 6;
    std::array<const centroid*, 2> seen{};
    std::size_t places = 0;
    for (std::size_t index = 0; index < values.size(); index += (values.size() / samples) | 1) {
      const centroid* const place =
          std::lower_bound(centroids.data(), centroids.data() + centroids.size(), centroid{values[index]}, by_mean);
      if (place != seen[0] && place != seen[1]) {
        if (places == seen.size()) {
          return true;
        }
        seen[places++] = place;
      }
    }
    return values.size() < samples;
  }

  void add(std::span<const double> values) {
    for_each_cell(values, [this](cell& home, double value) INKLING_INLINE_LAMBDA {
      const double distance = value - home.mean;
      if (std::fabs(distance) <= home.reach && home.weight < home.limit) [[likely]] {
        home.excess += distance;
        ++home.weight;
      } else {
        leave_over({value, 1});
      }
    });
  }

  void add(std::span<const centroid> centroids) {
    for_each_cell(centroids, [this](cell& home, const centroid& next) INKLING_INLINE_LAMBDA {
      const double distance = next.mean - home.mean;
      if (std::fabs(distance) <= home.reach && home.weight + next.weight <= home.limit &&
          (next.is_point || home.reach != 0)) [[likely]] {
        home.excess += distance * static_cast<double>(next.weight);
        home.weight += next.weight;
      } else {
        leave_over(next);
      }
    });
  }

  [[nodiscard]] digest_parts left_over() const noexcept { return {.weighted = weighted_, .singles = singles_}; }

  /// Updates the centroids that the cells were made from, or a copy of them, and returns their weight.
  std::uint64_t apply(std::span<centroid> centroids) const noexcept {
    std::uint64_t weight = 0;
    double floor = cells_.front().mean;
    for (std::size_t index = 0; index < centroids.size(); ++index) {
      const cell& next = cells_[index];
      // A mean of values in the cell lies in it, so the order holds. The last step is against rounding.
      const double mean = next.mean + next.excess / static_cast<double>(next.weight);
      floor = centroids[index].mean = without_negative_zero(clamped(mean, floor, cells_.back().mean));
      centroids[index].weight = next.weight;
      weight += next.weight;
    }
    return weight;
  }

 private:
  struct cell {
    double mean;
    double reach;   // a value further from the mean may lie across a gap
    double excess;  // of the added values, over the mean
    std::uint64_t weight;
    std::uint64_t limit;
  };

  INKLING_NOINLINE void leave_over(const centroid& next) {
    if (next.weight == 1) {
      singles_.push_back(next.mean);
    } else {
      weighted_.push_back(next);
    }
  }

  /// Where the border after cell `index` is in the tree.
  [[nodiscard]] std::size_t node_of(std::size_t index) const noexcept {
    return (borders_.size() + index + 1) >> (std::countr_zero(index + 1) + 1);
  }

  /// Calls `visit(cell, item)` for each item in order.
  template <class Item, std::invocable<cell&, const Item&> Visit>
  INKLING_INLINE void for_each_cell(std::span<const Item> items, Visit visit) {
    constexpr std::size_t lanes = 5;  // whose keys and nodes all stay in registers
    std::size_t done = 0;
    for (; items.size() - done >= lanes; done += lanes) {
      descend(&items[done], visit, std::make_index_sequence<lanes>());
    }
    for (; done < items.size(); ++done) {
      descend(&items[done], visit, std::make_index_sequence<1>());
    }
  }

  /// Several items go down the tree at once, and none by a branch.
  template <class Item, std::invocable<cell&, const Item&> Visit, std::size_t... Lane>
  INKLING_INLINE void descend(const Item* items, Visit visit, std::index_sequence<Lane...> /*unused*/) {
    const std::uint64_t* const borders = borders_.data();
    const std::size_t leaves = borders_.size();
    const std::uint64_t keys[] = {order_key(place_of(items[Lane]))...};
    std::size_t nodes[] = {(static_cast<void>(Lane), std::size_t{1})...};
    do {
      ((nodes[Lane] = 2 * nodes[Lane] + static_cast<std::size_t>(borders[nodes[Lane]] < keys[Lane])), ...);
    } while (nodes[0] < leaves);
    cell* const cells = cells_.data();
    (visit(cells[nodes[Lane] - leaves], items[Lane]), ...);
  }

  static double place_of(double value) noexcept { return value; }
  static double place_of(const centroid& next) noexcept { return next.mean; }

  // Halfway between the means, as a search tree: node i has the children 2i and 2i + 1.
  std::vector<std::uint64_t> borders_;
  std::vector<cell> cells_;
  std::vector<centroid> weighted_;
  std::vector<double> singles_;
};

}}}  // namespace inkling::v1::detail
