#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <inkling/core/serialize.hpp>
#include <inkling/membership/detail/tiny_bloom/tiny_bloom_state.hpp>
#include <iosfwd>
#include <optional>
#include <utility>

namespace inkling { inline namespace v1 {

/// A tiny filter has nothing to choose.
struct tiny_bloom_filter_options {
  friend bool operator==(const tiny_bloom_filter_options&, const tiny_bloom_filter_options&) = default;
};

/// A Bloom filter in one 64-bit word, for a handful of keys: the tags of a record, the children of a node.
/// It is trivially copyable, and `constexpr` for number keys. It keeps no hasher, so it always uses `Hash()`.
/// Guarantee: no false negative. False positives at 0.3% with 4 keys inside, 2.7% with 8 and 17% with 16.
/// Cost: 8 bytes, and a few instructions a call. `insert` returns true if the key was certainly new.
///
///     constexpr auto reserved = [] {
///       inkling::tiny_bloom_filter<int> ports;
///       ports.insert_range({22, 80, 443});
///       return ports;
///     }();
///     static_assert(reserved.may_contain(443));
template <class Key, hasher<Key> Hash = default_hasher>
  requires std::default_initializable<Hash>
class tiny_bloom_filter {
  using reader = detail::filter_queries<detail::tiny_bloom_reader<Key, Hash>>;

 public:
  using key_type = Key;
  using hasher_type = Hash;
  using options = tiny_bloom_filter_options;

  constexpr tiny_bloom_filter() noexcept = default;
  explicit constexpr tiny_bloom_filter(options /*unused*/) noexcept {}

  /// The filter whose `word()` this is.
  [[nodiscard]] static constexpr tiny_bloom_filter from_word(std::uint64_t bits) noexcept {
    tiny_bloom_filter filter;
    filter.state_.word = bits;
    return filter;
  }

  /// The whole filter, the same on every CPU: for a database column, where a frame would be four times the size.
  [[nodiscard]] constexpr std::uint64_t word() const noexcept { return state_.word; }

  template <key_or_hashed<Key> Argument = Key>
  [[nodiscard]] INKLING_INLINE static constexpr hashed hash_of(const Argument& key) {
    return reader(detail::tiny_bloom_state{}).hash_of(key);
  }

  template <key_or_hashed<Key> Argument = Key>
  INKLING_INLINE constexpr bool insert(const Argument& key) {
    const std::uint64_t before = state_.word;
    state_.word |= detail::tiny_bloom_state::mask_of(hash_of(key).value);
    return state_.word != before;
  }

  template <key_range<Key> Range = std::initializer_list<Key>>
  constexpr void insert_range(Range&& keys) {
    for (auto&& key : keys) {
      insert<std::ranges::range_value_t<Range>>(key);
    }
  }

  /// False means that the key is certainly absent.
  template <key_or_hashed<Key> Argument = Key>
  [[nodiscard]] INKLING_INLINE constexpr bool may_contain(const Argument& key) const {
    return detail::fits<Key>(key) && state_.may_contain(hash_of(key).value);
  }

  /// Sets `out[i]` to `may_contain(keys[i])`, and returns the number of hits.
  template <key_range<Key> Range = std::initializer_list<Key>, answer_range Answers>
  std::size_t may_contain_each(Range&& keys, Answers&& out) const {
    return reader(state_).may_contain_each(std::forward<Range>(keys), std::forward<Answers>(out));
  }

  /// The chance that an absent key is reported, as the filter is filled now.
  [[nodiscard]] constexpr double false_positive_rate() const noexcept { return state_.false_positive_rate(); }

  constexpr void merge(const tiny_bloom_filter& other) noexcept { state_.word |= other.state_.word; }
  constexpr void clear() noexcept { state_.word = 0; }
  [[nodiscard]] constexpr bool empty() const noexcept { return state_.word == 0; }

  [[nodiscard]] static constexpr options parameters() noexcept { return {}; }
  [[nodiscard]] static constexpr Hash hash_function() { return Hash(); }
  [[nodiscard]] static constexpr std::size_t memory_bytes() noexcept { return sizeof(tiny_bloom_filter); }
  [[nodiscard]] static constexpr std::size_t bytes_for(options /*unused*/) noexcept { return memory_bytes(); }

  friend constexpr bool operator==(const tiny_bloom_filter& left, const tiny_bloom_filter& right) noexcept {
    return left.word() == right.word();
  }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const tiny_bloom_filter& filter) {
    return out << detail::concat({"tiny_bloom_filter(", std::popcount(filter.word()), " of 64 bits set, 8 bytes)"});
  }

 private:
  friend detail::access;

  static constexpr detail::frame_type saved_as() {
    return {.kind = detail::tiny_bloom_state::kind, .key = detail::shape_of<Key>};
  }

  void save_payload(detail::byte_writer& out) const { out.fixed(state_.word); }

  static std::optional<tiny_bloom_filter> load_payload(detail::byte_reader& in, const Hash& hash,
                                                       detail::resource_ptr /*unused*/) {
    if (!detail::same_hasher<Key>(hash, Hash())) {
      in.refuse({"a tiny_bloom_filter has no room for a seed; load it with a default-constructed hasher"},
                errc::incompatible);
    }
    const auto bits = in.fixed<std::uint64_t>();
    return in.ok() ? std::optional(from_word(bits)) : std::nullopt;
  }

  detail::tiny_bloom_state state_;
};

}}  // namespace inkling::v1
