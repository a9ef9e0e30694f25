#pragma once

#include <concepts>
#include <cstdint>
#include <inkling/core/detail/facade.hpp>
#include <inkling/similarity/detail/minhash_lsh/minhash_lsh_state.hpp>
#include <inkling/similarity/minhash.hpp>
#include <vector>

namespace inkling { inline namespace v1 {

template <class Sketch>
concept minhash_sketch = std::same_as<Sketch, minhash<typename Sketch::key_type, typename Sketch::hasher_type>>;

/// Finds the documents that are similar to one, without looking at the rest.
/// Guarantee: from 128 slots up, a pair at `threshold` + 0.1 is found 95 times in 100; identical sets always are.
/// Cost: 4 bytes a slot and about 14 a band for each document, 700 at the defaults. A call reads a chain a band.
/// Method: locality-sensitive hashing. The slots are cut into bands, and documents that share a band are compared.
///
///     inkling::minhash_lsh<int, inkling::minhash<std::string>> index({.threshold = 0.8, .slots = 128});
///     index.insert(7, sketch);
///     for (auto [id, similarity] : index.query(other)) report(id, similarity);
template <document_id Id, minhash_sketch Sketch>
class minhash_lsh
    : public detail::facade<minhash_lsh<Id, Sketch>, detail::minhash_lsh_state<Id>,
                            detail::key_hashing<typename Sketch::key_type, typename Sketch::hasher_type>> {
 public:
  using id_type = Id;
  using sketch_type = Sketch;
  using match = minhash_lsh_match<Id>;

  using minhash_lsh::facade::facade;

  /// True if `id` is new; otherwise its sketch is replaced. In every call, a sketch with other slots or another hasher
  /// than the index is an incompatible_error. An id that `Id` cannot hold is a parameter_error here, and absent below.
  template <key_like<Id> Argument = Id>
  bool insert(const Argument& id, const Sketch& sketch) {
    return this->state_.insert(detail::as_key<Id>(id), checked_slots(sketch));
  }

  /// True if `id` was there.
  template <key_like<Id> Argument = Id>
  bool erase(const Argument& id) {
    return detail::fits<Id>(id) && this->state_.erase(detail::as_key<Id>(id));
  }

  template <key_like<Id> Argument = Id>
  [[nodiscard]] bool contains(const Argument& id) const {
    return detail::fits<Id>(id) && this->state_.contains(detail::as_key<Id>(id));
  }

  /// The first `limit` candidates whose estimate reaches the threshold: most similar first, then by id.
  [[nodiscard]] std::vector<match> query(const Sketch& sketch, std::uint64_t limit = UINT64_MAX) const {
    return this->state_.query(checked_slots(sketch), limit);
  }

  /// One key a band, or none for an empty sketch. Documents that share a key are candidates, so a corpus too large for
  /// one index can be joined on this one column. The keys are the same on every machine.
  [[nodiscard]] std::vector<std::uint64_t> band_keys(const Sketch& sketch) const {
    const detail::table<std::uint64_t> keys = this->state_.band_keys(checked_slots(sketch));
    return {keys.begin(), keys.end()};
  }

  [[nodiscard]] std::uint64_t band_count() const noexcept { return this->state_.band_count(); }
  /// In slots.
  [[nodiscard]] std::uint64_t band_width() const noexcept { return this->state_.band_width(); }

 private:
  [[nodiscard]] detail::slot_span checked_slots(const Sketch& sketch) const {
    detail::require_same_hasher(*this, sketch);
    detail::require_same_slots(this->parameters().slot_count(), sketch.parameters().slot_count());
    return detail::access::state(sketch).ranks();
  }
};

}}  // namespace inkling::v1
