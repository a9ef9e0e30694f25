#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/table.hpp>
#include <inkling/quantile/detail/ddsketch/saved_bins.hpp>
#include <inkling/simd/dispatch.hpp>
#include <memory>
#include <new>
#include <span>
#include <utility>
#include <vector>

namespace inkling { inline namespace v1 { namespace detail {

enum class bin_sign : std::uint8_t { positive, negative };

inline constexpr std::array bin_signs = {bin_sign::positive, bin_sign::negative};

/// What a store needs to know of its sketch, and has no room to repeat.
struct bin_rules {
  const log_mapping& mapping;
  std::int32_t max_bins;
};

/// The bins of both signs, in memory proportional to those that are occupied. A full log is sorted, and the window
/// placed anew; the log's size keeps that to logarithmic time for each entry, whatever the values and their order.
/// Blocks only grow, to double at least, so an arena gives out at most twice what is in use.
///
/// Every change first makes room, which may throw but only moves counts, and then adds, which cannot throw.
class bin_store {
 public:
  explicit bin_store(resource_ptr resource) noexcept : resource_(resource) {}

  bin_store(const bin_store& other, resource_ptr resource) : bin_store(resource) {
    for (const bin_sign sign : bin_signs) {
      copy(other.side(sign), at(sign));
    }
  }

  bin_store(bin_store&& other) noexcept : sides_(std::exchange(other.sides_, {})), resource_(other.resource_) {}

  bin_store(const bin_store&) = delete;
  bin_store& operator=(const bin_store&) = delete;
  bin_store& operator=(bin_store&&) = delete;
  ~bin_store() { clear(); }

  [[nodiscard]] resource_ptr resource() const noexcept { return resource_; }
  [[nodiscard]] const bin_side& side(bin_sign sign) const noexcept { return sides_[static_cast<std::size_t>(sign)]; }
  /// The caller may add to the counts that it points to.
  [[nodiscard]] const bin_window& window(bin_sign sign) noexcept { return *at(sign).window; }

  [[nodiscard]] std::size_t heap_bytes() const noexcept {
    std::size_t bytes = 0;
    for (const bin_side& bins : sides_) {
      bytes += bins.has_window() ? bin_window::bytes_for(bins.window->room.size()) : 0;
      bytes += bins.log != nullptr ? bin_log::bytes_for(bins.log->capacity) : 0;
    }
    return bytes;
  }

  void clear() noexcept {
    for (bin_side& bins : sides_) {
      free_window(bins);
      free_log(bins);
      bins = {};
    }
  }

  /// Asks for what an insert of a positive value reads first, and for the end of the log.
  INKLING_INLINE void prefetch() const noexcept {
    const bin_side& bins = side(bin_sign::positive);
    simd::prefetch(bins.window);
    simd::prefetch(&bins.window->used);
    if (bins.log != nullptr) {
      simd::prefetch(bins.log);
      simd::prefetch(bins.log->entries() + bins.logged);
    }
  }

  /// The count must not be 0.
  INKLING_INLINE void add(bin_sign sign, indexed_count bin, bin_rules rules) {
    bin_side& bins = at(sign);
    if (bins.logged == bins.log_capacity() && !bins.window->room.contains(bin.index)) {
      make_room(bins, {&bin, 1}, rules);
    }
    put(bins, bin, rules.mapping);
  }

  void merge(const std::array<saved_bins, 2>& saved, bin_rules rules) {
    std::array<std::vector<indexed_count>, 2> lists;  // empty where their bins fit as they lie
    std::array collapsed_through{saved[0].collapsed_through, saved[1].collapsed_through};
    for (std::size_t sign = 0; sign < 2; ++sign) {
      const bin_range range = saved[sign].range;
      const bool folds = range.size() > static_cast<std::size_t>(rules.max_bins);
      if (!range.empty() && (folds || !sides_[sign].window->room.contains(range))) {
        lists[sign] = saved[sign].list();
        if (folds) {
          fold_into(range.high - rules.max_bins + 1, lists[sign]);
          collapsed_through[sign] = (std::max)(collapsed_through[sign], lists[sign].front().index);
        }
        make_room(sides_[sign], lists[sign], rules);
      }
    }
    for (std::size_t sign = 0; sign < 2; ++sign) {
      if (lists[sign].empty()) {
        put_saved(*sides_[sign].window, saved[sign], rules.mapping);
      } else {
        put_each(sides_[sign], lists[sign], rules.mapping);
      }
      sides_[sign].collapsed_through = (std::max)(sides_[sign].collapsed_through, collapsed_through[sign]);
    }
  }

