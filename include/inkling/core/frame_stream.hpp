#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/core/frame.hpp>
#include <inkling/core/table.hpp>
#include <iosfwd>
#include <span>

// Frames on standard streams. These are templates on the stream's traits only so that <iosfwd> is enough here.

namespace inkling::inline v1::detail {

template <class Traits>
concept char_traits = std::same_as<typename Traits::char_type, char>;

/// Passes bytes on to a stream, and ends them with their checksum.
template <char_traits Traits>
class stream_sink {
 public:
  explicit stream_sink(std::basic_ostream<char, Traits>& out) noexcept : out_(&out) { XXH64_reset(&checksum_, 0); }

  [[nodiscard]] byte_writer writer() noexcept {
    return {[](void* context, std::span<const std::byte> bytes) { static_cast<stream_sink*>(context)->write(bytes); },
            this};
  }

  void finish() {
    writer().fixed(static_cast<std::uint32_t>(XXH64_digest(&checksum_)));
    if (!out_->flush()) {
      fail(errc::stream, {"the stream failed, so the frame was not written whole"});
    }
  }

 private:
  void write(std::span<const std::byte> bytes) {
    XXH64_update(&checksum_, bytes.data(), bytes.size());
    out_->write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::ptrdiff_t>(bytes.size()));
  }

  std::basic_ostream<char, Traits>* out_;
  XXH64_state_t checksum_{};
};

/// The next frame's bytes, or as many of them as the stream has: the caller finds out what is wrong with them.
template <char_traits Traits>
std::pmr::vector<std::byte> read_frame(std::basic_istream<char, Traits>& in, resource_ptr resource) {
  std::pmr::vector<std::byte> frame(resource);
  const auto read = [&](std::size_t count) {
    const std::size_t before = frame.size();
    frame.resize(before + count);
    in.read(reinterpret_cast<char*>(frame.data() + before), static_cast<std::ptrdiff_t>(count));
    frame.resize(before + static_cast<std::size_t>(in.gcount()));
    return frame.size() == before + count;
  };

  bool more = read(fixed_header_bytes + 1);
  while (more && frame.back() >= std::byte{0x80} && frame.size() < fixed_header_bytes + max_varint_bytes) {
    more = read(1);
  }
  byte_reader header(frame);
  const std::uint64_t claimed = read_header(header).size;
  more = more && header.ok();
  while (more && frame.size() < claimed) {
    // The claim may be a lie, so the buffer never runs further ahead than what has arrived.
    const std::size_t step = frame.size() < 65536 ? 65536 : frame.size();
    more = read(claimed - frame.size() < step ? to_size(claimed - frame.size()) : step);
  }
  return frame;
}

template <class Source>
concept input_stream = requires(Source& source) { detail::read_frame(source, nullptr); };

}  // namespace inkling::inline v1::detail
