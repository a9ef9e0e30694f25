#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <inkling/core/bounded.hpp>
#include <inkling/core/detail/math.hpp>
#include <inkling/quantile/detail/numbers.hpp>
#include <limits>

// What a DDSketch knows beside its bins, and the way from its values, which may be 64-bit integers, to doubles.

namespace inkling { inline namespace v1 { namespace detail {

template <sketch_number T>
struct ddsketch_totals {
  std::uint64_t count = 0;
  double sum = 0;
  std::uint64_t zeros = 0;
  T lowest{};
  T highest{};
};

struct ddsketch_origin {
  bool estimated = false;  ///< Some bins came without their extremes and their sum, so bounds rest on the bins alone.
  bool rebinned = false;   ///< A value may be one bin off.

  friend bool operator==(const ddsketch_origin&, const ddsketch_origin&) = default;
};

template <sketch_number T>
T nearest_number(double value) noexcept {
  constexpr T least = std::numeric_limits<T>::lowest();
  constexpr T greatest = (std::numeric_limits<T>::max)();
  const double whole = std::integral<T> ? std::round(value) : value;
  if (whole <= static_cast<double>(least) || whole >= static_cast<double>(greatest)) {
    return whole <= static_cast<double>(least) ? least : greatest;
  }
  return static_cast<T>(whole);
}

/// The nearest double, within the two that enclose `number`.
template <sketch_number T>
bounded<double> as_double(T number) noexcept {
  const double value = math::stored(static_cast<double>(number));
  if constexpr (std::integral<T> && sizeof(T) == sizeof(double)) {
    if (value >= math::stored(static_cast<double>((std::numeric_limits<T>::max)())) || static_cast<T>(value) > number) {
      return {value, std::nextafter(value, -math::infinity), value};
    }
    if (static_cast<T>(value) < number) {
      return {value, value, std::nextafter(value, math::infinity)};
    }
  }
  return {value, value, value};
}

/// How far `value` lies along the way from `start` to `end`, which rise in that order.
template <sketch_number T>
double share_of_way(T start, T value, T end) noexcept {
  if constexpr (std::integral<T>) {
    const auto origin = static_cast<std::uint64_t>(start);
    return share_of(static_cast<std::uint64_t>(value) - origin, static_cast<std::uint64_t>(end) - origin);
  } else {
    const auto origin = static_cast<double>(start);
    return clamped((static_cast<double>(value) - origin) / (static_cast<double>(end) - origin), 0, 1);
  }
}

}}}  // namespace inkling::v1::detail