  /// `other` may be this store.
  void merge(const bin_store& other, std::int32_t other_max_bins, bin_rules rules) {
    std::array<std::vector<indexed_count>, 2> lists;  // empty where their bins fit as they lie
    std::array<std::int32_t, 2> collapsed_through{};
    for (std::size_t sign = 0; sign < 2; ++sign) {
      const ordered_bins theirs(other.sides_[sign], (std::min)(other_max_bins, rules.max_bins));
      collapsed_through[sign] = theirs.collapsed_through();
      if (theirs.folds() || !has_room(sides_[sign], other.sides_[sign])) {
        lists[sign] = theirs.list();
        make_room(sides_[sign], lists[sign], rules);
      }
    }
    for (std::size_t sign = 0; sign < 2; ++sign) {
      if (lists[sign].empty()) {
        put_side(sides_[sign], other.sides_[sign], rules.mapping);
      } else {
        put_each(sides_[sign], lists[sign], rules.mapping);
      }
      sides_[sign].collapsed_through = (std::max)(sides_[sign].collapsed_through, collapsed_through[sign]);
    }
  }

 private:
  // A log has 5, 10, 20, ... entries, so ten values of any signs take at most 15.
  static constexpr std::size_t first_log_capacity = 5;
  static constexpr std::size_t longest_unchecked_log = 20;
  static constexpr std::size_t longest_unsorted_log = 80;
  static constexpr std::size_t counters_per_log_entry = 32;

  [[nodiscard]] bin_side& at(bin_sign sign) noexcept { return sides_[static_cast<std::size_t>(sign)]; }

  static std::size_t count_outside(std::span<const indexed_count> bins, bin_range room) noexcept {
    return static_cast<std::size_t>(
        std::count_if(bins.begin(), bins.end(), [room](indexed_count bin) { return !room.contains(bin.index); }));
  }

  static bool has_room(const bin_side& bins, const bin_side& more) noexcept {
    const bin_range room = bins.window->room;
    const bin_range wanted = more.window->used;
    const std::span<const logged_bin> log = more.entries();
    const auto outside =
        std::count_if(log.begin(), log.end(), [room](const logged_bin& bin) { return !room.contains(bin.index()); });
    return (wanted.empty() || room.contains(wanted)) &&
           static_cast<std::size_t>(outside) <= bins.log_capacity() - bins.logged;
  }

  static void widen(bin_window& window, bin_range more, const log_mapping& mapping) noexcept {
    const bin_range used = window.used;
    if (used.empty()) {
      window.use(more, mapping);
    } else if (more.low < used.low || more.high > used.high) {
      window.use({(std::min)(used.low, more.low), (std::max)(used.high, more.high)}, mapping);
    }
  }

  static void append(bin_side& bins, indexed_count bin) noexcept {
    std::construct_at(bins.log->entries() + bins.logged++, bin);
  }

  INKLING_INLINE static void put(bin_side& bins, indexed_count bin, const log_mapping& mapping) noexcept {
    bin_window& window = *bins.window;
    if (window.room.contains(bin.index)) {
      widen(window, {bin.index, bin.index}, mapping);
      window.counts[bin.index - window.used.low] += bin.count;
    } else {
      append(bins, bin);
    }
  }

  /// For bins that rise.
  static void put_each(bin_side& bins, std::span<const indexed_count> more, const log_mapping& mapping) noexcept {
    bin_window& window = *bins.window;
    const bin_range room = window.room;
    bin_range reached;
    for (const indexed_count bin : more) {
      if (room.contains(bin.index)) {
        window.counters()[bin.index - room.low] += bin.count;
        reached = {reached.empty() ? bin.index : reached.low, bin.index};
      } else {
        append(bins, bin);
      }
    }
    if (!reached.empty()) {
      widen(window, reached, mapping);
    }
  }

  /// The window must have room for them all.
  static void put_saved(bin_window& window, const saved_bins& more, const log_mapping& mapping) noexcept {
    if (!more.range.empty()) {
      widen(window, more.range, mapping);
      more.for_each(
          [counts = window.counts, low = window.used.low](indexed_count bin) { counts[bin.index - low] += bin.count; });
    }
  }

  static void put_side(bin_side& bins, const bin_side& more, const log_mapping& mapping) noexcept {
    if (const bin_range used = more.window->used; !used.empty()) {
      widen(*bins.window, used, mapping);
      bin_count* target = bins.window->counts + (used.low - bins.window->used.low);
      for (const bin_count count : more.window->used_counts()) {
        *target++ += count;
      }
    }
    for (const logged_bin& bin : more.entries()) {
      put(bins, {bin.index(), bin.count()}, mapping);
    }
  }

  /// For bins that rise.
  INKLING_NOINLINE void make_room(bin_side& bins, std::span<const indexed_count> more, bin_rules rules) {
    const std::size_t entries = bins.logged + count_outside(more, bins.window->room);
    if (entries <= bins.log_capacity()) {
      return;
    }
    const bool is_young = !bins.has_window() && entries <= longest_unsorted_log;
    if (is_young && (entries <= longest_unchecked_log || has_few_repeats(bins.entries()))) {
      reserve_log(bins, entries);
    } else if (bins.has_window() || more.size() != 1 || !open_window(bins, rules)) {
      rearrange(bins, more, rules);
    }
  }

  /// True only if at least two thirds of the entries are different bins, so that sorting would save little.
  static bool has_few_repeats(std::span<const logged_bin> log) noexcept {
    std::bitset<512> seen;
    std::size_t repeats = 0;
    for (const logged_bin& bin : log) {
      const std::size_t bit = static_cast<std::uint32_t>(bin.index()) % seen.size();
      repeats += seen[bit] ? 1U : 0U;
      seen[bit] = true;
    }
    return 3 * repeats <= log.size();
  }

