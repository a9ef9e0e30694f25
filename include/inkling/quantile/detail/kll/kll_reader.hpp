#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <inkling/core/bounded.hpp>
#include <inkling/quantile/detail/kll/kll_stream.hpp>
#include <span>
#include <type_traits>
#include <vector>

// The reading half of KLL. Each question has two ways to one answer: a search across the levels, for a single call, and
// a search of the merged levels, for many.

namespace inkling { inline namespace v1 { namespace detail {

/// How many of the elements pass a test that the first ones pass and the others fail. Unlike
/// `std::partition_point` it does not branch on the test, whose outcome no CPU can predict.
template <class Element, std::predicate<const Element&> Test>
INKLING_INLINE std::size_t count_leading(std::span<const Element> elements, Test passes) {
  if (elements.empty()) {
    return 0;
  }
  const Element* first = elements.data();
  for (std::size_t left = elements.size(); left > 1; left -= left / 2) {
    first = passes(first[left / 2]) ? first + left / 2 : first;
  }
  return static_cast<std::size_t>(first - elements.data()) + (passes(*first) ? 1 : 0);
}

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

/// The rank of `value`. `weight_through()` gives the kept weight at or below it, if it lies between the extremes.
template <class Source, std::invocable Weight>
INKLING_INLINE bounded<double> kll_rank(const Source& source, const typename Source::value_type& value,
                                        Weight weight_through) {
  const bool is_below = source.less(value, source.lowest());
  if (is_below || !source.less(value, source.highest())) {
    const double share = is_below ? 0 : 1;
    return {share, share, share};
  }
  const double share = inner_rank(share_of(weight_through(), source.count()), source.count());
  const double error = source.rank_error();
  return {share, (std::max)(share - error, 0.0), (std::min)(share + error, 1.0)};
}

/// A kept value, and its weight.
template <class Value>
struct kll_entry {
  Value value;
  std::uint64_t weight;
};

/// Searches the levels of a sketch that is not empty. It refers to the sketch, and lives for one call.
template <std::copyable T, std::predicate<const T&, const T&> Compare>
class kll_search {
  static constexpr bool plain_numbers = kll_levels<T, Compare>::plain_numbers;
  using handle = std::conditional_t<plain_numbers, T, const T*>;

 public:
  using entry = kll_entry<handle>;

  explicit kll_search(const kll_stream<T, Compare>& sketch) noexcept : sketch_(sketch), values_(sketch.view()) {}

  static const T& value_of(const handle& kept) noexcept {
    if constexpr (plain_numbers) {
      return kept;
    } else {
      return *kept;
    }
  }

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
    return weight + (waiting != 0 && !sketch_.less(value, sketch_.candidate()) ? waiting : 0);
  }

  /// Finds two values that enclose the answer and its bounds, and puts only those between them in order.
  [[nodiscard]] bounded<T> quantile(const kll_positions& wanted) const {
    const std::vector<entry> entries = in_order(last_before(wanted.lower), first_reaching(wanted.upper));
    const auto at = [&](std::uint64_t position) -> const T& {
      if (position == 1 || position == sketch_.count()) {
        return position == 1 ? sketch_.lowest() : sketch_.highest();
      }
      return value_of(entry_at(std::span(entries), position).value);
    };
    return {at(wanted.value), at(wanted.lower), at(wanted.upper)};
  }

  /// The values above `after` and up to `through`, where null is no limit. Each has the weight of all up to it.
  /// Equivalent values come in an order that does not depend on the limits.
  [[nodiscard]] std::vector<entry> in_order(const T* after = nullptr, const T* through = nullptr) const {
    std::uint64_t before = 0;
    const std::vector<handle> unsorted = sorted_base(after, through, before);
    std::array<std::span<const T>, kll_max_height> parts;
    std::size_t total = unsorted.size() + 1;
    for (unsigned index = values_.base + 1; index < values_.height; ++index) {
      const std::span<const T> level = values_.level(index);
      const std::size_t first = after == nullptr ? 0 : count_through(level, *after);
      parts[index] = level.subspan(first);
      parts[index] = through == nullptr ? parts[index] : parts[index].first(count_through(parts[index], *through));
      before += std::uint64_t{first} << index;
      total += parts[index].size();
    }

    std::vector<entry> entries(total);
    std::size_t filled = 0;
    for (const handle kept : unsorted) {
      entries[filled++] = {kept, std::uint64_t{1} << values_.base};
    }
    if (const std::uint64_t waiting = sketch_.candidate_weight(); waiting != 0) {
      const T& candidate = sketch_.candidate();
      if (after != nullptr && !sketch_.less(*after, candidate)) {
        before += waiting;
      } else if (through == nullptr || !sketch_.less(*through, candidate)) {
        merge_level(entries.data(), filled++, {std::addressof(candidate), 1}, waiting);
      }
    }
    for (unsigned index = values_.base + 1; index < values_.height; ++index) {
      merge_level(entries.data(), filled, parts[index], std::uint64_t{1} << index);
      filled += parts[index].size();
    }
    entries.resize(filled);
    for (entry& next : entries) {
      next.weight = before += next.weight;
    }
    return entries;
  }

