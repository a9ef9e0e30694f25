#pragma once

#include <cstddef>
#include <cstring>
#include <inkling/core/access.hpp>
#include <inkling/core/concepts.hpp>
#include <inkling/core/frame.hpp>
#include <inkling/core/frame_stream.hpp>
#include <inkling/core/result.hpp>
#include <iosfwd>
#include <memory_resource>
#include <optional>
#include <span>
#include <vector>

namespace inkling::inline v1 {

/// A contiguous range of `std::byte`, `char` or `std::uint8_t`.
template <class Bytes>
concept byte_source = detail::byte_range<Bytes>;

namespace detail {

template <serializable S>
frame_info measure_frame(const S& object) {
  frame_info info = access::frame_type<S>(access::hasher_of(object));
  // The size is a varint that counts itself, and its width moves the padding before a table.
  byte_writer counter;
  std::size_t payload_bytes = 0;
  for (std::size_t width = 1;; ++width) {
    const std::size_t header_bytes = fixed_header_bytes + width;
    if (width == 1 || counter.aligned()) {
      counter = byte_writer(header_bytes);
      access::save(object, counter);
      payload_bytes = counter.position() - header_bytes;
    }
    info.size = header_bytes + payload_bytes + checksum_bytes;
    if (varint_size(info.size) == width) {
      return info;
    }
  }
}

template <serializable S>
void write_frame(const S& object, const frame_info& info, std::span<std::byte> frame) {
  std::byte* next = frame.data();
  byte_writer out(
      [](void* context, std::span<const std::byte> bytes) {
        std::byte*& target = *static_cast<std::byte**>(context);
        std::memcpy(target, bytes.data(), bytes.size());
        target += bytes.size();
      },
      static_cast<void*>(&next));
  write_header(out, info);
  access::save(object, out);
  seal(frame);
}

/// Loads what `open_frame` found. Empty only after `in` has failed.
template <serializable S>
std::optional<S> load_frame(byte_reader& in, const frame_info& found, const typename S::hasher_type& hash,
                            resource_ptr resource) {
  require_same_type(in, found, access::frame_type<S>(hash));
  return in.ok() ? access::load<S>(in, hash, checked_resource(resource)) : std::nullopt;
}

template <class Source>
concept frame_source = byte_range<std::remove_cvref_t<Source>> || input_stream<Source>;

template <class S>
concept without_hasher = serializable<S> && std::same_as<typename S::hasher_type, no_hasher>;

}  // namespace detail

/// The exact size of the frame that `serialize` would write.
template <serializable S>
[[nodiscard]] std::size_t serialized_size(const S& object) {
  return detail::to_size(detail::measure_frame(object).size);
}

/// One self-describing frame, the same on every CPU.
template <serializable S>
[[nodiscard]] std::vector<std::byte> serialize(const S& object) {
  const frame_info info = detail::measure_frame(object);
  std::vector<std::byte> frame(detail::to_size(info.size));
  detail::write_frame(object, info, {frame.data(), frame.size()});
  return frame;
}

/// Writes the frame at the start of `out` and returns its size. If it does not fit: capacity_error, and `out` is
/// untouched.
template <serializable S>
std::size_t serialize(const S& object, std::span<std::byte> out) {
  const frame_info info = detail::measure_frame(object);
  if (info.size > out.size()) {
    detail::fail(errc::capacity, {"the buffer has ", out.size(), " bytes; the frame needs ", info.size});
  }
  detail::write_frame(object, info, out.first(detail::to_size(info.size)));
  return detail::to_size(info.size);
}

/// Writes the frame with no copy of it in memory, and flushes. A stream that fails is an `error` with `errc::stream`.
template <serializable S, class Traits>
void serialize(const S& object, std::basic_ostream<char, Traits>& out) {
  detail::stream_sink<Traits> sink(out);
  detail::byte_writer writer = sink.writer();
  detail::write_header(writer, detail::measure_frame(object));
  detail::access::save(object, writer);
  sink.finish();
}

/// Loads the frame that `bytes` start with. Damage is a format_error; a sound frame of another kind, class of key or
/// hasher is an incompatible_error.
template <serializable S, byte_source Bytes>
result<S> try_deserialize(const Bytes& bytes, const typename S::hasher_type& hash = {},
                          std::pmr::memory_resource* resource = std::pmr::get_default_resource()) {
  frame_info info;
  detail::byte_reader in = detail::open_frame(detail::as_byte_span(bytes), info, true);
  std::optional<S> loaded = detail::load_frame<S>(in, info, hash, resource);
  return detail::finish_frame(in) && loaded ? result<S>(std::move(*loaded)) : result<S>(in.failure());
}

/// Reads one frame and no more, so frames can follow each other. Memory grows only as bytes really arrive.
template <serializable S, class Traits>
result<S> try_deserialize(std::basic_istream<char, Traits>& in, const typename S::hasher_type& hash = {},
                          std::pmr::memory_resource* resource = std::pmr::get_default_resource()) {
  return try_deserialize<S>(detail::read_frame(in, detail::checked_resource(resource)), hash, resource);
}

/// As `try_deserialize`, from bytes or a stream, but throws the error.
template <serializable S, detail::frame_source Source>
[[nodiscard]] S deserialize(Source&& source, const typename S::hasher_type& hash = {},
                            std::pmr::memory_resource* resource = std::pmr::get_default_resource()) {
  if constexpr (detail::input_stream<Source>) {
    return deserialize<S>(detail::read_frame(source, detail::checked_resource(resource)), hash, resource);
  } else {
    frame_info info;
    detail::byte_reader in = detail::open_frame(detail::as_byte_span(source), info, true);
    std::optional<S> loaded = detail::load_frame<S>(in, info, hash, resource);
    if (!detail::finish_frame(in) || !loaded) {
      in.throw_failure();
    }
    return std::move(*loaded);
  }
}

/// Structures without a hasher take the resource second, as their constructors do.
template <detail::without_hasher S, detail::frame_source Source, std::derived_from<std::pmr::memory_resource> Resource>
result<S> try_deserialize(Source&& source, Resource* resource) {
  return try_deserialize<S>(source, {}, resource);
}

template <detail::without_hasher S, detail::frame_source Source, std::derived_from<std::pmr::memory_resource> Resource>
[[nodiscard]] S deserialize(Source&& source, Resource* resource) {
  return deserialize<S>(source, {}, resource);
}

/// What the frame at the start of `bytes` holds. The frame must be whole, and its checksum is verified.
template <byte_source Bytes>
result<frame_info> try_inspect(const Bytes& bytes) {
  frame_info info;
  const detail::byte_reader in = detail::open_frame(detail::as_byte_span(bytes), info, true);
  return in.ok() ? result<frame_info>(info) : result<frame_info>(in.failure());
}

template <byte_source Bytes>
[[nodiscard]] frame_info inspect(const Bytes& bytes) {
  return try_inspect(bytes).value();
}

}  // namespace inkling::inline v1
