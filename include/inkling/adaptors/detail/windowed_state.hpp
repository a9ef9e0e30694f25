#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/adaptors/detail/parts.hpp>
#include <inkling/core/facade.hpp>
#include <memory_resource>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace inkling::inline v1 {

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
      : windowed_state(blank_of(first, resource), resource) {
    ring_.reserve(to_size(checked_count("buckets", goal.buckets, 1, max_buckets)));
    while (ring_.size() < goal.buckets) {
      ring_.push_back(copy_on(ring_.empty() ? first : blank_, resource));
    }
  }

  windowed_state(const windowed_state& other, resource_ptr resource)
      : windowed_state(copy_on(other.blank_, resource), resource) {
    ring_.reserve(other.ring_.size());
    for (std::size_t age = 0; age < other.ring_.size(); ++age) {
      ring_.push_back(copy_on(other.at(age), resource));
    }
  }

  [[nodiscard]] options parameters() const noexcept { return {ring_.size()}; }
  [[nodiscard]] resource_ptr resource() const noexcept { return ring_.get_allocator().resource(); }
  [[nodiscard]] std::string describe() const { return concat({ring_.size(), " buckets"}); }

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
    std::pmr::vector<S> fresh(resource());
    fresh.reserve(count);
    while (fresh.size() < count) {
      fresh.push_back(copy_on(blank_, resource()));
    }
    for (S& bucket : fresh) {
      current_ = (current_ == 0 ? ring_.size() : current_) - 1;
      current() = std::move(bucket);
    }
  }

  void clear() { advance(ring_.size()); }

  void merge(const windowed_state& other) {
    if (ring_.size() != other.ring_.size()) {
      fail(errc::incompatible,
           {"cannot merge windows of ", describe(), " and ", other.describe(), "; both need the same number"});
    }
    windowed_state merged(*this, resource());  // so that a late refusal changes nothing
    for (std::size_t age = 0; age < ring_.size(); ++age) {
      merged.at(age).merge(other.at(age));
    }
    ring_.swap(merged.ring_);
    current_ = merged.current_;
  }

  void save(byte_writer& out) const
    requires serializable<S>
  {
    for (const S& bucket : ring_) {  // one may have been assigned to, and the frame names a single hasher
      require_same_hasher(blank_, bucket);
    }
    out.varint(ring_.size());
    access::save(blank_, out);
    for (std::size_t age = 0; age < ring_.size(); ++age) {
      access::save(at(age), out);
    }
  }

  template <std::copy_constructible Hash>
  static std::optional<windowed_state> load(byte_reader& in, const Hash& hash, resource_ptr resource) {
    const std::uint64_t count = in.varint("the bucket count", 1, max_buckets);
    std::optional<S> part = access::load<S>(in, hash, resource);
    if (!part || !in.require(part->empty(), {"the window's blank bucket is not empty"})) {
      return std::nullopt;
    }
    windowed_state state(std::move(*part), resource);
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
  windowed_state(S blank, resource_ptr resource) : blank_(std::move(blank)), ring_(resource) {}

  S blank_;
  std::pmr::vector<S> ring_;
  std::size_t current_ = 0;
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
}  // namespace inkling::inline v1
