#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <inkling/quantile/detail/ddsketch/bin_layout.hpp>
#include <iterator>
#include <numeric>
#include <span>
#include <vector>

namespace inkling { inline namespace v1 { namespace detail {

/// Sorts `bins`, and adds up those of one index.
inline void sort_and_combine(std::vector<indexed_count>& bins) {
  std::sort(bins.begin(), bins.end(),
            [](const indexed_count& left, const indexed_count& right) { return left.index < right.index; });
  std::size_t kept = 0;
  for (const indexed_count bin : bins) {
    if (kept != 0 && bins[kept - 1].index == bin.index) {
      bins[kept - 1].count += bin.count;
    } else {
      bins[kept++] = bin;
    }
  }
  bins.resize(kept);
}

/// Counts the bins below `low` toward it. They rise, and the first is below it.
inline void fold_into(std::int32_t low, std::vector<indexed_count>& bins) {
  bin_count folded = 0;
  auto kept = bins.begin();
  for (; kept != bins.end() && kept->index <= low; ++kept) {
    folded += kept->count;
  }
  *--kept = {low, folded};
  bins.erase(bins.begin(), kept);
}

/// One sign's bins as the user sees them: rising, and with those `max_bins` or more below the highest folded into the
/// lowest that is kept. So nothing depends on the order of the values. It refers to the store, and lives for one call.
class ordered_bins {
 public:
  ordered_bins(const bin_side& side, std::int32_t max_bins) noexcept
      : log_(side.entries()),
        window_(*side.window),
        range_(window_.used.empty() ? bin_range{INT32_MAX, no_bin} : window_.used),
        collapsed_through_(side.collapsed_through) {
    for (const logged_bin& bin : log_) {
      range_ = {(std::min)(range_.low, bin.index()), (std::max)(range_.high, bin.index())};
      logged_ += bin.count();
      below_window_ += bin.count() & mask_if(bin.index() < window_.used.low);
    }
    lowest_stored_ = range_.low;
    folds_ = std::int64_t{range_.high} - range_.low >= max_bins;
    if (folds_) {
      range_.low = range_.high - max_bins + 1;
      collapsed_through_ = (std::max)(collapsed_through_, range_.low);
    }
  }

  [[nodiscard]] bool empty() const noexcept { return range_.empty(); }
  /// From the lowest occupied bin to the highest.
  [[nodiscard]] bin_range range() const noexcept { return range_; }
  /// True if the store has bins below `range()`.
  [[nodiscard]] bool folds() const noexcept { return folds_; }
  /// This bin and those below it may also count smaller magnitudes.
  [[nodiscard]] std::int32_t collapsed_through() const noexcept { return collapsed_through_; }

  /// The steps that `total` takes.
  [[nodiscard]] std::size_t counter_count() const noexcept { return window_.used.size(); }
  [[nodiscard]] bin_count total() const noexcept { return logged_ + sum_of(window_.used_counts()); }

  // These two are told the `total()`, so that they can walk the window from its nearer end.

  /// The sum of the bins up to and with `last`.
  [[nodiscard]] bin_count total_through(std::int32_t last, bin_count total) const noexcept {
    if (last < range_.low) {
      return 0;
    }
    bin_count sum = 0;
    for (const logged_bin& bin : log_) {
      sum += bin.count() & mask_if(bin.index() <= last);
    }
    if (last < window_.used.low) {
      return sum;
    }
    const std::span<const bin_count> counts = window_.used_counts();
    const std::size_t counted = bin_range{window_.used.low, (std::min)(last, window_.used.high)}.size();
    return sum + (counted <= counts.size() / 2 ? sum_of(counts.first(counted))
                                               : total - logged_ - sum_of(counts.subspan(counted)));
  }

