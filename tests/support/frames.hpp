#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/frame.hpp>
#include <span>
#include <vector>

// Takes frames apart and puts them together, for tests and fuzzers that make them lie.

namespace inkling::test {

/// The header of a sound frame. Its shapes point into `frame`.
inline detail::frame_header header_in(std::span<const std::byte> frame) {
  detail::frame_header header;
  detail::open_frame(frame, header, false).throw_if_failed();
  return header;
}

inline std::span<const std::byte> payload_of(std::span<const std::byte> frame) {
  detail::frame_header header;
  detail::byte_reader in = detail::open_frame(frame, header, false);
  return in.bytes(in.remaining());
}

/// The header of `frame` alone, with another size.
inline std::vector<std::byte> claiming(std::span<const std::byte> frame, std::uint64_t size) {
  detail::frame_header header = header_in(frame);
  header.size = size;
  std::vector<std::byte> bytes;
  detail::byte_writer out(bytes);
  detail::write_header(out, header);
  return bytes;
}

/// `payload` inside a sound header and checksum, so that what is wrong with it reaches the structure's own checks.
inline std::vector<std::byte> wrap_payload(detail::frame_header header, std::span<const std::byte> payload) {
  const std::size_t known = detail::header_bytes_but_size(header) + payload.size() + detail::checksum_bytes;
  header.size = known + detail::varint_size(known + detail::varint_size(known));
  std::vector<std::byte> frame;
  frame.reserve(detail::to_size(header.size));  // exactly, so that a read past the end is caught
  detail::byte_writer out(frame);
  detail::write_header(out, header);
  out.bytes(payload);
  out.fixed(std::uint32_t{0});
  detail::seal(frame);
  return frame;
}

}  // namespace inkling::test
