#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <inkling/core/detail/facade.hpp>
#include <inkling/interop/detail/guava/guava_state.hpp>
#include <inkling/interop/detail/plain_encoding.hpp>
#include <inkling/membership/detail/filter_queries.hpp>
#include <memory_resource>
#include <vector>

namespace inkling { inline namespace v1 {
namespace detail {

template <plain_encodable Key>
consteval element_type guava_funnel() {
  if constexpr (real_key<Key>) {
    return plain_width<Key> == 4 ? element_type::float32 : element_type::float64;
  } else if constexpr (bytes_key<Key>) {
    return element_type::string;
  } else {
    return plain_width<Key> == 4 ? element_type::int32 : element_type::int64;
  }
}

}  // namespace detail

namespace interop::guava {

/// Guava's BloomFilter, bit for bit. It probes with a 128-bit hash, so it takes no hasher and no `hashed`.
/// The key type stands for the funnel: UTF-8 strings and bytes for stringFunnel and byteArrayFunnel, integers of up to
/// 32 bits for integerFunnel, wider ones for longFunnel, and float and double for putFloat and putDouble.
/// Guarantee: no false negative. The size is Guava's, whose rate a small filter can exceed.
///
///     namespace guava = inkling::interop::guava;
///     auto seen = guava::decode<guava::bloom_filter<std::string>>(bytes_from_write_to);
///     seen.insert("carol");
///     auto bytes = guava::encode(seen);  // ready for readFrom
template <detail::plain_encodable Key>
class bloom_filter : public detail::facade<bloom_filter<Key>, detail::guava_state<detail::guava_funnel<Key>()>> {
 public:
  using key_type = Key;
  using bloom_filter::facade::facade;

  /// True if the key was certainly new.
  template <key_like<Key> Argument = Key>
  bool insert(const Argument& key) {
    return this->state_.insert(hash(key));
  }

  template <key_like_range<Key> Range = std::initializer_list<Key>>
  void insert_range(Range&& keys) {
    for (const std::ranges::range_value_t<Range>& key : keys) {
      insert(key);
    }
  }

  template <key_like<Key> Argument = Key>
  [[nodiscard]] bool may_contain(const Argument& key) const {
    return detail::fits<Key>(key) && this->state_.may_contain(hash(key));
  }

  /// Sets `out[i]` to `may_contain(keys[i])`, and returns the number of hits.
  template <key_like_range<Key> Range = std::initializer_list<Key>, answer_range Answers>
  std::size_t may_contain_each(Range&& keys, Answers&& out) const {
    const auto room = static_cast<std::size_t>(std::ranges::size(out));
    if constexpr (std::ranges::sized_range<Range>) {
      detail::require_room(room, static_cast<std::size_t>(std::ranges::size(keys)));
    }
    return detail::answer_one_by_one(keys, detail::answer_span(out),
                                     [this](const auto& key) { return may_contain(key); });
  }

  /// Guava's `expectedFpp`.
  [[nodiscard]] double false_positive_rate() const { return this->state_.false_positive_rate(); }
  /// About how many distinct keys are inside.
  [[nodiscard]] double estimated_size() const { return this->state_.estimated_size(); }

 private:
  template <key_like<Key> Argument>
  static detail::murmur3_halves hash(const Argument& key) {
    const auto murmur = [](std::span<const std::byte> bytes) { return detail::murmur3(bytes, 0); };
    if constexpr (detail::string_like<Argument> && detail::string_like<Key>) {
      return murmur(detail::key_bytes(key));
    } else {
      return detail::hash_plain_encoding(detail::as_key<Key>(key), murmur);
    }
  }
};

template <class S>
concept filter = std::same_as<S, bloom_filter<typename S::key_type>>;

/// What `writeTo` would write.
template <filter S>
[[nodiscard]] std::vector<std::byte> encode(const S& source) {
  std::vector<std::byte> bytes;
  detail::byte_writer out(bytes);
  detail::access::state(source).encode(out);
  return bytes;
}

/// Reads the filter that `bytes` start with, as `readFrom` does. They do not record the funnel: the key type must
/// match.
template <filter S, byte_source Bytes>
result<S> try_decode(const Bytes& bytes, std::pmr::memory_resource* resource = std::pmr::get_default_resource()) {
  detail::byte_reader in(detail::as_byte_span(bytes));
  std::optional<detail::state_of<S>> state = detail::state_of<S>::decode(in, detail::checked_resource(resource));
  return state ? result<S>(detail::access::make<S>(std::move(*state), {})) : result<S>(in.failure());
}

/// As `try_decode`, but throws the error.
template <filter S, byte_source Bytes>
[[nodiscard]] S decode(const Bytes& bytes, std::pmr::memory_resource* resource = std::pmr::get_default_resource()) {
  return try_decode<S>(bytes, resource).value();
}

}  // namespace interop::guava
}}  // namespace inkling::v1
