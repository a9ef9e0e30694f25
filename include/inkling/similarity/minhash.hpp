#pragma once

#include <inkling/core/bounded.hpp>
#include <inkling/core/confidence.hpp>
#include <inkling/simd/keyed_facade.hpp>
#include <inkling/similarity/detail/minhash/minhash_state.hpp>
#include <inkling/similarity/shingles.hpp>

namespace inkling { inline namespace v1 {

/// Estimates how similar two sets are: the size of their intersection over the size of their union.
/// Guarantee: unbiased at every size, with a standard error of at most 0.5 / sqrt(slots) once the slots are full.
/// Cost: 4 bytes a slot; one hash and one slot a key. A merge gives exactly the sketch of the union.
/// Method: one permutation hashing. Each key falls into one slot, which keeps the smallest hash that it has seen.
///
///     inkling::minhash<std::string> first({.slots = 128}), second({.slots = 128});
///     first.insert_range(inkling::shingles(text, 5));
///     inkling::bounded<double> similarity = first.jaccard(second);
template <class Key, hasher<Key> Hash = default_hasher>
class minhash : public detail::keyed_facade<minhash<Key, Hash>, detail::minhash_state, Key, Hash> {
 public:
  using minhash::keyed_facade::keyed_facade;

  /// From 0 to 1; exactly 0 if either set is empty. Other slots or another hasher is an incompatible_error.
  [[nodiscard]] bounded<double> jaccard(const minhash& other, confidence wanted = {}) const {
    detail::require_same_hasher(*this, other);
    return this->state_.jaccard(other.state_, wanted);
  }
};

}}  // namespace inkling::v1
