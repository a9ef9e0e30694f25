#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "../input.hpp"
#include "client.hpp"

// Common Log Format:  client ident user [time] "request" status size
// Combined Log Format adds "referrer" "agent", which nothing here needs, so they may be cut off.

namespace log_report {

inline constexpr std::size_t max_line_bytes = std::size_t{1} << 20;

struct request {
  std::string_view client;  ///< "-" if the log does not know it.
  std::string_view path;    ///< As logged, with its query. Empty if the client sent none, as when it timed out.
  std::optional<std::uint64_t> size;
};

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

/// The last '[' of `text`. There is nearly always one, and searching forwards is several times faster.
inline std::size_t opening_bracket(std::string_view text) noexcept {
  const std::size_t first = text.find('[');
  return text.find('[', first + 1) == std::string_view::npos ? first : text.rfind('[');
}

/// All before the time of a line, or nothing if it has no time. A prefix may have brackets of its own, so the time is
/// found by the request that follows it. `line` is left to start at the request.
inline std::string_view take_fields_and_time(std::string_view& line) noexcept {
  const std::size_t end = line.find("] \"");
  const std::size_t start = end == std::string_view::npos ? end : opening_bracket(line.substr(0, end));
  if (start == std::string_view::npos || start == 0 || start + 1 == end || line[start - 1] != ' ') {
    return {};
  }
  const std::string_view fields = line.substr(0, start - 1);
  line.remove_prefix(end + 3);
  return fields;
}

/// Whether the client is what makes a line unreadable.
inline bool has_unclear_client(std::string_view line) noexcept {
  const std::string_view fields = take_fields_and_time(line);
  return !fields.empty() && client_in(fields, false).empty();
}

/// `numbered` says that the log comes from `grep -n`.
inline std::optional<request> parse_line(std::string_view line, bool numbered) noexcept {
  if (line.find('\r') != std::string_view::npos) {
    return std::nullopt;  // many lines with CR ends would pass for their first
  }
  const std::string_view fields = take_fields_and_time(line);
  request parsed;
  parsed.client = fields.empty() ? fields : client_in(fields, numbered);
  if (parsed.client.empty()) {
    return std::nullopt;
  }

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
  const bool has_status = (status.size() == 3 && whole_number(status)) || status == "-";
  return has_status && (parsed.size || has_no_size) ? std::optional(parsed) : std::nullopt;
}

/// Whether some line of `sample` has a number before its client that cannot be a part of it.
inline bool has_line_numbers(std::string_view sample) noexcept {
  while (!sample.empty()) {
    const std::string_view line = example::cleaned(take_until(sample, '\n'));
    const std::optional<request> parsed = parse_line(line, false);
    if (parsed && follows_line_number(line, parsed->client)) {
      return true;
    }
  }
  return false;
}

}  // namespace log_report
