#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <functional>
#include <inkling/core/detail/table.hpp>
#include <inkling/quantile/detail/numbers.hpp>
#include <inkling/quantile/detail/sort.hpp>
#include <iterator>
#include <memory>
#include <memory_resource>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace inkling { inline namespace v1 { namespace detail {

inline constexpr std::uint64_t kll_min_k = 8;
inline constexpr std::uint64_t kll_max_k = 65535;
inline constexpr unsigned kll_max_height = 64;

/// What a level `depth` below the top may hold: k (2/3)^depth to the nearest, and at least 8, as in DataSketches.
constexpr std::size_t kll_level_capacity(std::uint64_t k, unsigned depth) noexcept {
  constexpr unsigned deepest = 23;  // even the largest k is under 8 there
  std::uint64_t divisor = 1;
  for (unsigned step = 0; step < depth && step < deepest; ++step) {
    divisor *= 3;
  }
  const std::uint64_t capacity = depth < deepest ? ((2 * k << depth) / divisor + 1) / 2 : 0;
  return to_size(capacity > kll_min_k ? capacity : kll_min_k);
}

/// A value that keeps memory of its own on the array's resource. Moving it to another resource copies, and may throw.
template <class T>
inline constexpr bool takes_resource = std::uses_allocator_v<T, std::pmr::polymorphic_allocator<T>>;
template <class First, class Second>
inline constexpr bool takes_resource<std::pair<First, Second>> = takes_resource<First> || takes_resource<Second>;
template <class... Members>
inline constexpr bool takes_resource<std::tuple<Members...>> = (takes_resource<Members> || ...);

/// A comparison whose copies do not throw, so that a sketch that is moved from can keep its own. One that owns memory,
/// as a `std::function` may, is shared.
template <std::copy_constructible Compare>
class kept_comparison {
 public:
  explicit kept_comparison(Compare less) : less_(std::make_shared<const Compare>(std::move(less))) {}
  [[nodiscard]] const Compare& get() const noexcept { return *less_; }

 private:
  std::shared_ptr<const Compare> less_;
};

template <std::copy_constructible Compare>
  requires std::is_nothrow_copy_constructible_v<Compare>
class kept_comparison<Compare> {
 public:
  explicit kept_comparison(const Compare& less) noexcept : less_(less) {}
  [[nodiscard]] const Compare& get() const noexcept { return less_; }

 private:
  INKLING_NO_UNIQUE_ADDRESS Compare less_;
};

/// KLL's values in one array: three `reserved` places, then the levels from the top down. A value on level h stands for
/// 2^h. The levels below `base()` are empty, the base is in arrival order, and those above it are sorted. Nothing here
/// throws but for want of memory or in a copy of a value.
template <std::copyable T, std::predicate<const T&, const T&> Compare>
class kll_levels {
 public:
  static constexpr std::size_t reserved = 3;
  static constexpr bool plain_numbers =
      sketch_number<T> && (std::same_as<Compare, std::less<T>> || std::same_as<Compare, std::less<>>);

  kll_levels(Compare less, resource_ptr resource) : items(resource), less_(std::move(less)) {}
  kll_levels(const kll_levels& other, std::size_t capacity, resource_ptr resource)
      : items(resource), shape_(other.shape_), less_(other.less_) {
    items.reserve(capacity);
    items.insert(items.end(), other.items.begin(), other.items.end());
  }
  kll_levels(kll_levels&& other) noexcept
      // NOLINTNEXTLINE(performance-move-constructor-init): `other` keeps its comparison
      : items(std::move(other.items)), shape_(std::exchange(other.shape_, {})), less_(other.less_) {}
  kll_levels(const kll_levels&) = delete;
  kll_levels& operator=(const kll_levels&) = delete;
  kll_levels& operator=(kll_levels&&) = delete;
  ~kll_levels() = default;

  std::pmr::vector<T> items;  // NOLINT(misc-non-private-member-variables-in-classes): the state appends to it

  [[nodiscard]] INKLING_INLINE bool less(const T& left, const T& right) const { return less_.get()(left, right); }
  [[nodiscard]] const Compare& comparison() const noexcept { return less_.get(); }
  [[nodiscard]] unsigned height() const noexcept { return shape_.height; }
  [[nodiscard]] unsigned base() const noexcept { return shape_.base; }
  [[nodiscard]] std::size_t size() const noexcept { return items.empty() ? 0 : items.size() - reserved; }

  [[nodiscard]] bool has_room() const noexcept { return items.size() != items.capacity(); }

  /// Empty for a level that is not in use.
  [[nodiscard]] std::span<const T> level(unsigned index) const noexcept {
    if (items.empty() || index < base() || index >= height()) {
      return {};
    }
    return {items.data() + begin_of(index), end_of(index) - begin_of(index)};
  }

  /// Forgets the shape, for an array that is empty or holds only the reserved places.
  void reset(unsigned base = 0) noexcept {
    shape_ = {};
    shape_.base = static_cast<std::uint8_t>(base);
    shape_.height = static_cast<std::uint8_t>(base + 1);
  }

