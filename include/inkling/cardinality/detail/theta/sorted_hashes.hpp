#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <inkling/core/detail/table.hpp>
#include <span>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

/// How many of the ascending `slots` are below `hash`.
inline std::size_t count_below(std::span<const std::uint64_t> cells, std::uint64_t hash) noexcept {
  if (cells.empty()) {
    return 0;
  }
  std::size_t first = 0;
  for (std::size_t left = cells.size(); left > 1; left -= left / 2) {
    first += cells[first + left / 2] < hash ? left / 2 : 0;
  }
  return first + (cells[first] < hash ? 1 : 0);
}

/// Copies the ascending `slots` without their repeats, and returns how many that leaves. `out` may be `slots`.
inline std::size_t copy_distinct(std::span<const std::uint64_t> cells, std::uint64_t* out) noexcept {
  if (cells.empty()) {
    return 0;
  }
  std::uint64_t previous = cells[0];
  std::size_t last = 0;
  for (const std::uint64_t hash : cells) {
    last += hash != previous ? 1 : 0;
    out[last] = hash;
    previous = hash;
  }
  return last + 1;
}

/// A set of hashes that is always in order, yet takes inserts like a hash table. The slots never descend, and a slot
/// that repeats its neighbour is a gap. Uniform hashes lie near the slot that their value predicts, with a gap close
/// by, so an insert takes constant time. No answer rests on that: hashes that crowd together are found by bisection,
/// and cost the square root of the size, as gaps are dealt out afresh.
class sorted_hashes {
 public:
  explicit sorted_hashes(resource_ptr resource) noexcept : slots_(resource) {}
  /// Takes hashes that strictly ascend.
  explicit sorted_hashes(table<std::uint64_t>&& hashes) noexcept : slots_(std::move(hashes)) {
    end_ = size_ = slots_.size();
  }
  sorted_hashes(const sorted_hashes& other, resource_ptr resource)
      : slots_(other.slots_, resource), end_(other.end_), size_(other.size_), scale_(other.scale_) {}
  sorted_hashes(sorted_hashes&& other) noexcept : slots_(other.resource()) { *this = std::move(other); }
  sorted_hashes& operator=(sorted_hashes&& other) noexcept {
    slots_ = std::move(other.slots_);
    end_ = std::exchange(other.end_, 0);
    size_ = std::exchange(other.size_, 0);
    effort_ = other.effort_;
    scale_ = other.scale_;
    return *this;
  }
  sorted_hashes(const sorted_hashes&) = delete;
  sorted_hashes& operator=(const sorted_hashes&) = delete;
  ~sorted_hashes() = default;

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return slots_.size_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return slots_.resource(); }
  /// The hashes in order, with repeats.
  [[nodiscard]] std::span<const std::uint64_t> all_slots() const noexcept { return {slots_.data(), end_}; }
  [[nodiscard]] std::span<const std::uint64_t> slots_up_to(std::uint64_t limit) const noexcept {
    return limit == UINT64_MAX ? all_slots() : all_slots().first(count_below(all_slots(), limit + 1));
  }

  /// The first slot that is not below `hash`.
  [[nodiscard]] INKLING_INLINE std::size_t position_of(std::uint64_t hash) noexcept {
    if (end_ >= window) {
      const std::size_t home = home_of(hash);
      const std::size_t first = (std::min)(home - (std::min)(home, window / 2), end_ - window);
      // Two rounds of comparisons that do not wait for each other end sooner than a bisection's five.
      const std::uint64_t* const nearby = slots_.data() + first;
      const auto is_below = [=](std::size_t slot) { return static_cast<std::size_t>(nearby[slot] < hash); };
      const std::size_t quarter = 4 * (is_below(3) + is_below(7) + is_below(11));
      const std::size_t below =
          quarter + (is_below(quarter) + is_below(quarter + 1)) + (is_below(quarter + 2) + is_below(quarter + 3));
      if ((below != 0 || first == 0) && (below != window || first == end_ - window)) [[likely]] {
        return first + below;
      }
      effort_ += window;
    }
    return count_below(all_slots(), hash);
  }

  [[nodiscard]] bool holds_at(std::size_t position, std::uint64_t hash) const noexcept {
    return position < end_ && slots_[position] == hash;
  }

  /// True if `count` hashes leave enough gaps.
  [[nodiscard]] bool has_room_for(std::size_t count) const noexcept { return count + count / 2 < slots_.size(); }

  /// Moves to `slot_count` slots, which must give room for the hashes. None is above `limit`.
  void reserve(std::size_t slot_count, std::uint64_t limit) {
    table<std::uint64_t> larger(slot_count, uninitialized, resource());
    copy_distinct(all_slots(), larger.data());
    slots_ = std::move(larger);
    spread(limit);
  }

  /// Holds these `hashes` instead, which strictly ascend, in at most `most_slots`. It keeps its table if it can, and
  /// otherwise at least doubles it, since an arena never gets an old one back.
  void assign(std::span<const std::uint64_t> hashes, std::size_t most_slots) {
    if (slots_.size() > most_slots) {
      slots_ = table<std::uint64_t>(hashes.size(), uninitialized, resource());
    } else if (slots_.size() < hashes.size()) {
      const std::size_t roomier = (std::max)(hashes.size(), 2 * slots_.size());
      slots_ = table<std::uint64_t>((std::min)(roomier, most_slots), uninitialized, resource());
    }
    std::ranges::copy(hashes, slots_.data());
    end_ = size_ = hashes.size();
    effort_ = slots_.size();  // there are no gaps, so the next insert should deal them out
    scale_ = 0;
  }

  /// Adds a new `hash` at its `position_of`, by shifting its neighbours into the nearest gap. There must be room.
  INKLING_INLINE void insert_at(std::size_t position, std::uint64_t hash) noexcept {
    std::uint64_t* const cells = slots_.data();
    const std::size_t end = end_;
    ++size_;
    for (std::size_t distance = 0;; ++distance) {
      if (const std::size_t gap = position - distance - 1; distance + 1 < position && cells[gap] == cells[gap - 1]) {
        for (std::size_t slot = position; slot-- > gap;) {
          std::swap(hash, cells[slot]);
        }
        effort_ += distance;
        return;
      }
      const std::size_t gap = position + distance;
      if (gap + 1 < end ? cells[gap] == cells[gap + 1] : gap == end && end < slots_.size()) {
        for (std::size_t slot = position; slot <= gap; ++slot) {
          std::swap(hash, cells[slot]);
        }
        end_ += gap == end ? 1 : 0;
        effort_ += distance;
        return;
      }
    }
  }

  /// Deals the gaps out afresh once looking for them has cost about as much as doing so.
  INKLING_INLINE void rebalance(std::uint64_t limit) noexcept {
    if (effort_ > slots_.size()) [[unlikely]] {
      copy_distinct(all_slots(), slots_.data());
      spread(limit);
    }
  }

  [[nodiscard]] std::uint64_t largest() const noexcept { return slots_[end_ - 1]; }

  std::uint64_t pop_largest() noexcept {
    const std::uint64_t dropped = largest();
    std::size_t end = end_ - 1;
    while (end != 0 && slots_[end - 1] == dropped) {
      --end;
    }
    end_ = end;
    --size_;
    return dropped;
  }

  void clear() noexcept { *this = sorted_hashes(resource()); }

 private:
  static constexpr std::size_t window = 16;

  /// For a hash up to the limit that `spread` was given. Only speed depends on how this rounds.
  [[nodiscard]] INKLING_INLINE std::size_t home_of(std::uint64_t hash) const noexcept {
    return static_cast<std::size_t>(
        static_cast<std::int64_t>(static_cast<double>(static_cast<std::int64_t>(hash >> 1)) * scale_));
  }

  /// Moves the hashes from the front of the table to their homes, or as near as leaves a gap after every fourth.
  INKLING_NOINLINE void spread(std::uint64_t limit) noexcept {
    std::uint64_t* const cells = slots_.data();
    const std::size_t count = size_;
    scale_ = static_cast<double>(slots_.size()) / (static_cast<double>(limit >> 1) + 1);
    effort_ = 0;
    std::memset(cells + count, 0, (slots_.size() - count) * sizeof(std::uint64_t));
    const std::uint64_t smallest = cells[0];
    std::size_t end = 0;
    std::size_t quarters = 4 * slots_.size();  // places are in quarters of a slot, and at least five apart
    for (std::size_t rank = count; rank-- > 0;) {
      const std::uint64_t hash = std::exchange(cells[rank], 0);
      const std::size_t home = 4 * home_of(hash);
      quarters = (std::min)(home > 5 * rank ? home : 5 * rank, quarters - 5);
      cells[quarters / 4] = hash;
      end = rank + 1 == count ? quarters / 4 + 1 : end;
    }
    std::uint64_t filler = smallest;
    for (std::size_t slot = 0; slot < end; ++slot) {
      filler = cells[slot] > filler ? cells[slot] : filler;
      cells[slot] = filler;
    }
    end_ = end;
  }

  table<std::uint64_t> slots_;
  std::size_t end_ = 0;
  std::size_t size_ = 0;
  std::size_t effort_ = 0;  ///< Slots visited beyond the first since the last `spread`.
  double scale_ = 0;
};

}}}  // namespace inkling::v1::detail
