#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/core/error.hpp>
#include <span>  // also brings the range concepts, at a fraction of the cost of <ranges>
#include <string_view>
#include <type_traits>
#include <utility>

// The kinds of key that the built-in hashers know, and the canonical form of each.

namespace inkling::inline v1::detail {

template <class T>
concept byte_like = std::same_as<T, std::byte> || std::same_as<T, char> || std::same_as<T, unsigned char> ||
                    std::same_as<T, signed char> || std::same_as<T, char8_t>;

// One atomic constraint: GCC would otherwise expand the range concepts anew for each template that rests on this one.
template <class Range>
concept byte_range = requires {
  requires std::ranges::contiguous_range<const Range&> && std::ranges::sized_range<const Range&>;
  requires byte_like<std::ranges::range_value_t<const Range&>>;
};

template <class T>
concept string_like = std::convertible_to<const T&, std::string_view> && !std::is_null_pointer_v<T>;

template <class T>
concept integer_key = (std::integral<T> || std::is_enum_v<T>) && sizeof(T) <= sizeof(std::uint64_t);

template <class T>
concept real_key = std::same_as<T, float> || std::same_as<T, double>;

/// A key that is one 64-bit word once it is canonical.
template <class T>
concept word_key = integer_key<T> || real_key<T>;

template <class T>
concept bytes_key = string_like<T> || byte_range<T>;

template <class T>
concept tuple_like = requires { std::tuple_size<T>::value; };

template <class T>
concept byte_array = byte_range<T> && tuple_like<T>;

template <class T>
consteval bool is_plain_key() {
  if constexpr (word_key<T> || bytes_key<T>) {
    return true;
  } else if constexpr (tuple_like<T>) {
    return []<std::size_t... Index>(std::index_sequence<Index...>) {
      return (is_plain_key<std::remove_cvref_t<std::tuple_element_t<Index, T>>>() && ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>{});
  } else {
    return false;
  }
}

/// Numbers, strings and byte spans, and pairs, tuples and arrays of these.
template <class T>
concept plain_key = is_plain_key<T>();

/// Calls `visit` on each member of a pair, tuple or array, in order.
template <class Tuple, std::copy_constructible Visitor>
  requires tuple_like<std::remove_const_t<Tuple>>
INKLING_INLINE constexpr void for_each_member(Tuple& tuple, Visitor visit) {
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    using std::get;
    (visit(get<Index>(tuple)), ...);
  }(std::make_index_sequence<std::tuple_size_v<std::remove_const_t<Tuple>>>{});
}

/// Equal values give equal words, whatever their type's width, and on every CPU.
template <word_key Key>
INKLING_INLINE constexpr std::uint64_t canonical_word(Key key) noexcept {
  if constexpr (std::is_enum_v<Key>) {
    return canonical_word(static_cast<std::underlying_type_t<Key>>(key));
  } else if constexpr (std::same_as<Key, char>) {
    return static_cast<unsigned char>(key);
  } else if constexpr (real_key<Key>) {
    // Tested on the bits, so that -ffast-math cannot fold the tests away.
    constexpr std::uint64_t infinity = 0x7FF0000000000000;
    constexpr std::uint64_t quiet_nan = 0x7FF8000000000000;
    const auto word = std::bit_cast<std::uint64_t>(static_cast<double>(key));
    const std::uint64_t magnitude = word << 1 >> 1;
    if (magnitude > infinity) {
      return quiet_nan;
    }
    return magnitude == 0 ? 0 : word;
  } else {
    return static_cast<std::uint64_t>(key);
  }
}

template <string_like Text>
INKLING_INLINE constexpr std::string_view as_text(const Text& text) {
  if constexpr (std::is_pointer_v<Text>) {
    if (text == nullptr) [[unlikely]] {
      fail(errc::parameter, {"the key is a null pointer; it must point to a C string"});
    }
    return text;
  } else if constexpr (std::is_bounded_array_v<Text>) {
    const std::string_view whole(text, std::extent_v<Text>);  // a full array has no terminator
    return whole.substr(0, whole.find('\0'));
  } else {
    return text;
  }
}

template <byte_range Range>
INKLING_INLINE std::span<const std::byte> as_byte_span(const Range& range) noexcept {
  return {reinterpret_cast<const std::byte*>(std::ranges::data(range)),
          static_cast<std::size_t>(std::ranges::size(range))};
}

/// A key's bytes; a C string's end before its terminator.
template <bytes_key Key>
INKLING_INLINE std::span<const std::byte> key_bytes(const Key& key) {
  if constexpr (string_like<Key>) {
    return as_byte_span(as_text(key));
  } else {
    return as_byte_span(key);
  }
}

/// Hashes any plain key, given a way to hash one word and a way to hash bytes.
template <plain_key Key, std::invocable<std::uint64_t> WordHash, std::invocable<std::span<const std::byte>> BytesHash>
INKLING_INLINE constexpr std::uint64_t hash_plain_key(const Key& key, const WordHash& hash_word,
                                                      const BytesHash& hash_bytes) {
  if constexpr (word_key<Key>) {
    return hash_word(canonical_word(key));
  } else if constexpr (bytes_key<Key>) {
    return hash_bytes(key_bytes(key));
  } else {
    std::uint64_t state = std::tuple_size_v<Key>;
    for_each_member(
        key, [&](const auto& member) { state = hash_word(state + hash_plain_key(member, hash_word, hash_bytes)); });
    return state;
  }
}

}  // namespace inkling::inline v1::detail
