#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/core/byte_reader.hpp>
#include <inkling/core/byte_writer.hpp>
#include <inkling/core/frame_info.hpp>
#include <inkling/core/keys.hpp>
#include <inkling/core/xxhash.hpp>
#include <span>

// The envelope around every payload; docs/format.md specifies it.

namespace inkling::inline v1::detail {

inline constexpr std::uint32_t frame_magic = 0x4C4B4E49;  // "INKL"
inline constexpr std::uint8_t format_version = 1;
inline constexpr std::size_t fixed_header_bytes = 17;  // all that comes before the frame's size
inline constexpr std::size_t checksum_bytes = 4;

template <class Key>
  requires std::is_object_v<Key>
consteval key_class class_of_key() {
  if constexpr (integer_key<Key>) {
    return key_class::integer;
  } else if constexpr (real_key<Key>) {
    return key_class::real;
  } else if constexpr (bytes_key<Key>) {
    return key_class::bytes;
  } else {
    return key_class::other;
  }
}

inline std::uint32_t checksum_of(std::span<const std::byte> bytes) noexcept {
  return static_cast<std::uint32_t>(XXH64(bytes.data(), bytes.size(), 0));
}

/// Stores the checksum of `frame` in its last four bytes.
inline void seal(std::span<std::byte> frame) noexcept {
  const std::size_t body = frame.size() - checksum_bytes;
  store_le(frame.data() + body, checksum_of({frame.data(), body}));
}

inline void write_header(byte_writer& out, const frame_info& info) {
  std::byte header[fixed_header_bytes];
  store_le(header, frame_magic);
  header[4] = static_cast<std::byte>(info.version);
  header[5] = static_cast<std::byte>(info.kind);
  header[6] = static_cast<std::byte>(info.inner_kind);
  header[7] = static_cast<std::byte>(info.keys);
  header[8] = static_cast<std::byte>(info.element);
  store_le(header + 9, info.hasher_fingerprint);
  out.bytes({header, sizeof header});
  out.varint(info.size);
}

inline frame_info read_header(byte_reader& in) {
  frame_info info;
  in.require(in.fixed<std::uint32_t>() == frame_magic,
             {"these bytes are not an inkling frame, which starts with \"INKL\""});
  info.version = in.fixed<std::uint8_t>();
  in.require(info.version == format_version,
             {"the frame has format version ", info.version, "; this release reads version ", format_version});
  const auto type_bytes = in.fixed<std::uint32_t>();
  info.kind = static_cast<structure_kind>(type_bytes & 0xFF);
  info.inner_kind = static_cast<structure_kind>(type_bytes >> 8 & 0xFF);
  info.keys = static_cast<key_class>(type_bytes >> 16 & 0xFF);
  info.element = static_cast<element_type>(type_bytes >> 24);
  info.hasher_fingerprint = in.fixed<std::uint64_t>();
  info.size = in.varint();
  in.require(info.size >= in.position() + checksum_bytes,
             {"the frame claims ", info.size, " bytes, too few for its header and checksum"});
  return info;
}

/// Checks the frame that `input` starts with. The reader it returns holds just the payload, or the failure.
inline byte_reader open_frame(std::span<const std::byte> input, frame_info& info, bool verify_checksum) {
  byte_reader in(input);
  info = read_header(in);
  if (in.require(info.size <= input.size(),
                 {"the frame is cut short: it claims ", info.size, " bytes, and ", input.size(), " are here"})) {
    const std::size_t body = to_size(info.size) - checksum_bytes;
    in.end_at(body);
    in.require(!verify_checksum || checksum_of({input.data(), body}) == load_le<std::uint32_t>(input.data() + body),
               {"the frame is damaged: its checksum does not match"});
  }
  return in;
}

INKLING_COLD inline void refuse_type(byte_reader& in, const char* what, std::string_view found,
                                     std::string_view wanted) {
  in.refuse({"the frame's ", what, " is ", found, "; ", wanted, " was asked for"}, errc::incompatible);
}

/// Refuses a sound frame that holds something other than `wanted`.
inline void require_same_type(byte_reader& in, const frame_info& found, const frame_info& wanted) {
  if (found.kind != wanted.kind) {
    refuse_type(in, "structure", name_of(found.kind), name_of(wanted.kind));
  } else if (found.inner_kind != wanted.inner_kind) {
    refuse_type(in, "inner structure", name_of(found.inner_kind), name_of(wanted.inner_kind));
  } else if (found.keys != wanted.keys) {
    refuse_type(in, "class of key", name_of(found.keys), name_of(wanted.keys));
  } else if (found.element != wanted.element) {
    refuse_type(in, "element type", name_of(found.element), name_of(wanted.element));
  } else if (found.hasher_fingerprint != wanted.hasher_fingerprint) {
    in.refuse({"the frame's hasher has fingerprint ", found.hasher_fingerprint, " and this one has ",
               wanted.hasher_fingerprint, "; pass the hasher and seed that it was saved with"},
              errc::incompatible);
  }
}

/// True if the payload was sound, and read to its end.
inline bool finish_frame(byte_reader& in) {
  return in.require(in.remaining() == 0,
                    {"the frame has ", in.remaining(), " bytes more than its parameters call for"});
}

}  // namespace inkling::inline v1::detail
