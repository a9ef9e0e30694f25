#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <inkling/core/bits.hpp>
#include <inkling/core/byte_writer.hpp>
#include <inkling/core/error.hpp>
#include <span>
#include <string>

namespace inkling::inline v1::detail {

/// Reads what a `byte_writer` wrote, from bytes that may lie. It never throws, so that the `try_` calls work without
/// exceptions: it keeps the first failure, and from then on every read gives zeros and every `require` is false.
class byte_reader {
 public:
  explicit byte_reader(std::span<const std::byte> input) noexcept : input_(input) {}

  [[nodiscard]] bool ok() const noexcept { return message_.empty(); }
  [[nodiscard]] error failure() const { return {code_, message_}; }
  [[nodiscard]] std::size_t position() const noexcept { return position_; }
  [[nodiscard]] std::size_t remaining() const noexcept { return input_.size() - position_; }

  INKLING_COLD void refuse(std::initializer_list<piece> message, errc code = errc::format) {
    if (ok()) {
      message_ = concat(message);
      code_ = code;
      position_ = input_.size();
    }
  }

  /// True if `condition` holds and nothing has failed before.
  bool require(bool condition, std::initializer_list<piece> message) {
    if (!condition) {
      refuse(message);
    }
    return ok();
  }

  /// For readers that may throw.
  void throw_if_failed() const {
    if (!ok()) {
      raise(code_, message_.c_str());
    }
  }

  /// True if `count` elements of `element_bytes` each are left. Ask before allocating for them.
  bool holds(std::uint64_t count, std::size_t element_bytes = 1) {
    if (count > remaining() / element_bytes) {
      refuse({"the bytes are cut short: ", count, " x ", element_bytes, " are needed at offset ", position_, ", and ",
              remaining(), " are left"});
    }
    return ok();
  }

  /// The next `count` elements, in place; empty if there are not so many.
  std::span<const std::byte> bytes(std::uint64_t count, std::size_t element_bytes = 1) {
    if (!holds(count, element_bytes)) {
      return {};
    }
    const std::span<const std::byte> taken = input_.subspan(position_, to_size(count) * element_bytes);
    position_ += taken.size();
    return taken;
  }

  template <fixed_width T>
  T fixed() {
    const std::span<const std::byte> encoded = bytes(sizeof(T));
    return encoded.empty() ? T{} : load_le<T>(encoded.data());
  }

  /// Fills `values`, in this CPU's byte order; leaves them alone on failure.
  template <fixed_width T>
  void array(std::span<T> values) {
    const std::span<const std::byte> encoded = bytes(values.size(), sizeof(T));
    for (std::size_t index = 0; index < encoded.size() / sizeof(T); ++index) {
      values[index] = load_le<T>(encoded.data() + index * sizeof(T));
    }
  }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const std::uint64_t group = fixed<std::uint8_t>();
      if (shift == 63 && group > 1) {
        refuse({"the varint that ends at offset ", position_, " has more than 64 bits"});
      }
      if (!ok()) {
        return 0;
      }
      value |= (group & 0x7F) << shift;
      if (group < 0x80) {
        return value;
      }
    }
  }

  /// A varint that must lie in [lowest, highest]. On failure it gives `lowest`, so the result is always in range.
  std::uint64_t varint(const char* name, std::uint64_t lowest, std::uint64_t highest) {
    const std::uint64_t value = varint();
    return require(value >= lowest && value <= highest,
                   {name, " is ", value, "; it must be from ", lowest, " to ", highest})
               ? value
               : lowest;
  }

  std::int64_t signed_varint() {
    const std::uint64_t zigzag = varint();
    return static_cast<std::int64_t>(zigzag >> 1 ^ (0 - (zigzag & 1)));
  }

  /// A double strictly between 0 and 1; 0.5 on failure.
  double probability(const char* name) {
    const auto value = fixed<double>();
    return require(value > 0 && value < 1, {name, " is ", value, "; it must be above 0 and below 1"}) ? value : 0.5;
  }

  void align_table() {
    for (const std::byte padding : bytes((0 - position_) % table_alignment)) {
      require(padding == std::byte{0}, {"the padding before a table is not zero"});
    }
  }

 private:
  std::span<const std::byte> input_;
  std::size_t position_ = 0;
  std::string message_;
  errc code_ = errc::format;
};

}  // namespace inkling::inline v1::detail
