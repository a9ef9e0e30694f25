#pragma once

#include <inkling/adaptors/detail/concurrent/atomic_bloom.hpp>
#include <inkling/adaptors/detail/concurrent/atomic_count_min.hpp>
#include <inkling/adaptors/detail/concurrent/atomic_hyperloglog.hpp>
#include <inkling/adaptors/detail/concurrent/lock_free.hpp>
#include <inkling/adaptors/detail/concurrent/locked.hpp>
#include <inkling/adaptors/detail/concurrent/sharded.hpp>
#include <inkling/membership/detail/filter_queries.hpp>
#include <iosfwd>
#include <memory_resource>
#include <type_traits>
#include <utility>

namespace inkling { inline namespace v1 {
namespace detail {

template <class S, structure_kind Kind>
concept of_kind = serializable<S> && access::frame_type_of<S>().kind == Kind && access::frame_type_of<S>().windows == 0;

/// In an index the later insert of an id must win, and a window may hold anything. Neither need be serializable.
template <class S>
concept is_kept_whole = structure<S> && lockable_whole<S> && requires {
  requires state_of<S>::kind == structure_kind::minhash_lsh || state_of<S>::kind == structure_kind::windowed;
};

template <mergeable S>
consteval auto pick_concurrent_base() {
  if constexpr (of_kind<S, structure_kind::bloom_filter> || of_kind<S, structure_kind::blocked_bloom_filter>) {
    return std::type_identity<filter_queries<lock_free<S, atomic_bloom<state_of<S>>>>>{};
  } else if constexpr (of_kind<S, structure_kind::hyperloglog>) {
    return std::type_identity<lock_free<S, atomic_hyperloglog>>{};
  } else if constexpr (of_kind<S, structure_kind::count_min>) {
    return std::type_identity<lock_free<S, atomic_count_min<state_of<S>>>>{};
  } else if constexpr (membership_filter<S> && lockable_whole<S>) {
    return std::type_identity<locked_filter<S>>{};  // merged shards could pass the rate, or the capacity
  } else if constexpr (is_kept_whole<S>) {
    return std::type_identity<locked<S>>{};
  } else {
    return std::type_identity<sharded<S>>{};
  }
}

template <mergeable S>
using concurrent_base = typename decltype(pick_concurrent_base<S>())::type;

}  // namespace detail

/// Lets any number of threads use one structure. Inserts and queries are lock-free for Bloom, blocked Bloom,
/// HyperLogLog and Count-Min. Other filters, indexes and windows are kept whole behind a lock. Any other mergeable `S`
/// is kept in shards, and asked through `snapshot()`.
/// Guarantee: a query or `snapshot()` sees every insert that returned before it began. `take()` returns the contents
/// and starts afresh: each insert is wholly in one result. An insert that overlaps `clear()` may be lost.
/// It cannot be copied or moved, and `S`'s memory resource must be safe to use from many threads.
///
///     inkling::concurrent seen(inkling::bloom_filter<std::string>({.capacity = 50'000'000}));
///     if (seen.insert(url)) crawl(url);  // from any thread
template <mergeable S>
class concurrent : public detail::concurrent_base<S> {
 public:
  using structure_type = S;

  concurrent()
    requires std::default_initializable<S>
      : concurrent(S{}) {}

  /// Takes over `contents`, with its options, hasher and resource.
  explicit concurrent(S contents) : detail::concurrent_base<S>(std::move(contents)) {}

  /// A plain copy, on the default resource.
  [[nodiscard]] S snapshot() const { return this->snapshot_on(std::pmr::get_default_resource()); }

  [[nodiscard]] bool empty() const { return this->snapshot_on(std::pmr::new_delete_resource()).empty(); }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const concurrent& shared) {
    return out << "concurrent(" << shared.snapshot_on(std::pmr::new_delete_resource()) << ")";
  }
};

}}  // namespace inkling::v1
