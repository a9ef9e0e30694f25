#pragma once

#include <cstdint>
#include <cstring>
#include <inkling/core/byte_reader.hpp>
#include <inkling/core/table.hpp>
#include <inkling/quantile/detail/log_mapping.hpp>
#include <span>
#include <utility>

namespace inkling::inline v1::detail {

/// The counts of one sign's bins, from `low()` to `high()`; neither end is 0. Bins more than `max_bins` below the
/// highest are folded into the lowest that is kept, so the contents do not depend on the order of the values.
class bin_store {
 public:
  /// A range of bins to hold, with its memory if the present table will not do.
  struct extension {
    std::int32_t low;
    std::int32_t high;
    bool folds;
    table<std::uint64_t> room;
  };

  explicit bin_store(resource_ptr resource) noexcept : room_(resource) {}

  bin_store(const bin_store& other, resource_ptr resource)
      : room_(other.counts(), resource),
        counts_(room_.span()),
        low_(other.low_),
        collapsed_(other.collapsed_),
        finder_(other.finder_) {}

  bin_store(bin_store&& other) noexcept
      : room_(std::move(other.room_)),
        counts_(std::exchange(other.counts_, {})),
        low_(std::exchange(other.low_, 0)),
        collapsed_(std::exchange(other.collapsed_, false)),
        finder_(std::exchange(other.finder_, {})) {}

  bin_store(const bin_store&) = delete;
  bin_store& operator=(const bin_store&) = delete;
  bin_store& operator=(bin_store&&) = delete;
  ~bin_store() = default;

  [[nodiscard]] bool empty() const noexcept { return counts_.empty(); }
  [[nodiscard]] std::int32_t low() const noexcept { return low_; }
  [[nodiscard]] std::int32_t high() const noexcept { return low_ + static_cast<std::int32_t>(counts_.size()) - 1; }
  /// True if the lowest bin also stands for all smaller magnitudes.
  [[nodiscard]] bool collapsed() const noexcept { return collapsed_; }
  [[nodiscard]] std::span<const std::uint64_t> counts() const noexcept { return counts_; }
  [[nodiscard]] std::span<std::uint64_t> counts() noexcept { return counts_; }
  [[nodiscard]] std::uint64_t count_at(std::int32_t index) const noexcept { return counts_[slot_of(index)]; }
  [[nodiscard]] const bin_finder& finder() const noexcept { return finder_; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return room_.size_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return room_.resource(); }

  /// The sum of the bins from `first` to `last`.
  [[nodiscard]] std::uint64_t total(std::int32_t first, std::int32_t last) const noexcept {
    std::uint64_t sum = 0;
    for (std::int32_t index = first > low_ ? first : low_; index <= last && index <= high(); ++index) {
      sum += count_at(index);
    }
    return sum;
  }

  /// Allocates what it takes to hold the bins from `first` to `last` too, and changes nothing.
  [[nodiscard]] extension prepare(std::int32_t first, std::int32_t last, std::int32_t max_bins) const {
    const std::int32_t top = empty() || last > high() ? last : high();
    const std::int32_t bottom = empty() || first < low_ ? first : low_;
    const bool folds = top - bottom >= max_bins;
    const std::int32_t kept = folds ? top - max_bins + 1 : bottom;
    const std::int32_t origin = empty() ? 0 : low_ - static_cast<std::int32_t>(counts_.data() - room_.data());
    const bool fits = !empty() && kept >= origin && top - origin < static_cast<std::int32_t>(room_.size());
    // Spare bins on both sides keep rising and falling streams linear.
    const auto width = static_cast<std::uint64_t>(top - kept) + 1;
    return {kept, top, folds, table<std::uint64_t>(fits ? 0 : width + width / 4 + 8, resource())};
  }

