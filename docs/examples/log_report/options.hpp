#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>

#include "../common.hpp"

namespace log_report {

inline constexpr std::string_view usage = R"(usage: log_report [OPTION...] [FILE...]
Summarises web access logs in Common or Combined format, in memory that does not grow with them.
A FILE may be gzipped, and "-" is standard input. With no FILE and no --load, it reads what is
piped in; if there is nothing, it generates a log.

  --path P          also count the path P, as it is logged, query included; may be repeated
  --top N           list the N most requested paths (default 10)
  --exact           print exact answers and their memory alongside
  --save F          save the summary to F
  --load F...       merge in saved summaries; logs go before --load or after --
  --threads N       sketch on N threads (default: the CPUs, at most 8)
  --write-log N     write N generated lines to standard output, and stop
)";

struct options {
  example::arguments logs;
  example::arguments summaries;
  example::arguments paths;
  std::optional<std::string_view> save;
  std::optional<std::uint64_t> lines_to_write;
  std::size_t top = 10;
  unsigned threads = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  bool exact = false;
  bool help = false;
};

inline options parse_options(const example::arguments& words) {
  options chosen;
  example::arguments* files = &chosen.logs;
  for (auto next = words.begin(); next != words.end(); ++next) {
    const std::string_view word = *next;
    const auto value = [&] {
      ++next;
      if (next == words.end() || next->empty() || next->starts_with("--")) {
        throw std::runtime_error(std::string(word) + " needs a value; see --help");
      }
      return *next;
    };
    if (word == "-" || !word.starts_with('-')) {
      files->push_back(word);
      continue;
    }
    files = &chosen.logs;
    if (word == "--") {
      chosen.logs.insert(chosen.logs.end(), next + 1, words.end());
      break;
    }
    if (word == "--load") {
      files = &chosen.summaries;
      files->push_back(value());
    } else if (word == "--path") {
      chosen.paths.push_back(value());
    } else if (word == "--save") {
      chosen.save = value();
    } else if (word == "--top") {
      chosen.top = example::parse_number<std::size_t>(word, value(), 0, 1000);
    } else if (word == "--threads") {
      chosen.threads = example::parse_number(word, value(), 1U, 256U);
    } else if (word == "--write-log") {
      chosen.lines_to_write = example::parse_number<std::uint64_t>(word, value(), 1, UINT64_MAX);
    } else if (word == "--exact") {
      chosen.exact = true;
    } else if (word == "--help" || word == "-h") {
      chosen.help = true;
    } else {
      throw std::runtime_error("unknown option " + std::string(word) + "; see --help");
    }
  }
  if (chosen.exact && !chosen.summaries.empty()) {
    throw std::runtime_error("--exact needs the logs themselves, so it cannot go with --load");
  }
  return chosen;
}

}  // namespace log_report
