#pragma once

#include <concepts>
#include <cstdint>
#include <inkling/frequency/detail/count_min/count_min_state.hpp>
#include <inkling/simd/keyed_facade.hpp>

namespace inkling { inline namespace v1 {

/// Estimates how often each key occurred, in memory fixed at construction. It keeps no keys.
/// Guarantee: never too low; for each key, more than `epsilon` * total too high with probability at most `delta`.
/// Cost: ln(1 / delta) rows of e / epsilon counters, 106 KiB at the default; a call touches one counter in each row.
/// Paper: Cormode and Muthukrishnan, "An Improved Data Stream Summary", J. Algorithms, 2005.
///
///     inkling::count_min<std::string> hits({.epsilon = 0.001, .delta = 0.01});
///     hits.insert(path);
///     std::cout << hits.estimate("/index.html");
template <class Key, hasher<Key> Hash = default_hasher, count_min_counter Counter = std::uint64_t>
class count_min
    : public detail::keyed_facade<count_min<Key, Hash, Counter>, detail::count_min_state<Counter>, Key, Hash> {
 public:
  using count_min::keyed_facade::keyed_facade;

  /// A negative weight is a parameter_error, and a total past what a `Counter` holds is a capacity_error.
  template <key_or_hashed<Key> Argument = Key, std::integral Weight = std::uint64_t>
  INKLING_INLINE void insert(const Argument& key, Weight weight = 1) {
    this->state_.insert(this->hash_of(key).value, detail::checked_weight(weight));
  }

  /// `value` and `upper` are never below the true count; `lower` is above it with probability at most `delta`.
  template <key_or_hashed<Key> Argument = Key>
  [[nodiscard]] INKLING_INLINE bounded<std::uint64_t> estimate(const Argument& key) const {
    return detail::fits<Key>(key) ? this->state_.estimate(this->hash_of(key).value) : bounded<std::uint64_t>();
  }

  /// After a decay, the nearest whole number.
  [[nodiscard]] std::uint64_t total_weight() const noexcept { return this->state_.ledger().total_weight(); }

  /// Multiplies every count and the total by `factor`, in [0, 1]. They keep their fractions, and the bounds stay true.
  void decay(double factor) { this->state_.decay(factor); }
};

}}  // namespace inkling::v1
