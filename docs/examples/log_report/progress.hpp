#pragma once

#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>

#include "../common.hpp"

#if defined(_WIN32)
#include <io.h>
#else
#include <unistd.h>
#endif

namespace log_report {

/// One line on a terminal, redrawn twice a second and wiped at the end.
class progress {
 public:
  explicit progress(std::string_view name) : name_(example::printable(name)) {}
  progress(const progress&) = delete;
  progress& operator=(const progress&) = delete;
  ~progress() { std::cerr << (shown_ ? "\r\x1b[K" : ""); }

  void update(std::uint64_t lines, std::uint64_t bytes) {
    if (on_terminal_ && clock::now() - last_ >= std::chrono::milliseconds(500)) {
      std::cerr << '\r' << name_ << ": " << lines << " lines, " << bytes / 1'000'000 << " MB\x1b[K";
      last_ = clock::now();
      shown_ = true;
    }
  }

 private:
  using clock = std::chrono::steady_clock;

  std::string name_;
  bool on_terminal_ = isatty(2) != 0;
  bool shown_ = false;
  clock::time_point last_ = clock::now();
};

}  // namespace log_report
