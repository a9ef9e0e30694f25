#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <inkling/quantile/detail/ddsketch/bin_layout.hpp>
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
      below_window_ += bin.index() < window_.used.low ? bin.count() : 0;
    }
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

  /// The sum of the bins up to and with `last`.
  [[nodiscard]] bin_count total(std::int32_t last = INT32_MAX) const noexcept {
    if (last < range_.low) {
      return 0;
    }
    bin_count sum = 0;
    for (const logged_bin& bin : log_) {
      sum += bin.index() <= last ? bin.count() : 0;
    }
    if (last < window_.used.low) {
      return sum;
    }
    const bin_range counted{window_.used.low, (std::min)(last, window_.used.high)};
    return std::accumulate(window_.counts, window_.counts + counted.size(), sum);
  }

  /// The bin of the `position`-th smallest magnitude, from 1 to `total()`.
  [[nodiscard]] std::int32_t index_at(bin_count position) const { return (std::max)(stored_at(position), range_.low); }

  /// The occupied bins.
  [[nodiscard]] std::vector<indexed_count> list() const {
    const std::span<const indexed_count> log = sorted_log();
    const auto above = first_above_window(log);
    std::vector<indexed_count> bins(log.size() + window_.used.size());
    auto end = std::copy(log.begin(), above, bins.begin());
    std::int32_t index = window_.used.low;
    for (const bin_count count : window_.used_counts()) {
      *end = {index++, count};
      end += count != 0 ? 1 : 0;
    }
    bins.erase(std::copy(above, log.end(), end), bins.end());
    if (folds_) {
      const auto kept = std::partition_point(bins.begin(), bins.end(),
                                             [this](const indexed_count& bin) { return bin.index <= range_.low; });
      *(kept - 1) = {range_.low, total(range_.low)};
      bins.erase(bins.begin(), kept - 1);
    }
    return bins;
  }

 private:
  using bin_span = std::span<const indexed_count>;

  /// Sorted on first use, since most questions end in the window.
  [[nodiscard]] bin_span sorted_log() const {
    if (sorted_log_.empty()) {
      sorted_log_.reserve(log_.size());
      for (const logged_bin& bin : log_) {
        sorted_log_.push_back({bin.index(), bin.count()});
      }
      sort_and_combine(sorted_log_);
    }
    return sorted_log_;
  }

  [[nodiscard]] bin_span::iterator first_above_window(bin_span log) const noexcept {
    return std::partition_point(log.begin(), log.end(),
                                [this](const indexed_count& bin) { return bin.index < window_.used.low; });
  }

  [[nodiscard]] std::int32_t stored_at(bin_count position) const {
    if (position > below_window_) {
      position -= below_window_;
      const std::span<const bin_count> counts = window_.used_counts();
      std::size_t place = 0;
      for (; place + 4 <= counts.size(); place += 4) {
        const bin_count four = (counts[place] + counts[place + 1]) + (counts[place + 2] + counts[place + 3]);
        if (position <= four) {
          break;
        }
        position -= four;
      }
      for (; place < counts.size(); ++place) {
        if (position <= counts[place]) {
          return window_.used.low + static_cast<std::int32_t>(place);
        }
        position -= counts[place];
      }
      position += below_window_;
    }
    for (const auto [index, count] : sorted_log()) {
      if (position <= count) {
        return index;
      }
      position -= count;
    }
    return range_.high;
  }

  std::span<const logged_bin> log_;
  const bin_window& window_;
  bin_range range_;
  std::int32_t collapsed_through_;
  bool folds_ = false;
  bin_count below_window_ = 0;
  mutable std::vector<indexed_count> sorted_log_;
};

}}}  // namespace inkling::v1::detail