  /// The first entry whose running weight reaches `position`.
  template <class Entry>
  static const Entry& entry_at(std::span<const Entry> entries, std::uint64_t position) noexcept {
    return entries[count_leading(entries.first(entries.size() - 1),
                                 [position](const Entry& next) { return next.weight < position; })];
  }

 private:
  static handle handle_of(const T& value) noexcept {
    if constexpr (plain_numbers) {
      return value;
    } else {
      return std::addressof(value);
    }
  }

  [[nodiscard]] INKLING_INLINE std::size_t count_through(std::span<const T> level, const T& value) const {
    return count_leading(level, [&](const T& kept) { return !sketch_.less(value, kept); });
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

  /// The base level's share of `in_order`. It adds the weight of the values up to `after` to `before`.
  [[nodiscard]] std::vector<handle> sorted_base(const T* after, const T* through, std::uint64_t& before) const {
    const std::span<const T> level = values_.level(values_.base);
    std::vector<handle> found(level.size());
    std::size_t count = 0;
    std::uint64_t passed = 0;
    for (const T& kept : level) {
      const bool is_before = after != nullptr && !sketch_.less(*after, kept);
      const bool is_past = through != nullptr && sketch_.less(*through, kept);
      found[count] = handle_of(kept);
      count += static_cast<std::size_t>(!is_before) & static_cast<std::size_t>(!is_past);
      passed += static_cast<std::uint64_t>(is_before);
    }
    before += passed << values_.base;
    found.resize(count);
    if constexpr (plain_numbers) {
      sort_numbers(found.data(), count);
    } else {  // equivalent values stay in the order of their places
      sort_values(found.data(), count, [this](const T* left, const T* right) {
        return left < right ? !sketch_.less(*right, *left) : sketch_.less(*left, *right);
      });
    }
    return found;
  }

  /// Merges `level` into the `kept` sorted entries, which have room for it behind them.
  void merge_level(entry* entries, std::size_t kept, std::span<const T> level, std::uint64_t weight) const {
    std::size_t added = level.size();
    while (kept > 0 && added > 0) {
      const entry choices[] = {{handle_of(level[added - 1]), weight}, entries[kept - 1]};
      const std::size_t keeps = sketch_.less(level[added - 1], value_of(choices[1].value)) ? 1 : 0;
      entries[kept + added - 1] = choices[keeps];
      kept -= keeps;
      added -= 1 - keeps;
    }
    for (std::size_t index = 0; index < added; ++index) {
      entries[index] = {handle_of(level[index]), weight};
    }
  }

  const kll_stream<T, Compare>& sketch_;
  kll_view<T> values_;
};

/// A copy of a sketch's values, in order, for many questions.
template <std::copyable T, std::predicate<const T&, const T&> Compare>
class kll_reader {
  using search = kll_search<T, Compare>;

 public:
  using value_type = T;
  using quantile_type = bounded<T>;

  kll_reader(const kll_stream<T, Compare>& sketch, double rank_error)
      : lowest_(sketch.lowest()),
        highest_(sketch.highest()),
        count_(sketch.count()),
        rank_error_(rank_error),
        less_(sketch.comparison()) {
    if constexpr (kll_levels<T, Compare>::plain_numbers) {
      entries_ = search(sketch).in_order();
    } else {
      entries_.reserve(sketch.view().items.size());
      for (const auto& [kept, weight] : search(sketch).in_order()) {
        entries_.push_back({*kept, weight});
      }
    }
  }

  [[nodiscard]] bool less(const T& left, const T& right) const { return less_(left, right); }
  [[nodiscard]] bool empty() const noexcept { return entries_.empty(); }
  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }
  [[nodiscard]] const T& lowest() const noexcept { return lowest_; }
  [[nodiscard]] const T& highest() const noexcept { return highest_; }
  [[nodiscard]] double rank_error() const noexcept { return rank_error_; }

  [[nodiscard]] std::size_t run_count() const noexcept { return entries_.size(); }
  [[nodiscard]] std::uint64_t weight_through(std::size_t index) const noexcept { return entries_[index].weight; }
  [[nodiscard]] const T& mean_of(std::size_t index) const noexcept { return entries_[index].value; }

  [[nodiscard]] bounded<T> quantile(double q) const {
    const kll_positions wanted(q, count_, rank_error_);
    return {at(wanted.value), at(wanted.lower), at(wanted.upper)};
  }

  [[nodiscard]] bounded<double> rank(const T& value) const {
    return detail::kll_rank(*this, value, [&] {
      const std::size_t passed = detail::count_leading(
          std::span(entries_), [&](const kll_entry<T>& kept) { return !less(value, kept.value); });
      return passed == 0 ? 0 : entries_[passed - 1].weight;
    });
  }

 private:
  [[nodiscard]] const T& at(std::uint64_t position) const noexcept {
    if (position == 1 || position == count_) {
      return position == 1 ? lowest_ : highest_;
    }
    return search::entry_at(std::span(entries_), position).value;
  }

  std::vector<kll_entry<T>> entries_;  // each with the weight of all up to it
  T lowest_;
  T highest_;
  std::uint64_t count_;
  double rank_error_;
  INKLING_NO_UNIQUE_ADDRESS Compare less_;
};

}}}  // namespace inkling::v1::detail
