#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <inkling/core/bounded.hpp>
#include <inkling/quantile/detail/count_leading.hpp>
#include <inkling/quantile/detail/kll/kll_stream.hpp>
#include <inkling/quantile/detail/kll/merged_levels.hpp>
#include <memory>
#include <span>
#include <vector>

namespace inkling { inline namespace v1 { namespace detail {

/// The places, from 1, of the values that answer for a quantile and for its two bounds.
struct kll_positions {
  std::uint64_t value;
  std::uint64_t lower;
  std::uint64_t upper;

  kll_positions(double q, std::uint64_t count, double rank_error) noexcept
      : value(position_of(q, count)), lower(value), upper(value) {
    if (value != 1 && value != count && rank_error != 0) {
      lower = position_of(q - rank_error, count);
      upper = position_of(q + rank_error, count);
    }
  }
};

/// The answer for `wanted`. `value_at(position)` gives a kept value; the first and the last are known exactly.
template <class Source, std::invocable<std::uint64_t> Lookup>
auto kll_quantile(const Source& source, const kll_positions& wanted, Lookup value_at) {
  using value_type = std::remove_cvref_t<decltype(source.lowest())>;
  const auto at = [&](std::uint64_t position) -> const value_type& {
    if (position == 1 || position == source.count()) {
      return position == 1 ? source.lowest() : source.highest();
    }
    return value_at(position);
  };
  return bounded<value_type>{at(wanted.value), at(wanted.lower), at(wanted.upper)};
}

/// The rank of `value`. `weight_through()` gives the kept weight at or below it, if it lies between the extremes.
template <class Source, std::invocable Weight>
INKLING_INLINE bounded<double> kll_rank(const Source& source, const typename Source::value_type& value,
                                        Weight weight_through) {
  const bool is_below = source.less(value, source.lowest());
  if (is_below || !source.less(value, source.highest())) {
    const double share = is_below ? 0 : 1;
    return {share, share, share};
  }
  const double share = inner_share(weight_through(), source.count());
  const double error = source.rank_error();
  return {share, clamped(share - error, 0, 1), clamped(share + error, 0, 1)};
}

/// Answers a single question from the levels as they lie. It refers to a sketch that is not empty.
template <std::copyable T, std::predicate<const T&, const T&> Compare>
class kll_search {
  static constexpr bool plain_numbers = kll_levels<T, Compare>::plain_numbers;

 public:
  using merged = merged_levels<T, Compare, plain_numbers>;

  explicit kll_search(const kll_stream<T, Compare>& sketch) noexcept : sketch_(sketch), values_(sketch.view()) {}

  /// The kept weight at or below `value`.
  [[nodiscard]] std::uint64_t weight_through(const T& value) const {
    std::uint64_t weight = 0;
    for (const T& kept : values_.level(values_.base)) {
      weight += sketch_.less(value, kept) ? 0U : 1U;
    }
    weight <<= values_.base;
    for (unsigned index = values_.base + 1; index < values_.height; ++index) {
      weight += std::uint64_t{count_through(values_.level(index), value)} << index;
    }
    const std::uint64_t waiting = sketch_.candidate_weight();
    return weight + (waiting != 0 && !sketch_.less(value, values_.candidate()) ? waiting : 0);
  }

  /// Finds two values that enclose the answer and its bounds, and puts only those between them in order.
  [[nodiscard]] bounded<T> quantile(const kll_positions& wanted) const {
    if (wanted.value == 1 || wanted.value == sketch_.count()) {
      const T& extreme = wanted.value == 1 ? values_.lowest() : values_.highest();
      return {extreme, extreme, extreme};
    }
    if constexpr (plain_numbers) {
      if (values_.height == 1) {
        std::vector<T> copy(values_.level(0).begin(), values_.level(0).end());
        const T exact = select_number(copy.data(), copy.size(), to_size(wanted.value - 1));
        return {exact, exact, exact};
      }
    }
    const merged between = in_order(last_before(wanted.lower), first_reaching(wanted.upper));
    return detail::kll_quantile(sketch_, wanted,
                                [&](std::uint64_t position) -> const T& { return between.value_at(position); });
  }

  /// The values above `after` and up to `through`, where null is no limit. Equivalent values come in an order that
  /// does not depend on the limits.
  [[nodiscard]] merged in_order(const T* after = nullptr, const T* through = nullptr) const {
    merged all(values_.items.size(), after, through, sketch_.comparison());
    if (const std::uint64_t waiting = sketch_.candidate_weight(); waiting != 0) {
      all.add_sorted(values_.items.subspan(kll_candidate_place, 1), waiting);
    }
    // Short levels go first, since each merge moves all that came before.
    const std::span<const T> base = values_.level(values_.base);
    unsigned index = values_.base + 1;
    for (; index < values_.height && values_.level(index).size() < base.size(); ++index) {
      all.add_sorted(values_.level(index), std::uint64_t{1} << index);
    }
    all.add_unsorted(base, std::uint64_t{1} << values_.base);
    for (; index < values_.height; ++index) {
      all.add_sorted(values_.level(index), std::uint64_t{1} << index);
    }
    return all;
  }

 private:
  [[nodiscard]] INKLING_INLINE std::size_t count_through(std::span<const T> level, const T& value) const {
    return detail::count_leading(level, [&](const T& kept) { return !sketch_.less(value, kept); });
  }

  /// The level that is the best sample of the whole: the longest sorted one.
  [[nodiscard]] std::span<const T> guide() const noexcept {
    std::span<const T> longest;
    for (unsigned index = values_.base + 1; index < values_.height; ++index) {
      longest = values_.level(index).size() > longest.size() ? values_.level(index) : longest;
    }
    return longest;
  }

  [[nodiscard]] std::size_t place_in(std::span<const T> level, std::uint64_t position) const noexcept {
    return static_cast<std::size_t>(share_of(position, sketch_.count()) * static_cast<double>(level.size()));
  }

  /// A value that comes before the one at `position`, and close to it; null if the guide has none.
  [[nodiscard]] const T* last_before(std::uint64_t position) const {
    const std::span<const T> level = guide();
    const std::size_t guess = place_in(level, position);
    for (std::size_t margin = 2; margin <= guess; margin *= 2) {
      if (weight_through(level[guess - margin]) < position) {
        return std::addressof(level[guess - margin]);
      }
    }
    return nullptr;
  }

  /// A value that is not before the one at `position`, and close to it; null if the guide has none.
  [[nodiscard]] const T* first_reaching(std::uint64_t position) const {
    const std::span<const T> level = guide();
    const std::size_t guess = place_in(level, position);
    for (std::size_t margin = 2; guess + margin <= level.size(); margin *= 2) {
      if (weight_through(level[guess + margin - 1]) >= position) {
        return std::addressof(level[guess + margin - 1]);
      }
    }
    return nullptr;
  }

  const kll_stream<T, Compare>& sketch_;
  kll_view<T> values_;
};

}}}  // namespace inkling::v1::detail
