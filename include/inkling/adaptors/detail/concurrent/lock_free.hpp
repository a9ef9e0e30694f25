#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <inkling/core/bounded.hpp>
#include <inkling/core/confidence.hpp>
#include <inkling/core/detail/facade.hpp>
#include <inkling/simd/hash_blocks.hpp>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

template <class Engine>
concept atomic_engine = requires(Engine& engine, resource_ptr resource) {
  { engine.snapshot(resource) } -> std::same_as<decltype(engine.take())>;
  engine.insert_block(hash_block(), hash_block());
};

/// The calls of `S`, on an engine that any number of threads may use at once.
template <structure S, atomic_engine Engine>
class lock_free : public key_hashing<typename S::key_type, typename S::hasher_type> {
  static constexpr bool skips_keys =
      ignoring_hasher<typename S::hasher_type, typename S::key_type> && cardinality_sketch<S>;

 public:
  using key_type = typename S::key_type;
  static constexpr bool is_lock_free = true;

  explicit lock_free(S contents)
      : lock_free::key_hashing(contents.hash_function()),
        goal_(contents.parameters()),
        state_(std::move(access::state(contents))) {}

  template <key_or_hashed<key_type> Argument = key_type>
  INKLING_INLINE auto insert(const Argument& key) {
    const std::uint64_t hash = this->hash_of(key).value;
    if constexpr (skips_keys) {
      return hash != ignored_hash && state_.insert(hash);
    } else {
      return state_.insert(hash);
    }
  }

  template <key_or_hashed<key_type> Argument = key_type, std::integral Weight>
    requires frequency_sketch<S>
  INKLING_INLINE void insert(const Argument& key, Weight weight) {
    state_.insert(this->hash_of(key).value, checked_weight(weight));
  }

  template <key_range<key_type> Range = std::initializer_list<key_type>>
  void insert_range(Range&& keys) {
    for_each_hash_block(*this, keys, [this](hash_block ready, hash_block upcoming) {
      if constexpr (skips_keys) {
        for (const std::uint64_t hash : ready) {
          insert(hashed{hash});
        }
      } else {
        state_.insert_block(ready, upcoming);
      }
    });
  }

  [[nodiscard]] bounded<double> estimate(confidence wanted = {}) const
    requires cardinality_sketch<S>
  {
    return state_.estimate_count(wanted);
  }

  template <key_or_hashed<key_type> Argument = key_type>
    requires frequency_sketch<S>
  [[nodiscard]] bounded<std::uint64_t> estimate(const Argument& key) const {
    return fits<key_type>(key) ? state_.estimate(this->hash_of(key).value) : bounded<std::uint64_t>();
  }

  [[nodiscard]] std::uint64_t total_weight() const noexcept
    requires frequency_sketch<S>
  {
    return state_.total();
  }

  [[nodiscard]] S take() {
    typename S::hasher_type hash = this->hash_function();  // first, since a copy may throw
    return access::make<S>(state_.take(), std::move(hash));
  }

  void clear() { state_.clear(); }

  [[nodiscard]] typename S::options parameters() const noexcept { return goal_; }
  [[nodiscard]] std::size_t memory_bytes() const noexcept { return sizeof(*this) + state_.heap_bytes(); }

 protected:
  [[nodiscard]] S snapshot_on(resource_ptr resource) const {
    return access::make<S>(state_.snapshot(resource), this->hash_function());
  }

  typename S::options goal_;
  Engine state_;
};

}}}  // namespace inkling::v1::detail
