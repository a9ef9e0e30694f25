#pragma once

#include <inkling/cardinality/detail/exaloglog/exaloglog_state.hpp>
#include <inkling/cardinality/detail/sifting_facade.hpp>
#include <inkling/core/bounded.hpp>
#include <inkling/core/confidence.hpp>

namespace inkling { inline namespace v1 {

/// Counts distinct keys with HyperLogLog's error in 43% less space. No other system reads it.
/// Guarantee: a standard error of 0.362 / sqrt(2^precision): 0.80% at the default. Small sets are counted almost
/// exactly; where that ends the estimate does not fall, and only there has it a bias, of under a third of that error.
/// Sketches of any two precisions merge, to the lower one, and the order never shows.
/// Cost: 4 bytes a key until that reaches 28 bits a register: 7 KiB at the default, which is what `bytes_for` gives.
/// `insert` returns true if the sketch changed.
/// Paper: Ertl, "ExaLogLog: Space-Efficient and Practical Approximate Distinct Counting up to the Exa-Scale", 2025.
///
///     inkling::exaloglog<std::string> visitors;
///     visitors.insert("alice");
///     std::cout << visitors.estimate();
template <class Key, hasher<Key> Hash = default_hasher>
class exaloglog : public detail::sifting_facade<exaloglog<Key, Hash>, detail::exaloglog_state, Key, Hash> {
 public:
  using exaloglog::sifting_facade::sifting_facade;

  /// The most likely number of distinct keys. It reads every register, and keeps nothing.
  [[nodiscard]] bounded<double> estimate(confidence wanted = {}) const { return this->state_.estimate(wanted); }
};

}}  // namespace inkling::v1
