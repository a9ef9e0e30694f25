#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

// Common Log Format:  client ident user [time] "request" status size
// Combined Log Format adds "referrer" "agent", which nothing here needs, so they may be cut off.

namespace log_report {

inline constexpr std::size_t max_line_bytes = std::size_t{1} << 20;

struct request {
  std::string_view client;
  std::string_view path;  ///< As logged, with its query. Empty if the client sent none, as when it timed out.
  std::optional<std::uint64_t> size;
};

/// Removes and returns all before `delimiter`, which goes too. Without one, that is everything.
inline std::string_view take_until(std::string_view& text, char delimiter) noexcept {
  const std::string_view taken = text.substr(0, text.find(delimiter));
  text.remove_prefix(taken.size() < text.size() ? taken.size() + 1 : taken.size());
  return taken;
}

inline std::optional<std::uint64_t> whole_number(std::string_view text) noexcept {
  std::uint64_t number = 0;
  const std::from_chars_result read = std::from_chars(text.data(), text.data() + text.size(), number);
  return read.ec == std::errc() && read.ptr == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// The first quote that an even number of backslashes comes before.
inline std::size_t closing_quote(std::string_view text) noexcept {
  std::size_t quote = text.find('"');
  while (quote != std::string_view::npos && quote > 0 && (quote - text.find_last_not_of('\\', quote - 1)) % 2 == 0) {
    quote = text.find('"', quote + 1);
  }
  return quote;
}

inline std::string_view path_in(std::string_view request_line) noexcept {
  take_until(request_line, ' ');
  const std::size_t last_space = request_line.rfind(' ');
  const bool has_protocol =
      last_space != std::string_view::npos && request_line.substr(last_space).starts_with(" HTTP/");
  return has_protocol ? request_line.substr(0, last_space) : request_line;
}

inline std::optional<request> parse_line(std::string_view line) noexcept {
  if (line.find('\r') != std::string_view::npos) {
    return std::nullopt;  // many lines with CR ends would pass for their first
  }
  request parsed;
  parsed.client = take_until(line, ' ');
  const std::string_view ident = take_until(line, ' ');
  const std::string_view user = take_until(line, '[');
  // A user's name may have spaces. A field before the client, such as a virtual host, must not pass for one.
  const bool extra_field = user.find(' ') + 1 != user.size() && (ident != "-" || user.starts_with("- "));
  const std::string_view time = take_until(line, ']');
  if (ident.empty() || !user.ends_with(' ') || extra_field || time.empty() || !line.starts_with(" \"") ||
      parsed.client.find_first_of("\"{") == 0 || parsed.client.find('\x1b') != std::string_view::npos) {
    return std::nullopt;
  }

  line.remove_prefix(2);
  const std::size_t quote = closing_quote(line);
  if (quote == std::string_view::npos || !line.substr(quote).starts_with("\" ")) {
    return std::nullopt;
  }
  parsed.path = path_in(line.substr(0, quote));
  line.remove_prefix(quote + 2);

  const std::string_view status = take_until(line, ' ');
  const std::string_view size = take_until(line, ' ');
  parsed.size = whole_number(size);
  const bool has_no_size = size == "-" || (size.empty() && line.empty());
  return status.size() == 3 && whole_number(status) && (parsed.size || has_no_size) ? std::optional(parsed)
                                                                                    : std::nullopt;
}

}  // namespace log_report
