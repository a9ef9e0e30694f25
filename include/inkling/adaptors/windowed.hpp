#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <inkling/adaptors/detail/windowed/windowed_state.hpp>
#include <limits>
#include <memory_resource>
#include <utility>

namespace inkling { inline namespace v1 {

/// Keeps one `S` for each of the last so many periods. The caller owns the clock, and says when a period ends.
/// Guarantee: `merged()` has the guarantee of `S` for all that was inserted in those periods. A filter's
/// rate is that of the whole window, and so is its `capacity`.
/// Cost: `buckets` + 1 structures. An insert costs what it does in `S`, and `merged` one merge a bucket.
///
///     inkling::windowed month(inkling::hyperloglog<std::uint64_t>{}, {.buckets = 720});
///     month.insert(user);
///     month.advance();  // every hour
///     std::cout << month.merged(24).estimate();
template <mergeable S>
class windowed
    : public detail::facade<windowed<S>, detail::windowed_state<S>, typename detail::window_hashing<S>::type> {
 public:
  using structure_type = S;
  using windowed::facade::facade;

  /// `first` becomes the current bucket, and gives the others their options and hasher, and their resource.
  windowed(const S& first, const windowed_options& goal) : windowed(first, goal, detail::resource_of(first)) {}

  windowed(const S& first, const windowed_options& goal, std::pmr::memory_resource* resource)
      : windowed::facade(detail::from_state, detail::windowed_state<S>(first, goal, detail::checked_resource(resource)),
                         detail::window_hashing<S>::of(first)) {}

  /// `S::insert`, on the current bucket.
  template <class Item = detail::item_of<S>, class... More>
    requires detail::inserts<S, Item, More...>
  INKLING_INLINE decltype(auto) insert(Item&& item, More&&... more) {
    return this->state_.current().insert(std::forward<Item>(item), std::forward<More>(more)...);
  }

  template <std::ranges::input_range Range = std::initializer_list<detail::item_of<S>>>
    requires detail::inserts_range<S, Range>
  void insert_range(Range&& items) {
    this->state_.current().insert_range(items);
  }

  /// Ends `periods` periods: as many of the oldest buckets go, and empty ones take their place.
  /// A negative count is a parameter_error, and so is a 32- or 64-bit one with its top bit set: `now - last` gives
  /// that when an unsigned clock steps back.
  template <std::integral Count = std::uint64_t>
  void advance(Count periods = 1) {
    if (std::cmp_less(periods, 0)) {
      detail::fail(errc::parameter, {"periods is ", periods, "; it must be 0 or more"});
    }
    if constexpr (std::unsigned_integral<Count> && sizeof(Count) >= 4) {
      if (periods > (std::numeric_limits<Count>::max)() / 2) {
        detail::fail(errc::parameter, {"periods is ", periods,
                                       ", which looks like a negative difference of unsigned "
                                       "times; its top bit must be clear. To empty the window, call clear()"});
      }
    }
    this->state_.advance(static_cast<std::uint64_t>(periods));
  }

  /// The bucket of `age` periods ago, 0 being the current one. `advance` and `merge` invalidate the reference.
  [[nodiscard]] S& bucket(std::uint64_t age) { return this->state_.at(checked_age(age)); }
  [[nodiscard]] const S& bucket(std::uint64_t age) const { return this->state_.at(checked_age(age)); }

  /// The merge of the newest `count` buckets, from 1 to all. A filter that would pass twice its rate is a
  /// capacity_error.
  [[nodiscard]] S merged(std::uint64_t count) const {
    detail::checked_count("count", count, 1, this->parameters().buckets);
    return this->state_.merged(detail::to_size(count), std::pmr::get_default_resource());
  }

  [[nodiscard]] S merged() const { return merged(this->parameters().buckets); }

 private:
  [[nodiscard]] std::size_t checked_age(std::uint64_t age) const {
    return detail::to_size(detail::checked_count("age", age, 0, this->parameters().buckets - 1));
  }
};

}}  // namespace inkling::v1
