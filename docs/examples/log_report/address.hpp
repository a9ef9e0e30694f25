#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

// Finding an IP address in a field. These go by its shape alone, which is enough to tell it from what surrounds it.

namespace log_report {

inline bool is_digit(char c) noexcept { return c >= '0' && c <= '9'; }
inline bool is_digit_or_dot(char c) noexcept { return is_digit(c) || c == '.'; }
inline bool is_hex_digit(char c) noexcept { return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }
inline bool is_number(std::string_view text) noexcept { return !text.empty() && std::ranges::all_of(text, is_digit); }

inline bool is_ipv4(std::string_view text) noexcept {
  return text.size() >= 7 && std::ranges::all_of(text, is_digit_or_dot) && std::ranges::count(text, '.') == 3;
}

inline bool is_ipv6(std::string_view text) noexcept {
  text = text.substr(0, text.find('%'));  // a zone, as in fe80::1%eth0
  std::size_t groups = 0;
  std::size_t digits = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text[index] == ':') {
      digits = 0;
    } else if (text[index] == '.' && is_ipv4(text.substr(index - digits))) {
      ++groups;  // it stands for two
      break;
    } else if (!is_hex_digit(text[index]) || digits == 4) {
      return false;
    } else {
      groups += digits++ == 0 ? 1U : 0U;
    }
  }
  const std::size_t gap = text.find("::");
  const bool loose_colon = (text.starts_with(':') && gap != 0) || (text.ends_with(':') && !text.ends_with("::"));
  return !loose_colon && (gap == std::string_view::npos ? groups == 8 : groups < 8 && gap == text.rfind("::"));
}

inline std::string_view without_port(std::string_view text) noexcept {
  const std::size_t colon = text.rfind(':');
  return colon != std::string_view::npos && is_number(text.substr(colon + 1)) ? text.substr(0, colon) : text;
}

/// The address that all of `text` is, without its port and brackets. Otherwise empty.
inline std::string_view as_address(std::string_view text) noexcept {
  if (is_ipv6(text)) {
    return text;
  }
  const std::string_view rest = text.substr(text.find(':') + 1);
  if (rest.find(':') == 4 && (rest[0] == '2' || rest[0] == 'f') && is_ipv6(rest)) {
    return {};  // of nine groups, the first is grep's prefix, and the last is no port
  }
  text = without_port(text);
  if (text.starts_with('[') && text.ends_with(']')) {
    text = text.substr(1, text.size() - 2);
  }
  return is_ipv4(text) || is_ipv6(text) ? text : std::string_view();
}

/// grep's "12:" or "a:" before an IPv6 address makes another valid one. Clients' addresses start with 2000 to 3fff, or
/// with fc00 and up, so any other number, and any shorter group, is such a prefix.
inline bool starts_with_grep_prefix(std::string_view text) noexcept {
  const std::size_t colon = text.find(':');
  if (colon == 0 || colon == std::string_view::npos) {
    return false;
  }
  const bool is_unlikely = colon < 4 || (is_number(text.substr(0, colon)) && text[0] != '2' && text[0] != '3');
  return is_unlikely && is_ipv6(text.substr(colon + 1));
}

/// The address that `field` ends with, after any file name and line number from grep. Otherwise empty.
inline std::string_view address_in(std::string_view field) noexcept {
  constexpr std::size_t longest = 80;  // with a zone, brackets and a port
  for (std::size_t start = field.size() - std::min(field.size(), longest); start < field.size(); ++start) {
    if (start == 0 || std::string_view(":-|=;>").find(field[start - 1]) != std::string_view::npos) {
      const std::string_view address = as_address(field.substr(start));
      if (!address.empty() && !starts_with_grep_prefix(address)) {
        return address;
      }
    }
  }
  return {};
}

}  // namespace log_report
