#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/bits.hpp>
#include <numbers>
#include <vector>

namespace inkling::test {

/// SplitMix64. Unlike the standard distributions, it gives the same numbers with every standard library.
class generator {
 public:
  explicit generator(std::uint64_t seed) noexcept : state_(seed * 0xD1342543DE82EF95) {}

  /// No value repeats within 2^64 calls.
  std::uint64_t operator()() noexcept {
    std::uint64_t word = state_ += 0x9E3779B97F4A7C15;
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9;
    word = (word ^ word >> 27) * 0x94D049BB133111EB;
    return word ^ word >> 31;
  }

  /// In [0, limit).
  std::uint64_t below(std::uint64_t limit) noexcept { return detail::multiply_high((*this)(), limit); }

  /// In (0, 1).
  double uniform() noexcept { return (static_cast<double>((*this)() >> 12) + 0.5) * 0x1p-52; }

  double normal() noexcept {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// `count` distinct words.
  std::vector<std::uint64_t> words(std::size_t count) {
    std::vector<std::uint64_t> result(count);
    for (std::uint64_t& word : result) {
      word = (*this)();
    }
    return result;
  }

 private:
  std::uint64_t state_;
};

}  // namespace inkling::test
