#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <inkling/core/facade.hpp>
#include <inkling/core/value_codec.hpp>
#include <span>
#include <type_traits>
#include <vector>

namespace inkling::inline v1 {

/// An integer of up to 64 bits, a `float` or a `double`.
template <class T>
concept sketch_number = detail::fixed_width<T> && std::is_arithmetic_v<T> && std::same_as<T, std::remove_cv_t<T>>;

/// An input range whose elements convert to `T`.
template <class Range, class T>
concept range_of =
    std::ranges::input_range<Range> &&
    (std::convertible_to<std::ranges::range_reference_t<Range>, T> ||
     (detail::string_like<std::ranges::range_value_t<Range>> && std::constructible_from<T, std::string_view>));

namespace detail {

/// False only for a NaN or an infinity. Tested on the bits, so that -ffast-math cannot fold the test away.
template <std::destructible T>
INKLING_INLINE constexpr bool is_finite([[maybe_unused]] const T& value) noexcept {
  if constexpr (std::same_as<T, float>) {
    return std::bit_cast<std::uint32_t>(value) << 1 < 0xFF000000;
  } else if constexpr (std::floating_point<T>) {
    return std::bit_cast<std::uint64_t>(static_cast<double>(value)) << 1 < 0xFFE0000000000000;
  } else {
    return true;
  }
}

template <std::destructible T>
INKLING_INLINE void require_finite([[maybe_unused]] const T& value) {
  if constexpr (std::floating_point<T>) {
    if (!is_finite(value)) [[unlikely]] {
      fail(errc::parameter, {"the value is ", static_cast<double>(value), "; it must be finite"});
    }
  }
}

/// Turns -0.0 into 0.0, so that equal numbers have equal bytes.
template <sketch_number T>
INKLING_INLINE constexpr T without_negative_zero(T value) noexcept {
  if constexpr (std::floating_point<T>) {
    return std::bit_cast<unsigned_of_size<sizeof(T)>>(value) << 1 == 0 ? T{} : value;
  } else {
    return value;
  }
}

/// `value`, or the nearer of `lowest` and `highest` if it lies outside them.
INKLING_INLINE constexpr double clamped(double value, double lowest, double highest) noexcept {
  const double raised = value > lowest ? value : lowest;
  return raised < highest ? raised : highest;
}

inline double share_of(std::uint64_t part, std::uint64_t whole) noexcept {
  return static_cast<double>(part) / static_cast<double>(whole);
}

/// The first of `count` sorted values, from 1, whose rank is at least `q`. Any `q` but NaN will do.
inline std::uint64_t position_of(double q, std::uint64_t count) noexcept {
  const double product = q * static_cast<double>(count);
  if (product >= static_cast<double>(count)) {
    return count;
  }
  // 0.07 * 100 is a little over 7, so rounding the product up would miss: the rank itself decides.
  const std::uint64_t below = product > 1 ? static_cast<std::uint64_t>(product) : 1;
  const volatile double rank = share_of(below, count);  // volatile drops the extra bits of an x87 register
  return rank >= q || below == count ? below : below + 1;
}

/// The calls that the quantile sketches share. `State` has `insert(value)`, `insert(value, weight)`,
/// `insert_span(values)`, `count()`, `lowest()`, `highest()`, `rank(value)`, and `reader()`, whose `quantile(q)`
/// answers.
template <class Derived, structure_state State>
class quantile_facade : public facade<Derived, State> {
 public:
  using value_type = typename State::value_type;
  using quantile_type = typename State::quantile_type;
  using facade<Derived, State>::facade;

  /// A NaN or an infinity is a parameter_error.
  INKLING_INLINE void insert(const value_type& value) { this->state_.insert(value); }

  /// Counts `value` so many times. A negative weight is a parameter_error; a count past 2^64 - 1, a capacity_error.
  template <std::integral Weight>
  void insert(const value_type& value, Weight weight) {
    const std::uint64_t times = checked_weight(weight);
    if (times == 1) {
      insert(value);
    } else {
      require_finite(value);
      if (times != 0) {
        this->state_.insert(value, times);
      }
    }
  }

  /// The same as `insert` on each value, but faster. If it throws, the values before the offending one are inside.
  template <range_of<value_type> Range = std::initializer_list<value_type>>
  void insert_range(Range&& values) {
    if constexpr (sketch_number<value_type> && std::ranges::contiguous_range<Range> &&
                  std::ranges::sized_range<Range> && std::same_as<std::ranges::range_value_t<Range>, value_type>) {
      this->state_.insert_span({std::ranges::data(values), static_cast<std::size_t>(std::ranges::size(values))});
    } else {
      for (auto&& value : values) {
        insert(converted(value));
      }
    }
  }

  /// Aims at the smallest value whose rank is at least `q`, which must be from 0 to 1.
  [[nodiscard]] quantile_type quantile(double q) const {
    check_share(q);
    return filled("quantile").reader().quantile(q);
  }

  /// `quantile` of each, in the order given, with the preparation done once.
  template <range_of<double> Range = std::initializer_list<double>>
  [[nodiscard]] std::vector<quantile_type> quantiles(Range&& qs) const {
    const auto& reader = filled("quantiles").reader();
    std::vector<quantile_type> answers;
    for (auto&& q : qs) {
      answers.push_back(reader.quantile(check_share(static_cast<double>(q))));
    }
    return answers;
  }

  /// The share of the values that are at or below `value`.
  [[nodiscard]] auto rank(const value_type& value) const {
    require_finite(value);
    return filled("rank").rank(value);
  }

  /// The sum of the weights.
  [[nodiscard]] std::uint64_t count() const noexcept { return this->state_.count(); }
  // The parentheses keep <windows.h>'s macros away.
  [[nodiscard]] value_type(min)() const { return filled("min").lowest(); }
  [[nodiscard]] value_type(max)() const { return filled("max").highest(); }

 protected:
  [[nodiscard]] const State& filled(const char* call) const {
    if (this->state_.empty()) {
      fail(errc::empty, {call, " was asked of an empty ", name_of(State::kind), "; insert a value first"});
    }
    return this->state_;
  }

  template <std::destructible Source>
  static decltype(auto) converted(const Source& value) {
    if constexpr (std::same_as<Source, value_type>) {
      return value;
    } else {
      return static_cast<value_type>(value);
    }
  }

 private:
  static double check_share(double q) {
    if (!is_finite(q) || q < 0 || q > 1) {
      fail(errc::parameter, {"q is ", q, "; it must be from 0 to 1"});
    }
    return q;
  }
};

}  // namespace detail
}  // namespace inkling::inline v1
