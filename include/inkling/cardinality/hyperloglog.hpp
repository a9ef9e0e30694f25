#pragma once

#include <inkling/cardinality/detail/hyperloglog/hyperloglog_state.hpp>
#include <inkling/cardinality/detail/sifting_facade.hpp>
#include <inkling/core/bounded.hpp>
#include <inkling/core/confidence.hpp>

namespace inkling { inline namespace v1 {

/// Counts distinct keys, in the form that Redis, Spark and DataSketches share.
/// Guarantee: a standard error of 1.04 / sqrt(2^precision): 0.81% at the default. Small sets are counted almost
/// exactly; where that ends the estimate does not fall, and only there has it a bias, of under a third of that error.
/// Sketches of any two precisions merge, to the lower one, and the order never shows.
/// Cost: 4 bytes a key until that reaches six bits a register: 12 KiB at the default, which is what `bytes_for` gives.
/// `insert` returns true if the sketch changed.
/// Paper: Ertl, "New cardinality estimation algorithms for HyperLogLog sketches", 2017.
///
///     inkling::hyperloglog<std::string> visitors;
///     visitors.insert("alice");
///     std::cout << visitors.estimate();
template <class Key, hasher<Key> Hash = default_hasher>
class hyperloglog : public detail::sifting_facade<hyperloglog<Key, Hash>, detail::hyperloglog_state, Key, Hash> {
 public:
  using hyperloglog::sifting_facade::sifting_facade;

  /// The number of distinct keys. It reads every register, and keeps nothing.
  [[nodiscard]] bounded<double> estimate(confidence wanted = {}) const { return this->state_.estimate(wanted); }
};

}}  // namespace inkling::v1