  /// The usual way to a first window, which needs no sorting: a full log moves into it whole, if its values pay for all
  /// the counters between them. False if they do not.
  bool open_window(bin_side& bins, bin_rules rules) {
    const std::span<const logged_bin> log = bins.entries();
    const ordered_bins ordered(bins, rules.max_bins);
    const bin_range range = ordered.range();
    if (ordered.folds() || range.size() > (std::min)(log.size() * counters_per_value, small_window)) {
      return false;
    }
    place_window(bins, room_for(range, 0));
    bins.window->use(range, rules.mapping);
    for (const logged_bin& bin : log) {
      bins.window->counts[bin.index() - range.low] += bin.count();
    }
    bins.logged = 0;
    return true;
  }

  /// Moves the window to where the bins crowd, counting those about to come, and leaves a third of the log free.
  void rearrange(bin_side& bins, std::span<const indexed_count> more, bin_rules rules) {
    const ordered_bins ordered(bins, rules.max_bins);
    const std::vector<indexed_count> held = ordered.list();
    const bin_range room =
        room_for(more.size() == 1 ? window_range(held) : window_range(joined(held, more)), bins.window->room.size());
    const std::size_t outside = count_outside(held, room);
    const std::size_t spare =
        (std::max)({count_outside(more, room), outside / 2, room.size() / counters_per_log_entry});
    reserve_log(bins, outside + spare);
    place_window(bins, room);
    bins.logged = 0;
    bins.collapsed_through = ordered.collapsed_through();
    put_each(bins, held, rules.mapping);
  }

  static std::vector<indexed_count> joined(std::span<const indexed_count> left, std::span<const indexed_count> right) {
    std::vector<indexed_count> both(left.size() + right.size());
    std::merge(left.begin(), left.end(), right.begin(), right.end(), both.begin(),
               [](const indexed_count& first, const indexed_count& second) { return first.index < second.index; });
    return both;
  }

  /// `wanted` with spare bins on both sides, which keep rising and falling streams in the window.
  static bin_range room_for(bin_range wanted, std::size_t present_size) noexcept {
    const std::size_t width = wanted.size();
    const bool fits = width + width / 4 <= present_size;
    const std::size_t size = fits ? present_size : (std::max)(width + width / 2 + 8, 2 * present_size);
    const std::int32_t low = wanted.low - static_cast<std::int32_t>((size - width) / 2);
    return {low, static_cast<std::int32_t>(low + static_cast<std::int64_t>(size) - 1)};
  }

  /// Empties the window, unless it throws.
  void place_window(bin_side& bins, bin_range room) {
    if (room.empty()) {
      return;
    }
    void* memory = bins.window;
    if (room.size() != bins.window->room.size()) {
      checked_table_bytes(room.size(), sizeof(bin_count));
      memory = resource_->allocate(bin_window::bytes_for(room.size()), alignof(bin_window));
      free_window(bins);
    }
    bins.window = ::new (memory) bin_window{{}, nullptr, {}, room};
    std::uninitialized_fill_n(bins.window->counters(), room.size(), bin_count{0});
  }

  void reserve_log(bin_side& bins, std::size_t entries) {
    if (entries <= bins.log_capacity()) {
      return;
    }
    std::size_t capacity = first_log_capacity;
    while (capacity < entries) {
      capacity *= 2;
    }
    checked_table_bytes(capacity, sizeof(logged_bin));
    auto* const log = ::new (resource_->allocate(bin_log::bytes_for(capacity), alignof(bin_log)))
        bin_log{static_cast<std::uint32_t>(capacity)};
    std::uninitialized_copy_n(bins.entries().data(), bins.logged, log->entries());
    free_log(bins);
    bins.log = log;
  }

  void copy(const bin_side& from, bin_side& to) {
    reserve_log(to, from.logged);
    for (const logged_bin& bin : from.entries()) {
      append(to, {bin.index(), bin.count()});
    }
    to.collapsed_through = from.collapsed_through;
    place_window(to, from.window->room);
    if (const bin_window& source = *from.window; !source.used.empty()) {
      bin_window& window = *to.window;
      window.finder = source.finder;
      window.used = source.used;
      window.counts = window.counters() + (source.used.low - source.room.low);
      std::copy_n(source.counts, source.used.size(), window.counts);
    }
  }

  void free_window(const bin_side& bins) noexcept {
    if (bins.has_window()) {
      resource_->deallocate(bins.window, bin_window::bytes_for(bins.window->room.size()), alignof(bin_window));
    }
  }

  void free_log(const bin_side& bins) noexcept {
    if (bins.log != nullptr) {
      resource_->deallocate(bins.log, bin_log::bytes_for(bins.log->capacity), alignof(bin_log));
    }
  }

  std::array<bin_side, 2> sides_{};
  resource_ptr resource_;
};

}}}  // namespace inkling::v1::detail
