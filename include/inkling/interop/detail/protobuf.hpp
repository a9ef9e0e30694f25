#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/byte_reader.hpp>
#include <inkling/core/detail/byte_writer.hpp>

// As much of the protobuf wire format as Datadog's messages need.

namespace inkling { inline namespace v1 { namespace detail::protobuf {

enum class wire : std::uint8_t { varint = 0, fixed64 = 1, delimited = 2, fixed32 = 5 };

constexpr std::uint64_t tag(std::uint64_t field, wire type) noexcept {
  return field << 3 | static_cast<std::uint8_t>(type);
}

/// Reads a length, and returns the position where that many bytes end.
inline std::size_t delimited_end(byte_reader& in) {
  const std::uint64_t length = in.varint();
  return in.holds(length) ? in.position() + to_size(length) : in.position();
}

/// Calls `read(tag)` for each field up to `end`. It reads the value, or returns false to have it skipped. Only fields
/// past `last_known` may be: one of ours with another wire type shows that this is some other message.
template <std::predicate<std::uint64_t> Read>
void for_each_field(byte_reader& in, std::size_t end, std::uint64_t last_known, Read read) {
  while (in.ok() && in.position() < end) {
    const std::uint64_t found = in.varint();
    const auto type = static_cast<wire>(found & 7);
    if (read(found)) {
      continue;
    }
    if (found >> 3 > last_known && type == wire::varint) {
      in.varint();
    } else if (found >> 3 > last_known && (type == wire::fixed64 || type == wire::fixed32 || type == wire::delimited)) {
      in.bytes(type == wire::delimited ? in.varint() : (type == wire::fixed64 ? 8 : 4));
    } else {
      in.refuse(
          {"protobuf field ", found >> 3, " has the unexpected wire type ", found & 7, " at offset ", in.position()});
    }
  }
  in.require(in.position() == end, {"a protobuf field runs past the end of its message, at offset ", end});
}

inline std::int32_t read_sint32(byte_reader& in) {
  const std::int64_t value = in.signed_varint();
  return in.require(value >= INT32_MIN && value <= INT32_MAX, {"the protobuf sint32 ", value, " has more than 32 bits"})
             ? static_cast<std::int32_t>(value)
             : 0;
}

/// Writes what `body` writes, after its tag and length. It calls `body` twice.
template <std::invocable<byte_writer&> Body>
void write_delimited(byte_writer& out, std::uint64_t field, Body body) {
  byte_writer counter;
  body(counter);
  out.varint(tag(field, wire::delimited));
  out.varint(counter.position());
  body(out);
}

/// Zero is a field's default, and is left out.
inline void write_double(byte_writer& out, std::uint64_t field, double value) {
  if (value != 0) {
    out.varint(tag(field, wire::fixed64));
    out.fixed(value);
  }
}

}}}  // namespace inkling::v1::detail::protobuf
