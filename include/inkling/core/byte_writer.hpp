#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/core/bits.hpp>
#include <span>
#include <vector>

namespace inkling::inline v1::detail {

inline constexpr std::size_t table_alignment = 64;
inline constexpr std::size_t max_varint_bytes = 10;

constexpr std::size_t varint_size(std::uint64_t value) noexcept {
  return (64 - static_cast<std::size_t>(std::countl_zero(value | 1)) + 6) / 7;
}

/// Writes little-endian fields to a sink, or with no sink only counts them.
class byte_writer {
 public:
  using sink = void (*)(void* context, std::span<const std::byte> bytes);

  /// Counts, as if `position` bytes came before.
  explicit byte_writer(std::size_t position = 0) noexcept : position_(position) {}
  byte_writer(sink write, void* context) noexcept : sink_(write), context_(context) {}
  /// Appends to `out`.
  template <std::same_as<std::vector<std::byte>> Vector>  // a template, so that only files that append compile it
  explicit byte_writer(Vector& out) noexcept
      : byte_writer(
            [](void* context, std::span<const std::byte> more) {
              auto& target = *static_cast<Vector*>(context);
              target.insert(target.end(), more.begin(), more.end());
            },
            &out) {}

  [[nodiscard]] std::size_t position() const noexcept { return position_; }
  /// True once padding was written, whose length depends on where the writer began.
  [[nodiscard]] bool aligned() const noexcept { return aligned_; }

  void bytes(std::span<const std::byte> data) {
    position_ += data.size();
    if (sink_ != nullptr && !data.empty()) {
      sink_(context_, data);
    }
  }

  template <fixed_width T>
  void fixed(T value) {
    std::byte encoded[sizeof(T)];
    store_le(encoded, value);
    bytes({encoded, sizeof encoded});
  }

  /// Numbers in this CPU's byte order, one after another, without their count.
  template <fixed_width T>
  void array(std::span<const T> values) {
    if constexpr (std::endian::native == std::endian::little) {
      bytes(std::as_bytes(values));
    } else {
      for (const T value : values) {
        fixed(value);
      }
    }
  }

  /// LEB128: seven bits a byte, low bits first.
  void varint(std::uint64_t value) {
    std::byte encoded[max_varint_bytes];
    std::size_t size = 0;
    for (; value >= 0x80; value >>= 7) {
      encoded[size++] = static_cast<std::byte>(value | 0x80);
    }
    encoded[size++] = static_cast<std::byte>(value);
    bytes({encoded, size});
  }

  /// Zigzag, so that small negative numbers stay short.
  void signed_varint(std::int64_t value) {
    varint(static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63));
  }

  /// Zeros up to the next multiple of 64 bytes, so that a mapped table's blocks stay on cache lines.
  void align_table() {
    constexpr std::byte zeros[table_alignment] = {};
    bytes({zeros, (0 - position_) % table_alignment});
    aligned_ = true;
  }

 private:
  sink sink_ = nullptr;
  void* context_ = nullptr;
  std::size_t position_ = 0;
  bool aligned_ = false;
};

}  // namespace inkling::inline v1::detail
