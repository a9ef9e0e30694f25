#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/adaptors/detail/parts.hpp>
#include <inkling/adaptors/detail/windowed/filter_buckets.hpp>
#include <inkling/core/detail/facade.hpp>
#include <memory_resource>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace inkling { inline namespace v1 {

struct windowed_options {
  std::uint64_t buckets = 0;  ///< How many periods are kept, the current one included: 1 to 2^20. It has no default.

  friend bool operator==(const windowed_options&, const windowed_options&) = default;
};

namespace detail {

/// What a frame's header says about the buckets.
template <mergeable S>
struct bucket_type {};

template <mergeable S>
  requires serializable<S>
struct bucket_type<S> {
  static constexpr frame_type bucket_frame = access::frame_type_of<S>();
};

/// A ring of buckets, and one blank to renew them from.
template <mergeable S>
class windowed_state : public bucket_type<S> {
 public:
  using options = windowed_options;
  static constexpr structure_kind kind = structure_kind::windowed;
  static constexpr std::uint64_t max_buckets = std::uint64_t{1} << 20;

  windowed_state(const S& first, const options& goal, resource_ptr resource)
      : windowed_state(blank_of(first, resource), checked_count("buckets", goal.buckets, 1, max_buckets), resource) {
    detail::share_rate(blank_, buckets_);
    ring_.reserve(buckets_);
    ring_.push_back(copy_on(first, resource));
    detail::share_rate(ring_.front(), buckets_);
    while (ring_.size() < buckets_) {
      ring_.push_back(copy_on(blank_, resource));
    }
  }

  windowed_state(const windowed_state& other, resource_ptr resource)
      : windowed_state(copy_on(other.blank_, resource), other.buckets_, resource) {
    may_overfill_ = other.may_overfill_;
    ring_.reserve(other.ring_.size());
    for (std::size_t age = 0; age < other.ring_.size(); ++age) {
      ring_.push_back(copy_on(other.at(age), resource));
    }
  }

  [[nodiscard]] options parameters() const noexcept { return {buckets_}; }
  [[nodiscard]] resource_ptr resource() const noexcept { return ring_.get_allocator().resource(); }
  [[nodiscard]] std::string describe() const { return concat({buckets_, " buckets"}); }

  [[nodiscard]] bool empty() const {
    std::size_t age = 0;
    while (age < ring_.size() && is_known_empty(at(age))) {
      ++age;
    }
    return age == ring_.size();
  }

  [[nodiscard]] std::size_t heap_bytes() const {
    std::size_t total = memory_bytes_of(blank_) - sizeof(S) + (ring_.capacity() - ring_.size()) * sizeof(S);
    for (const S& bucket : ring_) {
      total += memory_bytes_of(bucket);
    }
    return total;
  }

  [[nodiscard]] S& current() noexcept { return ring_[current_]; }
  [[nodiscard]] S& at(std::size_t age) noexcept { return ring_[(current_ + age) % ring_.size()]; }
  [[nodiscard]] const S& at(std::size_t age) const noexcept { return ring_[(current_ + age) % ring_.size()]; }

  /// Expired buckets are replaced, not cleared: a merge may have coarsened them.
  void advance(std::uint64_t periods) {
    const std::size_t count = periods < ring_.size() ? to_size(periods) : ring_.size();
    std::vector<S> fresh;
    fresh.reserve(count);
    while (fresh.size() < count) {
      fresh.push_back(copy_on(blank_, resource()));
    }
    for (S& bucket : fresh) {
      current_ = (current_ == 0 ? ring_.size() : current_) - 1;
      current() = std::move(bucket);
    }
  }

  void clear() {
    if (ring_.empty()) {
      revive();
    } else {
      advance(buckets_);
    }
  }

  /// The merge of the newest `count` buckets.
  [[nodiscard]] S merged(std::size_t count, resource_ptr resource) const {
    S result = copy_on(at(0), resource);
    for (std::size_t age = 1; age < count; ++age) {
      detail::unite(result, at(age));
    }
    if constexpr (overfills<S>) {
      if (!may_overfill_) {
        require_within_capacity(result);
      }
    }
    return result;
  }

  void merge(const windowed_state& other) {
    merge_by_age(other, [](S& ours, const S& theirs) { ours.merge(theirs); });
  }

  // These two let a window be another's bucket.

  void unite(const windowed_state& other)
    requires unites<S>
  {
    merge_by_age(other, detail::unite<S>);
  }

  void share_rate(std::uint64_t shares)
    requires shares_rate<S>
  {
    detail::share_rate(blank_, shares * buckets_);
    for (S& bucket : ring_) {
      detail::share_rate(bucket, shares * buckets_);
    }
  }

