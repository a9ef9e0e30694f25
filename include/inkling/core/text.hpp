#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <inkling/core/config.hpp>
#include <string>
#include <string_view>

namespace inkling::inline v1::detail {

/// A number to print with so many significant digits.
struct rounded {
  double value;
  int digits = 3;
};

/// One part of a message. It is cheap to make, so a hot function pays nothing for the message it might throw.
class piece {
 public:
  // NOLINTBEGIN(google-explicit-constructor): any printable value is a piece
  piece(const char* text) noexcept : text_(text) {}
  piece(std::string_view text) noexcept : text_(text) {}
  piece(const std::string& text) noexcept : text_(text) {}
  piece(double number) noexcept : form_(form::real), real_(number) {}
  piece(rounded number) noexcept : form_(form::real), digits_(number.digits), real_(number.value) {}
  template <std::integral Integer>
  piece(Integer number) noexcept
      : form_(std::signed_integral<Integer> ? form::signed_integer : form::unsigned_integer),
        integer_(static_cast<std::uint64_t>(number)) {}
  // NOLINTEND(google-explicit-constructor)

  void append_to(std::string& out) const {
    char digits[32];
    char* const last = digits + sizeof digits;
    switch (form_) {
      case form::text:
        out += text_;
        break;
      case form::signed_integer:
        out.append(digits, std::to_chars(digits, last, static_cast<std::int64_t>(integer_)).ptr);
        break;
      case form::unsigned_integer:
        out.append(digits, std::to_chars(digits, last, integer_).ptr);
        break;
      case form::real:
        out.append(digits, std::to_chars(digits, last, real_, std::chars_format::general, digits_).ptr);
        break;
    }
  }

 private:
  enum class form : std::uint8_t { text, signed_integer, unsigned_integer, real };

  form form_ = form::text;
  int digits_ = 15;
  std::string_view text_;
  std::uint64_t integer_ = 0;
  double real_ = 0;
};

/// Joins text and numbers, whatever the locale.
INKLING_COLD inline std::string concat(std::initializer_list<piece> pieces) {
  std::string out;
  for (const piece& part : pieces) {
    part.append_to(out);
  }
  return out;
}

}  // namespace inkling::inline v1::detail
