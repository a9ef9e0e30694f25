#pragma once

#include <cstddef>
#include <initializer_list>
#include <inkling/adaptors/detail/parts.hpp>
#include <inkling/core/hasher.hpp>
#include <mutex>
#include <span>
#include <type_traits>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

template <class S>
concept lockable_whole = mergeable<S> && clearable<S> && std::is_nothrow_move_constructible_v<S>;

/// One `S` behind one lock, for a structure whose parts would not merge into what a single one holds.
template <lockable_whole S>
class locked {
 public:
  static constexpr bool is_lock_free = false;

  explicit locked(S&& contents) : whole_(std::move(contents)) {}

  /// Takes, returns and refuses what `S::insert` does.
  template <class Item = item_of<S>, class... More>
    requires inserts<S, Item, More...>
  auto insert(Item&& item, More&&... more) {
    const std::scoped_lock lock(mutex_);
    return whole_.insert(std::forward<Item>(item), std::forward<More>(more)...);
  }

  template <std::ranges::input_range Range = std::initializer_list<item_of<S>>>
    requires inserts_range<S, Range>
  void insert_range(Range&& items) {
    const std::scoped_lock lock(mutex_);
    whole_.insert_range(items);
  }

  [[nodiscard]] S take() {
    const std::scoped_lock lock(mutex_);
    S taken = copy_on(whole_, resource_of(whole_));
    whole_.clear();
    return taken;
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    whole_.clear();
  }

  [[nodiscard]] auto parameters() const
    requires requires(const S& part) { part.parameters(); }
  {
    const std::scoped_lock lock(mutex_);
    return whole_.parameters();
  }

  [[nodiscard]] std::size_t memory_bytes() const {
    const std::scoped_lock lock(mutex_);
    return sizeof(*this) + memory_bytes_of(whole_) - sizeof(S);
  }

 protected:
  [[nodiscard]] S snapshot_on(resource_ptr resource) const {
    const std::scoped_lock lock(mutex_);
    return copy_on(whole_, resource);
  }

  mutable std::mutex mutex_;
  S whole_;
};

/// Adds a filter's own calls.
template <lockable_whole S>
  requires membership_filter<S>
class locked_filter : public locked<S> {
 public:
  using key_type = typename S::key_type;
  using locked<S>::locked;

  template <key_or_hashed<key_type> Argument = key_type>
  [[nodiscard]] bool try_insert(const Argument& key)
    requires requires(S& filter) { filter.try_insert(key); }
  {
    const std::scoped_lock lock(this->mutex_);
    return this->whole_.try_insert(key);
  }

  template <key_or_hashed<key_type> Argument = key_type>
  bool erase(const Argument& key)
    requires requires(S& filter) { filter.erase(key); }
  {
    const std::scoped_lock lock(this->mutex_);
    return this->whole_.erase(key);
  }

  template <key_or_hashed<key_type> Argument = key_type>
  [[nodiscard]] bool may_contain(const Argument& key) const {
    const std::scoped_lock lock(this->mutex_);
    return this->whole_.may_contain(key);
  }

  template <key_range<key_type> Range = std::initializer_list<key_type>, std::ranges::contiguous_range Answers>
  std::size_t may_contain_each(Range&& keys, Answers&& out) const {
    const std::scoped_lock lock(this->mutex_);
    return this->whole_.may_contain_each(keys, out);
  }

  [[nodiscard]] double false_positive_rate() const {
    const std::scoped_lock lock(this->mutex_);
    return this->whole_.false_positive_rate();
  }

  /// It takes no lock, since nothing changes the hasher.
  template <key_or_hashed<key_type> Argument = key_type>
  [[nodiscard]] hashed hash_of(const Argument& key) const
    requires requires(const S& filter) { filter.hash_of(key); }
  {
    return this->whole_.hash_of(key);
  }
};

}}}  // namespace inkling::v1::detail
