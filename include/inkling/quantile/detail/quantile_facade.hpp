#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <inkling/core/bounded.hpp>
#include <inkling/core/detail/facade.hpp>
#include <inkling/core/detail/value_codec.hpp>
#include <inkling/quantile/detail/arguments.hpp>
#include <inkling/quantile/detail/numbers.hpp>
#include <span>
#include <type_traits>
#include <vector>

namespace inkling { inline namespace v1 { namespace detail {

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

  /// So is a number that `value_type` would cut, as an integer type would 1.5. Rounding to a real type is allowed.
  template <foreign_value<value_type> Source>
  INKLING_INLINE void insert(const Source& value) {
    insert(converted(value));
  }

  template <foreign_value<value_type> Source, std::integral Weight>
  void insert(const Source& value, Weight weight) {
    insert(converted(value), weight);
  }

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

  /// Checks each of a braced list of another type, which would otherwise be cut to `value_type` unseen.
  template <foreign_value<value_type> Source>
  void insert_range(std::initializer_list<Source> values) {
    insert_range(std::span(values.begin(), values.size()));
  }

  /// Aims at the smallest value whose rank is at least `q`, which must be from 0 to 1.
  [[nodiscard]] quantile_type quantile(double q) const {
    check_share(q);
    return within_extremes(filled("quantile").reader().quantile(q));
  }

  /// `quantile` of each, in the order given, with the preparation done once.
  template <range_of<double> Range = std::initializer_list<double>>
  [[nodiscard]] std::vector<quantile_type> quantiles(Range&& qs) const {
    const auto& reader = filled("quantiles").reader();
    std::vector<quantile_type> answers;
    if constexpr (std::ranges::sized_range<Range>) {
      answers.reserve(static_cast<std::size_t>(std::ranges::size(qs)));
    }
    for (auto&& q : qs) {
      answers.push_back(within_extremes(reader.quantile(check_share(static_cast<double>(q)))));
    }
    return answers;
  }

  /// The share of the values that are at or below `value`.
  [[nodiscard]] auto rank(const value_type& value) const {
    require_finite(value);
    return filled("rank").rank(value);
  }

  /// A number that `value_type` cannot hold is compared as it is: 1.5 lies between 1 and 2, and 1e30 past any integer.
  /// A tuple with such a member is a parameter_error.
  template <foreign_value<value_type> Source>
  [[nodiscard]] auto rank(const Source& value) const {
    if constexpr (tuples_of_one_size<value_type, Source>) {
      return rank(converted(value));
    } else {
      require_finite(+value);
      const State& state = filled("rank");
      const auto [below, above, is_outside] = neighbours_of<value_type>(+value);
      if (!is_outside) {
        return state.rank(precedes(above, below) ? above : below);
      }
      const bool comes_first = precedes(below, below > 0 ? value_type{0} : value_type{1});
      return comes_first ? decltype(state.rank(below)){} : state.rank(state.highest());
    }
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
      require_value_fit<value_type>(value);
      return static_cast<value_type>(value);
    }
  }

 private:
  [[nodiscard]] bool precedes(const value_type& left, const value_type& right) const {
    if constexpr (requires { this->state_.less(left, right); }) {
      return this->state_.less(left, right);
    } else {
      return left < right;
    }
  }

  [[nodiscard]] quantile_type within_extremes(quantile_type answer) const {
    if constexpr (std::integral<value_type> && sizeof(value_type) == sizeof(double)) {
      const State& state = this->state_;
      if constexpr (std::same_as<quantile_type, double>) {
        return rounded_inward(answer, state.lowest(), state.highest());
      } else if constexpr (std::same_as<quantile_type, bounded<double>>) {
        const double value = rounded_inward(answer.value, state.lowest(), state.highest());
        return {value, (std::min)(answer.lower, value), (std::max)(answer.upper, value)};
      } else {
        return answer;
      }
    } else {
      return answer;
    }
  }

  static double check_share(double q) {
    if (!is_finite(q) || q < 0 || q > 1) {
      fail(errc::parameter, {"q is ", q, "; it must be from 0 to 1"});
    }
    return q;
  }
};

}}}  // namespace inkling::v1::detail
