#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <inkling/core/hasher.hpp>
#include <iterator>
#include <span>
#include <string>
#include <string_view>

namespace group_by {

/// Seeded CSV, as a `byte_source`. Pages and users are drawn evenly, latencies from 1 ms to 1 s with each doubling as
/// likely as the last, and each country half as often as the one before.
class generated_rows {
 public:
  generated_rows(std::uint64_t rows, std::uint64_t pages) : rows_left_(rows), pages_(pages) {}

  std::size_t operator()(std::span<char> out) {
    for (; text_.size() < out.size() && rows_left_ > 0; --rows_left_) {
      add_row();
    }
    const std::size_t size = text_.copy(out.data(), out.size());
    text_.erase(0, size);
    return size;
  }

 private:
  std::uint64_t draw() { return inkling::default_hasher{.seed = 1}(++draws_); }

  void add_row() {
    static constexpr std::string_view countries[] = {"US", "IN", "BR", "DE", "JP", "NG", "FR", "NZ"};
    (text_ += "/p/") += std::to_string(draw() % pages_);
    (text_ += ",u") += std::to_string(draw() % 1'000'000);
    const std::uint64_t lowest = std::uint64_t{1000} << draw() % 10;
    const std::string microseconds = std::to_string(lowest + draw() % lowest);
    (text_ += ',') += microseconds;
    text_.insert(text_.size() - 3, 1, '.');
    (text_ += ',') += countries[std::countr_zero(draw() | std::uint64_t{1} << (std::size(countries) - 1))];
    text_ += '\n';
  }

  std::uint64_t rows_left_;
  std::uint64_t pages_;
  std::uint64_t draws_ = 0;
  std::string text_ = "page,user,latency,country\n";
};

}  // namespace group_by
