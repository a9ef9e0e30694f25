#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "log_line.hpp"

namespace log_report {

/// Fills as much of the buffer as it can. 0 is the end.
using byte_source = std::function<std::size_t(std::span<char>)>;

/// Whole lines, for one thread to work on.
struct chunk {
  std::vector<char> buffer;
  std::string_view text;
  std::uint64_t first_line = 0;
  bool numbered = false;  ///< The log comes from `grep -n`.
};

/// Cuts a stream into chunks, in bounded memory however long its lines are.
class chunk_reader {
 public:
  explicit chunk_reader(byte_source source) : source_(std::move(source)) {}

  /// False at the end.
  bool next(chunk& out) {
    out.buffer.resize(kept_bytes + read_bytes);
    std::size_t size = unfinished_.copy(out.buffer.data(), unfinished_.size());
    std::size_t end = 0;
    while (end == 0 && !finished_) {
      size = std::min(size, kept_bytes);
      const std::string_view fresh(out.buffer.data() + size, source_(std::span(out.buffer).subspan(size, read_bytes)));
      start_ += fresh.substr(0, sample_bytes - start_.size());
      bytes_read_ += fresh.size();
      finished_ = fresh.empty();
      const std::size_t last_newline = fresh.rfind('\n');
      end = last_newline == std::string_view::npos ? 0 : size + last_newline + 1;
      size += fresh.size();
    }
    out.text = {out.buffer.data(), finished_ ? size : end};
    numbered_ = lines_ == 0 ? has_line_numbers(std::string_view(start_).substr(0, 8192)) : numbered_;
    out.numbered = numbered_;
    out.first_line = lines_ + 1;
    unfinished_.assign(out.buffer.data() + out.text.size(), size - out.text.size());
    for (std::string_view rest = out.text; !rest.empty(); ++lines_) {
      take_until(rest, '\n');
    }
    return !out.text.empty();
  }

  /// The first bytes, which tell what kind of file this is.
  [[nodiscard]] std::string_view start() const noexcept { return start_; }
  [[nodiscard]] std::uint64_t lines() const noexcept { return lines_; }
  [[nodiscard]] std::uint64_t bytes_read() const noexcept { return bytes_read_; }

 private:
  static constexpr std::size_t read_bytes = std::size_t{256} << 10;
  static constexpr std::size_t kept_bytes = max_line_bytes + 8;       // of an overlong line: enough to stay overlong
  static constexpr std::size_t sample_bytes = std::size_t{64} << 10;  // holds the first frame of a summary

  byte_source source_;
  std::string unfinished_;
  std::string start_;
  std::uint64_t lines_ = 0;
  std::uint64_t bytes_read_ = 0;
  bool numbered_ = false;
  bool finished_ = false;
};

}  // namespace log_report
