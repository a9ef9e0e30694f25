#pragma once

#include <cstddef>
#include <exception>
#include <initializer_list>
#include <inkling/adaptors/detail/parts.hpp>
#include <inkling/adaptors/detail/shard_lock.hpp>
#include <inkling/adaptors/detail/threads.hpp>
#include <memory_resource>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

namespace inkling::inline v1::detail {

/// A copy of `S` behind its own lock for each stripe of threads, made when one of them first inserts.
template <mergeable S>
class sharded {
 public:
  static constexpr bool is_lock_free = false;

  explicit sharded(S&& contents) : blank_(blank_of(contents, resource_of(contents))) {
    shards_[0].part.emplace(std::move(contents));
  }

  /// Takes what `S::insert` takes. It returns nothing: one shard cannot tell whether a key is new.
  template <class Item = item_of<S>, class... More>
    requires inserts<S, Item, More...>
  void insert(Item&& item, More&&... more) {
    update([&](S& part) { part.insert(std::forward<Item>(item), std::forward<More>(more)...); });
  }

  template <std::ranges::input_range Range = std::initializer_list<item_of<S>>>
    requires inserts_range<S, Range>
  void insert_range(Range&& items) {
    update([&](S& part) { part.insert_range(items); });
  }

  [[nodiscard]] S snapshot() const {
    std::optional<S> merged;
    for (const shard& each : shards_) {
      const std::scoped_lock lock(each.mutex);
      gather(each, std::pmr::get_default_resource(), merged);
    }
    return merged ? std::move(*merged) : blank_;
  }

  /// With every lock held, so that a merge which throws has removed nothing.
  [[nodiscard]] S take() {
    std::unique_lock<shard_lock> locks[max_stripes];
    std::optional<S> merged;
    for (std::size_t index = 0; index < max_stripes; ++index) {
      locks[index] = std::unique_lock(shards_[index].mutex);
      gather(shards_[index], resource_of(blank_), merged);
    }
    // The result is made first, since even a move may throw.
    const clear_on_success finish{shards_};
    return merged ? std::move(*merged) : copy_on(blank_, resource_of(blank_));
  }

  void clear() {
    for (shard& each : shards_) {
      const std::scoped_lock lock(each.mutex);
      each.part.reset();
    }
  }

  [[nodiscard]] auto parameters() const
    requires requires(const S& part) { part.parameters(); }
  {
    return blank_.parameters();
  }

  [[nodiscard]] std::size_t memory_bytes() const {
    std::size_t total = sizeof(*this) + memory_bytes_of(blank_) - sizeof(S);
    for (const shard& each : shards_) {
      const std::scoped_lock lock(each.mutex);
      total += each.part ? memory_bytes_of(*each.part) - sizeof(S) : 0;
    }
    return total;
  }

 private:
  struct alignas(stripe_alignment) shard {
    mutable shard_lock mutex;
    std::optional<S> part;
  };

  struct clear_on_success {
    std::span<shard> shards;
    int exceptions_before = std::uncaught_exceptions();

    ~clear_on_success() {
      if (std::uncaught_exceptions() == exceptions_before) {
        for (shard& each : shards) {
          each.part.reset();
        }
      }
    }
  };

  shard& own_shard() noexcept { return shards_[thread_number() & stripe_mask_]; }

  template <std::invocable<S&> Change>
  INKLING_INLINE void update(Change change) {
    shard& own = own_shard();
    const std::scoped_lock lock(own.mutex);
    change(own.part ? *own.part : start(own));
  }

  INKLING_NOINLINE S& start(shard& own) { return own.part.emplace(copy_on(blank_, resource_of(blank_))); }

  static void gather(const shard& each, resource_ptr resource, std::optional<S>& merged) {
    // A frequency sketch that has decayed to nothing still has the slack that keeps its bounds true.
    if (!each.part || (!frequency_sketch<S> && is_known_empty(*each.part))) {
      return;
    }
    if (merged) {
      merged->merge(*each.part);
    } else {
      merged.emplace(copy_on(*each.part, resource));
    }
  }

  shard shards_[max_stripes];
  S blank_;
  std::size_t stripe_mask_ = stripe_count() - 1;
};

}  // namespace inkling::inline v1::detail
