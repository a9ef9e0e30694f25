#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <inkling/quantile/detail/ddsketch/log_mapping.hpp>
#include <span>

// How the bins of one sign lie in memory. Where they crowd, a window has a counter for every bin. All others, and all
// of a small sketch's, are appended to a log. Which bin is where depends on the order of the values; no answer does.

namespace inkling { inline namespace v1 { namespace detail {

using bin_count = std::uint64_t;

/// Below every bin's number.
inline constexpr std::int32_t no_bin = INT32_MIN;

struct indexed_count {
  std::int32_t index;
  bin_count count;

  friend bool operator==(const indexed_count&, const indexed_count&) = default;
};

/// The bins from `low` to `high`.
struct bin_range {
  std::int32_t low = 0;
  std::int32_t high = -1;

  [[nodiscard]] bool empty() const noexcept { return high < low; }
  [[nodiscard]] std::size_t size() const noexcept { return static_cast<std::size_t>(std::int64_t{high} - low + 1); }
  [[nodiscard]] bool contains(std::int32_t index) const noexcept { return index >= low && index <= high; }
  [[nodiscard]] bool contains(bin_range other) const noexcept { return contains(other.low) && contains(other.high); }
};

/// The head of an allocation, in which a counter follows for each bin of `room`.
struct alignas(bin_count) bin_window {
  bin_finder finder;            ///< For `used`.
  bin_count* counts = nullptr;  ///< Those of `used`.
  bin_range used;               ///< Both ends are occupied, and all counters outside are 0.
  bin_range room;

  [[nodiscard]] static std::size_t bytes_for(std::size_t bins) noexcept {
    return sizeof(bin_window) + bins * sizeof(bin_count);
  }
  [[nodiscard]] bin_count* counters() noexcept { return reinterpret_cast<bin_count*>(this + 1); }
  [[nodiscard]] std::span<const bin_count> used_counts() const noexcept { return {counts, used.size()}; }

  void use(bin_range bins, const log_mapping& mapping) noexcept {
    used = bins;
    counts = counters() + (bins.low - room.low);
    finder = bin_finder(mapping, bins.low, bins.high);
  }
};

/// Stands in for a missing window, so that an insert need not test for one. It has no room, so it is never written.
inline constinit bin_window no_window;

/// An `indexed_count` without its padding.
class logged_bin {
 public:
  explicit logged_bin(indexed_count bin) noexcept : index_(bin.index), count_(std::bit_cast<halves>(bin.count)) {}

  [[nodiscard]] std::int32_t index() const noexcept { return index_; }
  [[nodiscard]] bin_count count() const noexcept { return std::bit_cast<bin_count>(count_); }

 private:
  using halves = std::array<std::uint32_t, 2>;

  std::int32_t index_;
  halves count_;
};

/// The head of an allocation, in which `capacity` entries follow.
struct bin_log {
  std::uint32_t capacity;

  [[nodiscard]] static std::size_t bytes_for(std::size_t entries) noexcept {
    return sizeof(bin_log) + entries * sizeof(logged_bin);
  }
  [[nodiscard]] logged_bin* entries() noexcept { return reinterpret_cast<logged_bin*>(this + 1); }
};

/// The bins of one sign, by magnitude. `bin_store` owns the memory.
struct bin_side {
  bin_window* window = &no_window;
  bin_log* log = nullptr;  ///< In no order and with repeats, but never a bin of the window's room.
  std::uint32_t logged = 0;
  std::int32_t collapsed_through = no_bin;  ///< This bin and those below it may also count smaller magnitudes.

  [[nodiscard]] bool has_window() const noexcept { return !window->room.empty(); }
  [[nodiscard]] std::size_t log_capacity() const noexcept { return log == nullptr ? 0 : log->capacity; }
  [[nodiscard]] std::span<const logged_bin> entries() const noexcept {
    return {log == nullptr ? nullptr : log->entries(), logged};
  }
};

inline constexpr unsigned counters_per_value = 8;
inline constexpr std::size_t small_window = 2048;

/// The range of `bins`, which rise, that best repays a counter for each bin in it; empty if none does. Each value pays
/// for a few counters, and each bin for at most `most_per_bin`, so an outlier never stretches the range to itself.
inline bin_range densest_range(std::span<const indexed_count> bins, std::int64_t most_per_bin) noexcept {
  constexpr std::int64_t least_gain = 128;
  // Kadane's maximum subarray.
  bin_range best;
  std::int64_t best_gain = least_gain;
  bin_range run;
  std::int64_t gain = 0;
  for (const auto [index, count] : bins) {
    gain -= std::int64_t{index} - run.high;
    if (gain < 0 || run.empty()) {
      gain = 0;
      run.low = index;
    }
    run.high = index;
    gain += count < static_cast<bin_count>(most_per_bin / counters_per_value)
                ? static_cast<std::int64_t>(count) * counters_per_value
                : most_per_bin;
    if (gain > best_gain) {
      best_gain = gain;
      best = run;
    }
  }
  return best;
}

/// The bins to give a window. Busy bins may span wide gaps for the sake of speed, but only while the window is small.
inline bin_range window_range(std::span<const indexed_count> bins) noexcept {
  const bin_range generous = densest_range(bins, 512);
  return generous.size() <= small_window ? generous : densest_range(bins, 8);
}

}}}  // namespace inkling::v1::detail
