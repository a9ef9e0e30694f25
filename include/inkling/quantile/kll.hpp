#pragma once

#include <concepts>
#include <initializer_list>
#include <inkling/quantile/detail/kll/kll_state.hpp>
#include <inkling/quantile/detail/quantile_facade.hpp>
#include <span>
#include <type_traits>
#include <vector>

namespace inkling { inline namespace v1 {

/// A value that `Compare` orders. Neither moving it nor comparing it may throw.
template <class T, class Compare>
concept ordered_by = std::copyable<T> && !std::same_as<T, bool> && std::is_nothrow_move_constructible_v<T> &&
                     std::strict_weak_order<const Compare&, const T&, const T&> &&
                     (!std::same_as<Compare, std::less<T>> || requires(const T& value) { value < value; });

/// Quantiles with an error in the rank, for values of any ordered type. Every answer is a value that was inserted.
/// Guarantee: at the default k, a rank is within 1.33% of the truth 99 times in 100, through any merges. Exact up to k.
/// Cost: about 3k values, or 5 KiB of doubles. An insert takes constant time, and less as the stream grows.
/// Paper: Karnin, Lang and Liberty, "Optimal Quantile Approximation in Streams", 2016.
///
///     inkling::kll<std::string> names;
///     names.insert("alice");
///     std::string split_point = names.quantile(0.5).value;
template <class T = double, class Compare = std::less<T>>
  requires ordered_by<T, Compare>
class kll : public detail::quantile_facade<kll<T, Compare>, detail::kll_state<T, Compare>> {
 public:
  using kll::quantile_facade::quantile_facade;

  kll() = default;

  /// For a comparison that has state, or no default constructor.
  template <std::same_as<Compare> Given>
  kll(const kll_options& goal, Given less, std::pmr::memory_resource* resource = std::pmr::get_default_resource())
      : kll::quantile_facade(detail::from_state, {goal, detail::checked_resource(resource), std::move(less)}, {}) {}

  /// `rank` of each point, in the order given.
  template <range_of<T> Range = std::initializer_list<T>>
  [[nodiscard]] std::vector<bounded<double>> cdf(Range&& points) const {
    static_cast<void>(this->filled("cdf"));
    std::vector<bounded<double>> ranks;
    for (auto&& point : points) {
      if constexpr (detail::foreign_value<std::remove_cvref_t<decltype(point)>, T>) {
        ranks.push_back(this->rank(point));
      } else {
        ranks.push_back(this->rank(this->converted(point)));
      }
    }
    return ranks;
  }

  /// Lets `cdf({1.5, 2.5})` compare the true points on a sketch of integers.
  template <detail::foreign_value<T> Point>
  [[nodiscard]] std::vector<bounded<double>> cdf(std::initializer_list<Point> points) const {
    return cdf(std::span(points.begin(), points.size()));
  }

  /// What a rank is off by, at most, 99 times in 100: the width of the bounds. 0 while the sketch is exact.
  [[nodiscard]] double rank_error() const noexcept { return this->state_.rank_error(); }
};

kll(const kll_options&) -> kll<>;

}}  // namespace inkling::v1
