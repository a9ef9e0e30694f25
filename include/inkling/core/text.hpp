#pragma once

#include <charconv>
#include <concepts>
#include <cstddef>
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
  /// Room for any number.
  using buffer = char[32];

  // NOLINTBEGIN(google-explicit-constructor): any printable value is a piece
  piece(const char* text) noexcept : piece(std::string_view(text)) {}
  piece(std::string_view text) noexcept : characters(text.data()), form_(text_form + text.size()) {}
  piece(const std::string& text) noexcept : piece(std::string_view(text)) {}
  piece(double number) noexcept : real(number), form_(15) {}
  piece(rounded number) noexcept : real(number.value), form_(static_cast<std::size_t>(number.digits)) {}
  template <std::integral Integer>
  piece(Integer number) noexcept
      : integer(static_cast<std::uint64_t>(number)),
        form_(std::signed_integral<Integer> ? signed_form : unsigned_form) {}
  // NOLINTEND(google-explicit-constructor)

  /// A number's text lies in `digits`.
  INKLING_COLD std::string_view text(buffer& digits) const noexcept {
    if (form_ >= text_form) {
      return {characters, form_ - text_form};
    }
    char* const last = digits + sizeof digits;
    if (form_ < signed_form) {
      return {digits,
              static_cast<std::size_t>(
                  std::to_chars(digits, last, real, std::chars_format::general, static_cast<int>(form_)).ptr - digits)};
    }
    const bool negative = form_ == signed_form && integer >> 63 != 0;
    std::uint64_t rest = negative ? 0 - integer : integer;
    char* first = last;
    do {
      *--first = static_cast<char>('0' + rest % 10);
      rest /= 10;
    } while (rest != 0);
    if (negative) {
      *--first = '-';
    }
    return {first, static_cast<std::size_t>(last - first)};
  }

 private:
  // Two words in all, since every message builds its pieces in line. A form below `signed_form` is a real's count of
  // digits, and one from `text_form` up counts a text's length.
  static constexpr std::size_t signed_form = 32;
  static constexpr std::size_t unsigned_form = 33;
  static constexpr std::size_t text_form = 34;

  union {
    const char* characters;
    std::uint64_t integer;
    double real;
  };
  std::size_t form_;
};

/// Joins text and numbers, whatever the locale. It measures first, so that no code to grow a string is compiled.
INKLING_COLD inline std::string concat(std::initializer_list<piece> pieces) {
  piece::buffer digits;
  std::size_t size = 0;
  for (const piece& part : pieces) {
    size += part.text(digits).size();
  }
  std::string out(size, ' ');
  char* next = out.data();
  for (const piece& part : pieces) {
    for (const char letter : part.text(digits)) {
      *next++ = letter;
    }
  }
  return out;
}

}  // namespace inkling::inline v1::detail
