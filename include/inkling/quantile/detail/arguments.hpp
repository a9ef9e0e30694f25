#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/conversion.hpp>
#include <inkling/quantile/detail/numbers.hpp>
#include <limits>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

// What the quantile sketches do with an argument of another type than their values.

namespace inkling { inline namespace v1 {

/// An input range whose elements convert to `T`.
template <class Range, class T>
concept range_of =
    std::ranges::input_range<Range> &&
    (std::convertible_to<std::ranges::range_reference_t<Range>, T> ||
     (detail::string_like<std::ranges::range_value_t<Range>> && std::constructible_from<T, std::string_view>));

namespace detail {

/// One argument that stands for a `T`.
template <class Source, class T>
concept value_for = std::convertible_to<const Source&, T>;

/// An argument that converts to `T` unasked, but perhaps not to the same value.
template <class Source, class T>
concept foreign_value =
    !std::same_as<Source, T> && std::convertible_to<const Source&, T> &&
    ((plain_number<T> && (plain_number<Source> || number_in_disguise<Source>)) || tuples_of_one_size<T, Source>);

/// Stricter than for a key: -1 as a wider unsigned type is still a key of its own, but would sort last.
template <class T, class Source>
INKLING_INLINE void require_value_fit(const Source& value) {
  if constexpr (tuples_of_one_size<T, Source>) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      using std::get;
      (detail::require_value_fit<member_type<Index, T>>(get<Index>(value)), ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>{});
  } else if constexpr (plain_number<T> && number_in_disguise<Source>) {
    detail::require_value_fit<T>(+value);
  } else if constexpr (whole_number<T> && plain_number<Source>) {
    require_finite(value);
    require_fit<T>(value);
    if constexpr (whole_number<Source> && std::numeric_limits<Source>::is_signed &&
                  !std::numeric_limits<T>::is_signed && sizeof(Source) < sizeof(T)) {
      if (value < 0) [[unlikely]] {
        fail_to_fit(static_cast<std::int64_t>(value));
      }
    }
  }
}

/// `value` as a `T`, or a parameter_error if that would cut it.
template <std::copyable T, class Source>
INKLING_INLINE decltype(auto) converted(const Source& value) {
  if constexpr (std::same_as<Source, T>) {
    return value;
  } else {
    detail::require_value_fit<T>(value);
    return static_cast<T>(value);
  }
}

/// The values of type `T` on either side of a number. They are equal if it is one of them, or lies past them all.
template <plain_number T>
struct neighbours {
  T below;
  T above;
  bool is_outside = false;
};

/// A real `T` rounds the number as an insert would, so that a value that went in is found again.
template <plain_number T, plain_number Source>
neighbours<T> neighbours_of(Source value) noexcept {
  constexpr T least = std::numeric_limits<T>::lowest();
  constexpr T greatest = (std::numeric_limits<T>::max)();
  const T end = value > 0 ? greatest : least;
  if constexpr (std::floating_point<T>) {
    const auto nearest = static_cast<T>(value);
    return is_finite(nearest) ? neighbours<T>{nearest, nearest} : neighbours<T>{end, end, true};
  } else if constexpr (std::floating_point<Source>) {
    constexpr auto half_of_end = greatest / 2 + 1;  // a power of two, which a real holds exactly
    if (value < static_cast<Source>(least) || value / 2 >= static_cast<Source>(half_of_end)) {
      return {end, end, true};
    }
    const auto whole = static_cast<T>(value);
    if (static_cast<Source>(whole) == value) {
      return {whole, whole};
    }
    if (value < 0) {
      return {static_cast<T>(whole - 1), whole};
    }
    return whole == greatest ? neighbours<T>{end, end, true} : neighbours<T>{whole, static_cast<T>(whole + 1)};
  } else {
    const auto same = static_cast<T>(value);
    const bool is_same = static_cast<Source>(same) == value && (same > 0) == (value > 0);
    return is_same ? neighbours<T>{same, same} : neighbours<T>{end, end, true};
  }
}

}  // namespace detail
}}  // namespace inkling::v1
