#pragma once

#include <bit>
#include <concepts>
#include <inkling/core/byte_reader.hpp>
#include <inkling/core/byte_writer.hpp>
#include <inkling/core/frame_info.hpp>
#include <inkling/core/keys.hpp>
#include <type_traits>

// Saves the users' own values, for structures that keep them.

namespace inkling::inline v1::detail {

/// A string or vector of bytes that owns them.
template <class T>
concept owned_bytes = byte_range<T> && requires(T value) { value.resize(std::size_t{}); };

template <class T>
concept byte_array = byte_range<T> && tuple_like<T>;

/// `none` for a type that cannot be saved.
template <class T>
  requires std::is_object_v<T>
consteval element_type element_type_of() {
  if constexpr (std::is_enum_v<T>) {
    return element_type_of<std::underlying_type_t<T>>();
  } else if constexpr (integer_key<T>) {
    const element_type narrowest =
        std::is_signed_v<T> && !std::same_as<T, char> ? element_type::int8 : element_type::uint8;
    return static_cast<element_type>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
  } else if constexpr (real_key<T>) {
    return std::same_as<T, float> ? element_type::float32 : element_type::float64;
  } else if constexpr (owned_bytes<T>) {
    return element_type::string;
  } else if constexpr (byte_array<T>) {
    return element_type::byte_array;
  } else if constexpr (tuple_like<T>) {
    return []<std::size_t... Index>(std::index_sequence<Index...>) {
      return ((element_type_of<std::tuple_element_t<Index, T>>() != element_type::none) && ...) ? element_type::tuple
                                                                                                : element_type::none;
    }(std::make_index_sequence<std::tuple_size_v<T>>{});
  } else {
    return element_type::none;
  }
}

/// Numbers, enums, strings and byte arrays, and pairs, tuples and arrays of these.
template <class T>
concept storable = element_type_of<T>() != element_type::none;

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