  void save(byte_writer& out) const
    requires serializable<S>
  {
    for (const S& bucket : ring_) {  // one may have been assigned to, and the frame names a single hasher
      require_same_hasher(blank_, bucket);
    }
    out.varint(ring_.size());
    if constexpr (overfills<S>) {
      out.varint(may_overfill_ ? 1 : 0);
    }
    access::save(blank_, out);
    for (std::size_t age = 0; age < ring_.size(); ++age) {
      access::save(at(age), out);
    }
  }

  template <std::copy_constructible Hash>
  static std::optional<windowed_state> load(byte_reader& in, const Hash& hash, resource_ptr resource) {
    const std::uint64_t count = in.varint("the bucket count", 1, max_buckets);
    const bool may_overfill =
        overfills<S> && (in.version() == 1 || in.varint("the exemption from the capacity", 0, 1) == 1);
    std::optional<S> part = access::load<S>(in, hash, resource);
    if (!part || !in.require(part->empty(), {"the window's blank bucket is not empty"})) {
      return std::nullopt;
    }
    windowed_state state(std::move(*part), count, resource);
    state.may_overfill_ = may_overfill;
    while (state.ring_.size() < count) {
      part = access::load<S>(in, hash, resource);
      if (!part) {
        return std::nullopt;
      }
      state.ring_.push_back(std::move(*part));
    }
    return state;
  }

  friend bool operator==(const windowed_state& left, const windowed_state& right) {
    bool same = left.ring_.size() == right.ring_.size() && left.blank_ == right.blank_;
    for (std::size_t age = 0; same && age < left.ring_.size(); ++age) {
      same = left.at(age) == right.at(age);
    }
    return same;
  }

 private:
  windowed_state(S blank, std::uint64_t buckets, resource_ptr resource)
      : blank_(std::move(blank)), ring_(resource), buckets_(to_size(buckets)) {}

  /// Gives a window that was moved from its buckets back.
  void revive() {
    if constexpr (clearable<S>) {
      blank_.clear();
    }
    std::pmr::vector<S> ring(resource());
    ring.reserve(buckets_);
    while (ring.size() < buckets_) {
      ring.push_back(copy_on(blank_, resource()));
    }
    ring_.swap(ring);
    current_ = 0;
  }

  /// Merges in place, which asks the resource for no second window, and puts the buckets back after a refusal.
  template <std::invocable<S&, const S&> Merge>
  void merge_by_age(const windowed_state& other, Merge merge_bucket) {
    if (buckets_ != other.buckets_) {
      fail(errc::incompatible,
           {"cannot merge windows of ", describe(), " and ", other.describe(), "; both need the same number"});
    }
    std::vector<S> before;
    before.reserve(buckets_);
#if INKLING_HAS_EXCEPTIONS
    try {
#endif
      for (std::size_t age = 0; age < buckets_; ++age) {
        // Only the library's own types promise that moving back from another resource cannot fail.
        S saved = copy_on(at(age), has_facade<S> ? std::pmr::new_delete_resource() : resource());
        merge_bucket(at(age), other.at(age));
        before.push_back(std::move(saved));
      }
      if constexpr (shares_rate<S>) {  // the rates of all buckets add, so their merge must be possible too
        static_cast<void>(merged(buckets_, std::pmr::new_delete_resource()));
      }
#if INKLING_HAS_EXCEPTIONS
    } catch (...) {
      for (std::size_t age = 0; age < before.size(); ++age) {
        at(age) = std::move(before[age]);
      }
      throw;
    }
#endif
    may_overfill_ = may_overfill_ || other.may_overfill_;
  }

  S blank_;
  std::pmr::vector<S> ring_;  // empty only after a move
  std::size_t buckets_;
  std::size_t current_ = 0;
  bool may_overfill_ = false;  // buckets from a version 1 frame are merged whatever their rate
};

/// A window has its buckets' hasher, if they have one.
template <mergeable S>
struct window_hashing {
  using type = no_hashing;
  static no_hasher of(const S& /*unused*/) noexcept { return {}; }
};

template <mergeable S>
  requires hasher<typename S::hasher_type, typename S::key_type> &&
           requires(const S& bucket) { bucket.hash_function(); }
struct window_hashing<S> {
  using type = key_hashing<typename S::key_type, typename S::hasher_type>;
  static typename S::hasher_type of(const S& bucket) { return bucket.hash_function(); }
};

}  // namespace detail
}}  // namespace inkling::v1
