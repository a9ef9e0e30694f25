#pragma once

#include <inkling/cardinality/detail/sifting_facade.hpp>
#include <inkling/cardinality/detail/theta/theta_overlap.hpp>
#include <inkling/cardinality/detail/theta/theta_state.hpp>
#include <memory_resource>

namespace inkling { inline namespace v1 {

/// Counts distinct keys, and those of any union, intersection or difference of sets: it keeps the k smallest hashes.
/// Guarantee: exact up to k keys; then unbiased, with a standard error of about 1 / sqrt(k). An intersection or
/// difference has the error of the hashes that are left in it, and its bounds say so.
/// Cost: at most 16 k bytes, and about 8 k saved. Most inserts end at one comparison; `insert` returns whether the
/// sketch changed.
/// Paper: Dasgupta, Lang, Rhodes and Thaler, "A Framework for Estimating Stream Expression Cardinalities", 2016.
///
///     inkling::theta_sketch<std::string> monday, tuesday;
///     monday.insert(user);
///     std::cout << intersect(monday, tuesday).estimate();
template <class Key, hasher<Key> Hash = default_hasher>
class theta_sketch : public detail::sifting_facade<theta_sketch<Key, Hash>, detail::theta_state, Key, Hash> {
 public:
  using theta_sketch::sifting_facade::sifting_facade;

  [[nodiscard]] bounded<double> estimate(confidence wanted = {}) const { return this->state_.estimate(wanted); }

  /// The share of the union's keys that are in both sets; exactly 0 if either is empty.
  [[nodiscard]] bounded<double> jaccard(const theta_sketch& other, confidence wanted = {}) const {
    detail::require_same_hasher(*this, other);
    if (this->empty() || other.empty()) {
      return {};
    }
    return detail::theta_overlap(this->state_, other.state_, detail::theta_overlap::part::shared).jaccard(wanted);
  }
};

/// A sketch of the keys in both sets, with the smaller k. Like a copy, it lives on `resource`, not on the inputs'.
template <class Key, hasher<Key> Hash>
[[nodiscard]] theta_sketch<Key, Hash> intersect(
    const theta_sketch<Key, Hash>& left, const theta_sketch<Key, Hash>& right,
    std::pmr::memory_resource* resource = std::pmr::get_default_resource()) {
  detail::require_same_hasher(left, right);
  return {detail::from_state,
          detail::intersection_of(detail::access::state(left), detail::access::state(right),
                                  detail::checked_resource(resource)),
          left.hash_function()};
}

/// A sketch of the keys in `left` but not in `right`, with the k of `left`.
template <class Key, hasher<Key> Hash>
[[nodiscard]] theta_sketch<Key, Hash> subtract(const theta_sketch<Key, Hash>& left,
                                               const theta_sketch<Key, Hash>& right,
                                               std::pmr::memory_resource* resource = std::pmr::get_default_resource()) {
  detail::require_same_hasher(left, right);
  return {detail::from_state,
          detail::difference_of(detail::access::state(left), detail::access::state(right),
                                detail::checked_resource(resource)),
          left.hash_function()};
}

}}  // namespace inkling::v1