  /// The bin of the `position`-th smallest magnitude, from 1.
  [[nodiscard]] std::int32_t index_at(bin_count position, bin_count total) const noexcept {
    const bin_count in_window = total - logged_;
    if (position <= below_window_ || position - below_window_ > in_window) {
      return (std::max)(logged_at(position <= below_window_ ? position : position - in_window), range_.low);
    }
    const bin_count from_below = position - below_window_;
    const std::span<const bin_count> counts = window_.used_counts();
    return (std::max)(from_below <= in_window / 2
                          ? window_.used.low + steps_to(from_below, counts.begin(), counts.end())
                          : window_.used.high - steps_to(in_window - from_below + 1, counts.rbegin(), counts.rend()),
                      range_.low);
  }

  /// The occupied bins.
  [[nodiscard]] std::vector<indexed_count> list() const {
    std::vector<indexed_count> bins;
    bins.reserve(log_.size() + window_.used.size());
    for (const logged_bin& bin : log_) {
      bins.push_back({bin.index(), bin.count()});
    }
    sort_and_combine(bins);
    const auto above = std::partition_point(bins.begin(), bins.end(),
                                            [this](const indexed_count& bin) { return bin.index < window_.used.low; });
    auto next = bins.insert(above, window_.used.size(), indexed_count{});
    const auto end = next + static_cast<std::ptrdiff_t>(window_.used.size());
    std::int32_t index = window_.used.low;
    for (const bin_count count : window_.used_counts()) {
      *next = {index++, count};
      next += count != 0 ? 1 : 0;
    }
    bins.erase(next, end);
    if (folds_) {
      fold_into(range_.low, bins);
    }
    return bins;
  }

 private:
  /// The log is in no order, so a branch on its entries would be a coin toss.
  static bin_count mask_if(bool condition) noexcept { return 0 - bin_count{condition}; }

  template <std::random_access_iterator Iterator>
  INKLING_INLINE static bin_count sum_of_eight(const Iterator& counts) noexcept {
    return ((counts[0] + counts[1]) + (counts[2] + counts[3])) + ((counts[4] + counts[5]) + (counts[6] + counts[7]));
  }

  static bin_count sum_of(std::span<const bin_count> counts) noexcept {
    bin_count sum = 0;
    for (; counts.size() >= 8; counts = counts.subspan(8)) {
      sum += sum_of_eight(counts.data());
    }
    return std::accumulate(counts.begin(), counts.end(), sum);
  }

  /// How many counters come before the one in which their sum reaches `position`, as it must.
  template <std::random_access_iterator Iterator>
  static std::int32_t steps_to(bin_count position, const Iterator& first, const Iterator& end) noexcept {
    Iterator next = first;
    for (; end - next >= 8 && position > sum_of_eight(next); next += 8) {
      position -= sum_of_eight(next);
    }
    for (; position > *next; ++next) {
      position -= *next;
    }
    return static_cast<std::int32_t>(next - first);
  }

  /// The bin of the log's `position`-th value. Radix selection: each pass finds five more bits of its number.
  [[nodiscard]] std::int32_t logged_at(bin_count position) const noexcept {
    constexpr unsigned digit_bits = 5;
    constexpr std::uint32_t digits = 1U << digit_bits;
    std::int32_t low = lowest_stored_;
    auto shift = static_cast<unsigned>(32 - std::countl_zero(static_cast<std::uint32_t>(range_.high - low)));
    while (shift != 0) {
      shift -= (std::min)(shift, digit_bits);
      std::array<bin_count, digits + 1> counts{};  // the last takes all bins that are out of the running
      for (const logged_bin& bin : log_) {
        counts[(std::min)(static_cast<std::uint32_t>(bin.index() - low) >> shift, digits)] += bin.count();
      }
      std::size_t digit = 0;
      for (; position > counts[digit]; ++digit) {
        position -= counts[digit];
      }
      low += static_cast<std::int32_t>(digit << shift);
    }
    return low;
  }

  std::span<const logged_bin> log_;
  const bin_window& window_;
  bin_range range_;
  std::int32_t collapsed_through_;
  std::int32_t lowest_stored_ = 0;
  bool folds_ = false;
  bin_count logged_ = 0;
  bin_count below_window_ = 0;
};

}}}  // namespace inkling::v1::detail
