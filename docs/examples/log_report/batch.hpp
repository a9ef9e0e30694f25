#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../common.hpp"
#include "chunk_reader.hpp"
#include "log_line.hpp"

namespace log_report {

struct skipped_line {
  std::uint64_t number = UINT64_MAX;
  std::string start;
};

/// One chunk's requests as columns, which is what the range calls take. The views point into the chunk.
struct batch {
  std::vector<std::string_view> clients;
  std::vector<std::string_view> paths;
  std::vector<double> sizes;
  std::uint64_t count = 0;  ///< Of requests. One may lack a client, a path or a size.
  std::uint64_t unreadable = 0;
  std::uint64_t overlong = 0;
  skipped_line first_skipped;  ///< Of all chunks so far.

  void parse(const chunk& lines) {
    clients.clear();
    paths.clear();
    sizes.clear();
    count = unreadable = overlong = 0;
    std::string_view rest = lines.text;
    for (std::uint64_t number = lines.first_line; !rest.empty(); ++number) {
      add(example::cleaned(take_until(rest, '\n')), number, lines.numbered);
    }
  }

 private:
  void add(std::string_view line, std::uint64_t number, bool numbered) {
    // Rotation by truncating leaves zeros before the next line.
    constexpr std::string_view blanks(" \t\r\0", 4);
    const bool too_long = line.size() > max_line_bytes;
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(blanks)));
    line = line.substr(0, line.find_last_not_of(blanks) + 1);
    if (line.empty() && !too_long) {
      return;
    }
    const std::optional<request> parsed = too_long ? std::nullopt : parse_line(line, numbered);
    if (!parsed) {
      ++(too_long ? overlong : unreadable);
      if (number < first_skipped.number) {
        first_skipped = {number, std::string(line.substr(0, 200))};
      }
      return;
    }
    ++count;
    if (parsed->client != "-") {
      clients.push_back(parsed->client);
    }
    if (!parsed->path.empty()) {
      paths.push_back(parsed->path);
    }
    if (parsed->size) {
      sizes.push_back(static_cast<double>(*parsed->size));
    }
  }
};

}  // namespace log_report
