#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <inkling/core/detail/facade.hpp>
#include <inkling/reconciliation/detail/riblt/riblt_decoder_state.hpp>
#include <inkling/reconciliation/detail/riblt/riblt_encoder_state.hpp>
#include <memory_resource>
#include <span>
#include <utility>

// Finds the difference between two sets on two machines, at a cost that follows the difference and not the sets.
// Paper: Yang, Gilad and Alizadeh, "Practical Rateless Set Reconciliation", 2024.
//
//     inkling::riblt_encoder<std::uint64_t> sender(their_keys);
//     inkling::riblt_decoder<std::uint64_t> receiver(our_keys);
//     while (!receiver.decoded()) receiver.push(sender.next(64));
//     for (std::uint64_t key : receiver.remote_only()) fetch(key);

namespace inkling { inline namespace v1 {

/// A run of symbols, for the wire: about 17 bytes each for 8-byte keys. It knows its place in the stream, the set
/// that it came from and its hasher, so the decoder refuses one that is lost, repeated or foreign.
template <riblt_key Key, hasher<Key> Hash = default_hasher>
class riblt_batch
    : public detail::facade<riblt_batch<Key, Hash>, detail::riblt_batch_state<Key>, detail::key_hashing<Key, Hash>> {
 public:
  using riblt_batch::facade::facade;

  /// Of the first symbol.
  [[nodiscard]] std::uint64_t position() const noexcept { return this->state_.position(); }
  [[nodiscard]] std::span<const riblt_symbol<Key>> symbols() const noexcept {
    return {this->state_.symbols().data(), this->state_.size()};
  }
};

/// Turns a set into a stream of symbols, any long enough start of which tells a peer how its own set differs.
/// Guarantee: the stream depends only on the set, `irregular` and the hasher. Repeated keys count once.
/// Cost: 32 bytes a key besides the key, and about 2 ln(symbols) steps a key. Symbols are kept, so a second peer costs
/// nothing, and `insert` and `erase` correct them in place.
template <riblt_key Key, hasher<Key> Hash = default_hasher>
class riblt_encoder : public detail::facade<riblt_encoder<Key, Hash>, detail::riblt_encoder_state<Key>,
                                            detail::key_hashing<Key, Hash>> {
 public:
  using riblt_encoder::facade::facade;

  template <key_like_range<Key> Range = std::initializer_list<Key>>
  explicit riblt_encoder(Range&& keys, const riblt_options& goal = {}, Hash hash = {},
                         std::pmr::memory_resource* resource = std::pmr::get_default_resource())
      : riblt_encoder::facade(goal, std::move(hash), resource) {
    insert_range(keys);
  }

  /// True if the key is new. A stream that has begun cannot follow a change: `rewind`, and use a new decoder.
  template <key_like<Key> Argument = Key>
  bool insert(const Argument& key) {
    const Key& whole = detail::as_key<Key>(key);
    return this->state_.set().insert(whole, detail::key_checksum(this->hash_of(whole).value));
  }

  /// If it throws, the keys before the offending one are inside.
  template <key_like_range<Key> Range = std::initializer_list<Key>>
  void insert_range(Range&& keys) {
    this->state_.set().insert_range(*this, keys);
  }

  /// True if the key was there.
  template <key_like<Key> Argument = Key>
  bool erase(const Argument& key) {
    if (!detail::fits<Key>(key)) {
      return false;
    }
    const Key& whole = detail::as_key<Key>(key);
    return this->state_.set().erase(whole, detail::key_checksum(this->hash_of(whole).value));
  }

  /// Past `max_symbols`, both are a capacity_error.
  riblt_symbol<Key> next() { return this->state_.next(); }
  riblt_batch<Key, Hash> next(std::uint64_t count) {
    return {detail::from_state, this->state_.next(count), this->hash_function()};
  }

  /// Starts the stream again, for the next peer.
  void rewind() noexcept { this->state_.rewind(); }

  /// The symbols given out since the start or the last `rewind`.
  [[nodiscard]] std::uint64_t position() const noexcept { return this->state_.position(); }
};

/// Takes a sender's symbols, in order, until it knows how the sender's set differs from its own.
/// Guarantee: once `decoded()`, the difference is exact, but for a 64-bit coincidence. The peer is not trusted: a
/// false or endless stream ends in a capacity_error, in time and memory that the options bound.
/// Cost: 1.36 symbols for each key of a large difference, or 1.10 if `irregular`; otherwise as the encoder.
template <riblt_key Key, hasher<Key> Hash = default_hasher>
class riblt_decoder : public detail::facade<riblt_decoder<Key, Hash>, detail::riblt_decoder_state<Key>,
                                            detail::key_hashing<Key, Hash>> {
 public:
  using riblt_decoder::facade::facade;

  template <key_like_range<Key> Range = std::initializer_list<Key>>
  explicit riblt_decoder(Range&& keys, const riblt_options& goal = {}, Hash hash = {},
                         std::pmr::memory_resource* resource = std::pmr::get_default_resource())
      : riblt_decoder::facade(goal, std::move(hash), resource) {
    this->state_.set().insert_range(*this, keys);
  }

  /// Symbols that come after `decoded()` are counted and dropped.
  void push(const riblt_symbol<Key>& symbol) { this->state_.push(*this, &symbol, 1); }

  /// A batch that is out of place, or of another set, code or hasher, is an incompatible_error.
  template <std::same_as<Hash> SameHash>  // a template, so that braces mean a symbol
  void push(const riblt_batch<Key, SameHash>& batch) {
    detail::require_same_hasher(*this, batch);
    this->state_.push(*this, detail::access::state(batch));
  }

  [[nodiscard]] bool decoded() const noexcept { return this->state_.decoded(); }

  /// The keys that only the sender has, and that only this side has: those found so far, until `decoded()`.
  /// The next `push` may move them.
  [[nodiscard]] std::span<const Key> remote_only() const noexcept { return this->state_.remote_only(); }
  [[nodiscard]] std::span<const Key> local_only() const noexcept { return this->state_.local_only(); }

  /// The symbols pushed so far.
  [[nodiscard]] std::uint64_t position() const noexcept { return this->state_.position(); }
  /// The same, without those that came after `decoded()`.
  [[nodiscard]] std::uint64_t symbols_used() const noexcept { return this->state_.symbols_used(); }
};

}}  // namespace inkling::v1
