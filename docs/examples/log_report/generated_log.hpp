#pragma once

#include <cstdint>
#include <inkling/core/hasher.hpp>
#include <span>
#include <string>

namespace log_report {

/// A seeded log in Combined format, as a `byte_source`. A few clients and paths are common, and most are rare.
class generated_log {
 public:
  static constexpr std::uint64_t seed = 1;

  explicit generated_log(std::uint64_t lines) noexcept : lines_left_(lines) {}

  std::size_t operator()(std::span<char> out) {
    for (; text_.size() < out.size() && lines_left_ > 0; --lines_left_) {
      add_line();
    }
    const std::size_t size = text_.copy(out.data(), out.size());
    text_.erase(0, size);
    return size;
  }

 private:
  /// Each doubling of the range is about as likely as the last: Zipf's law.
  std::uint64_t skewed(std::uint64_t fewest_bits, std::uint64_t most_bits) {
    const std::uint64_t word = inkling::default_hasher{seed}(++draws_);
    return word >> (64 - fewest_bits - word % (most_bits - fewest_bits + 1));
  }

  void add_line() {
    const std::uint64_t client = skewed(8, 24);
    text_ += "10";
    for (const int shift : {16, 8, 0}) {
      (text_ += '.') += std::to_string(client >> shift & 0xFF);
    }
    (text_ += " - - [17/May/2015:10:05:03 +0000] \"GET /articles/") += std::to_string(skewed(1, 26));
    (text_ += " HTTP/1.1\" 200 ") += std::to_string(200 + skewed(9, 22));
    text_ += " \"https://example.com/\" \"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0\"\n";
  }

  std::uint64_t lines_left_;
  std::uint64_t draws_ = 0;
  std::string text_;
};

}  // namespace log_report
