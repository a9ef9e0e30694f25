#pragma once

#include <bit>
#include <concepts>
#include <inkling/core/byte_reader.hpp>
#include <inkling/core/byte_writer.hpp>
#include <inkling/core/keys.hpp>
#include <inkling/core/type_shape.hpp>
#include <type_traits>

// Saves the users' own values, for structures that keep them.

namespace inkling::inline v1::detail {

/// A string or vector of bytes that owns them.
template <class T>
concept owned_bytes = byte_range<T> && requires(T value) { value.resize(std::size_t{}); };

template <class T>
consteval bool is_storable() {
  if constexpr (word_key<T> || owned_bytes<T> || byte_array<T>) {
    return true;
  } else if constexpr (tuple_like<T>) {
    return []<std::size_t... Index>(std::index_sequence<Index...>) {
      return (is_storable<std::tuple_element_t<Index, T>>() && ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>{});
  } else {
    return false;
  }
}

/// Numbers, enums, strings and byte arrays, and pairs, tuples and arrays of these.
template <class T>
concept storable = is_storable<T>();

/// Numbers at their own width, strings after a varint length, and the members of a tuple one after another.
template <storable T>
void write_value(byte_writer& out, const T& value) {
  if constexpr (word_key<T>) {
    out.fixed(std::bit_cast<unsigned_of_size<sizeof(T)>>(value));
  } else if constexpr (owned_bytes<T>) {
    out.varint(value.size());
    out.bytes(as_byte_span(value));
  } else if constexpr (byte_array<T>) {
    out.bytes(as_byte_span(value));
  } else {
    for_each_member(value, [&out](const auto& member) { write_value(out, member); });
  }
}

template <storable T>
T read_value(byte_reader& in) {
  T value{};
  if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(read_value<std::underlying_type_t<T>>(in));
  } else if constexpr (std::same_as<T, bool>) {
    value = in.varint("a bool", 0, 1) != 0;
  } else if constexpr (word_key<T>) {
    value = in.fixed<T>();
  } else if constexpr (byte_range<T>) {
    const std::span<const std::byte> bytes = in.bytes(owned_bytes<T> ? in.varint() : value.size());
    if constexpr (owned_bytes<T>) {
      value.resize(bytes.size());
    }
    if (!bytes.empty()) {
      std::memcpy(value.data(), bytes.data(), bytes.size());
    }
  } else {
    for_each_member(value, [&in]<storable Member>(Member& member) { member = read_value<Member>(in); });
  }
  return value;
}

/// The heap memory that a kept value owns, as far as it can be seen from outside.
template <class T>
  requires std::is_object_v<T>
std::size_t heap_bytes_of(const T& value) noexcept {
  std::size_t total = 0;
  if constexpr (owned_bytes<T>) {
    total = value.capacity() > T().capacity() ? value.capacity() + 1 : 0;
  } else if constexpr (tuple_like<T> && !std::is_trivially_destructible_v<T>) {
    for_each_member(value, [&total](const auto& member) { total += heap_bytes_of(member); });
  }
  return total;
}

}  // namespace inkling::inline v1::detail