  void extend(extension&& wider, const log_mapping& mapping) noexcept {
    const std::uint64_t folded = total(low_, wider.low - 1);
    const auto width = static_cast<std::size_t>(wider.high - wider.low) + 1;
    if (wider.room.size() == 0) {
      // Bins left behind are never read again: once it has folded, `low_` can only rise.
      counts_ = {counts_.data() + (wider.low - low_), width};
    } else {
      const std::span<std::uint64_t> moved = wider.room.span().subspan((wider.room.size() - width) / 2, width);
      for (std::int32_t index = wider.low > low_ ? wider.low : low_; index <= high(); ++index) {
        moved[static_cast<std::size_t>(index - wider.low)] = count_at(index);
      }
      room_ = std::move(wider.room);
      counts_ = moved;
    }
    counts_[0] += folded;
    low_ = wider.low;
    collapsed_ = collapsed_ || wider.folds;
    finder_ = bin_finder(mapping, low_, high());
  }

  void add(std::int32_t index, std::uint64_t weight, const log_mapping& mapping, std::int32_t max_bins) {
    if (empty() || index > high() || (index < low_ && !collapsed_)) {
      extend(prepare(index, index, max_bins), mapping);
    }
    counts_[slot_of(index)] += weight;
  }

  /// `other`, which may be this store, must lie within what this one was extended to.
  void absorb(const bin_store& other) noexcept {
    for (std::int32_t index = other.low_; index <= other.high(); ++index) {
      counts_[slot_of(index)] += other.count_at(index);
    }
    collapsed_ = collapsed_ || other.collapsed_;
  }

  void clear() noexcept {
    room_ = table<std::uint64_t>(resource());
    counts_ = {};
    low_ = 0;
    collapsed_ = false;
    finder_ = {};
  }

  void save(byte_writer& out) const {
    out.varint(2 * std::uint64_t{counts_.size()} + (collapsed_ ? 1 : 0));
    if (!empty()) {
      out.signed_varint(low_);
      for (const std::uint64_t count : counts_) {
        out.varint(count);
      }
    }
  }

  /// Fills an empty store, and adds its counts to `total_count`.
  void load(byte_reader& in, const log_mapping& mapping, std::int32_t max_bins, std::uint64_t& total_count) {
    const auto limit = static_cast<std::uint64_t>(max_bins);
    const std::uint64_t header = in.varint("the doubled bin count", 0, 2 * limit + 1);
    const auto width = static_cast<std::int32_t>(header / 2);
    const bool collapsed = header % 2 != 0;
    in.require(!collapsed || width == max_bins, {"a collapsed store has ", width, " bins; it must have ", max_bins});
    const std::int64_t first = width == 0 ? 0 : in.signed_varint();
    if (width == 0 || !in.holds(header / 2) ||
        !in.require(first >= mapping.lowest_index() && first <= mapping.highest_index() - width + 1,
                    {"the ", width, " bins from ", first, " on reach outside the range of a double"})) {
      return;
    }
    const auto low = static_cast<std::int32_t>(first);
    extend({low, low + width - 1, collapsed, table<std::uint64_t>(header / 2, resource())}, mapping);
    for (std::uint64_t& count : counts_) {
      count = in.varint("a bin's count", 0, UINT64_MAX - total_count);
      total_count += count;
    }
    in.require(counts_.front() != 0 && counts_.back() != 0, {"a store's first or last bin is empty"});
  }

  friend bool operator==(const bin_store& left, const bin_store& right) noexcept {
    return left.low_ == right.low_ && left.collapsed_ == right.collapsed_ &&
           left.counts_.size() == right.counts_.size() &&
           (left.empty() || std::memcmp(left.counts_.data(), right.counts_.data(), left.counts_.size_bytes()) == 0);
  }

 private:
  [[nodiscard]] std::size_t slot_of(std::int32_t index) const noexcept {
    return index > low_ ? static_cast<std::size_t>(index - low_) : 0;
  }

  table<std::uint64_t> room_;
  std::span<std::uint64_t> counts_;
  std::int32_t low_ = 0;
  bool collapsed_ = false;
  bin_finder finder_;
};

}  // namespace inkling::inline v1::detail