  /// Takes over the values of `other`, which is on another resource. If they do not fit in the array, or if it is to
  /// `shrink`, a new one has room for `capacity`.
  void take(kll_levels& other, std::size_t capacity, bool shrink) {
    if (takes_resource<T> || shrink || other.items.size() > items.capacity()) {
      std::pmr::vector<T> fresh(items.get_allocator());
      fresh.reserve(takes_resource<T> ? other.items.size() : capacity);
      fresh.assign(std::make_move_iterator(other.items.begin()), std::make_move_iterator(other.items.end()));
      items.swap(fresh);
    } else {
      items.clear();
      items.assign(std::make_move_iterator(other.items.begin()), std::make_move_iterator(other.items.end()));
    }
    shape_ = other.shape_;
  }

  void grow() noexcept { shape_.starts[shape_.height++] = 0; }

  /// Says that the values appended from here on are on level `index`: for filling the levels from the top down.
  void start_level(unsigned index) noexcept { shape_.starts[index] = static_cast<std::uint32_t>(size()); }

  /// Copies `source(0)` and on into a level; sorted, unless it is the base. The array must have room for them.
  template <std::invocable<std::size_t> Source>
  void add(unsigned index, std::size_t count, Source source) {
    const std::size_t old_end = end_of(index);
    const std::size_t old_size = items.size();
    for (std::size_t next = 0; next < count; ++next) {
      items.push_back(source(next));
    }
    if (index == base() || count == 0) {
      return;
    }
    T* const data = items.data();
    for (std::size_t from = old_size; from-- > old_end;) {
      data[from + count] = std::move(data[from]);
    }
    for (std::size_t ours = old_end, left = count; left > 0;) {
      if (ours > begin_of(index) && less(source(left - 1), data[ours - 1])) {
        data[ours + left - 1] = std::move(data[ours - 1]);
        --ours;
      } else {
        data[ours + left - 1] = source(left - 1);
        --left;
      }
    }
    for (unsigned lower = base(); lower < index; ++lower) {
      shape_.starts[lower] += static_cast<std::uint32_t>(count);
    }
  }

  /// The array must have room for them.
  void append(std::span<const T> values)
    requires sketch_number<T>
  {
    for (const T value : values) {
      items.push_back(without_negative_zero(value));
    }
  }

  void sort_base() {
    T* const first = items.data() + begin_of(base());
    if constexpr (plain_numbers) {
      sort_numbers(first, items.size() - begin_of(base()));
    } else {
      sort_values(first, items.size() - begin_of(base()), comparison());
    }
  }

  /// Promotes every other value of a sorted level below the top, from place `first` (0 or 1), and drops those between.
  /// An odd level keeps its greatest value.
  void compact(unsigned index, std::size_t first) {
    T* const data = items.data();
    const std::size_t start = begin_of(index);
    const std::size_t half = (end_of(index) - start) / 2;
    if (half == 0) {
      return;
    }
    merge_alternate(data + begin_of(index + 1), start - begin_of(index + 1), half, first);
    const auto dropped = items.begin() + static_cast<std::ptrdiff_t>(start + half);
    items.erase(dropped, dropped + static_cast<std::ptrdiff_t>(half));
    shape_.starts[index] += static_cast<std::uint32_t>(half);
    for (unsigned lower = base(); lower < index; ++lower) {
      shape_.starts[lower] -= static_cast<std::uint32_t>(half);
    }
  }

  /// Gives up the base level, which must be empty.
  void raise_base() noexcept { ++shape_.base; }

 private:
  [[nodiscard]] std::size_t begin_of(unsigned index) const noexcept { return reserved + shape_.starts[index]; }
  [[nodiscard]] std::size_t end_of(unsigned index) const noexcept {
    return index == base() ? items.size() : begin_of(index - 1);
  }

  /// Merges every other one of the `2 * added` values behind the `kept` ones into those, from place `first`.
  void merge_alternate(T* target, std::size_t kept, std::size_t added, std::size_t first) {
#if INKLING_HAS_X86_SIMD
    if constexpr (plain_numbers && has_network<T>) {
      if (kept + added <= simd::bitonic::limit && simd::bitonic::available()) {
        simd::bitonic::merge(target, kept, target + kept + first, added, 2);
        return;
      }
    }
#endif
    // The survivors wait in the upper half, while the merge fills the lower half.
    T* const source = target + kept + added;
    for (std::size_t next = added - first; next-- > 0;) {
      source[next] = std::move(target[kept + 2 * next + first]);
    }
    while (kept > 0 && added > 0) {
      const bool keeps = less(source[added - 1], target[kept - 1]);
      if constexpr (plain_numbers) {  // a maximum, and so no branch
        target[kept + added - 1] = target[kept - 1] > source[added - 1] ? target[kept - 1] : source[added - 1];
      } else {
        target[kept + added - 1] = std::move(keeps ? target[kept - 1] : source[added - 1]);
      }
      kept -= static_cast<std::size_t>(keeps);
      added -= static_cast<std::size_t>(!keeps);
    }
    for (std::size_t index = 0; index < added; ++index) {
      target[index] = std::move(source[index]);
    }
  }

  struct shape {
    std::uint32_t starts[kll_max_height] = {};
    std::uint8_t height = 1;
    std::uint8_t base = 0;
  };

  shape shape_;
  INKLING_NO_UNIQUE_ADDRESS kept_comparison<Compare> less_;
};

}}}  // namespace inkling::v1::detail
