#pragma once

#include <bit>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <inkling/core/bounded.hpp>
#include <inkling/core/config.hpp>

namespace inkling { inline namespace v1 { namespace detail {

/// Numbers the bins: a magnitude x is in bin floor(log_gamma(x) + offset), where gamma = (1 + a) / (1 - a) for a
/// relative accuracy a. The offset, in [0, 1), is 0 unless the bins came from another system.
class log_mapping {
 public:
  static constexpr double finest_accuracy = 1e-6;  // every bin's number then fits in 30 bits

  static bool accepts(double accuracy) noexcept { return accuracy >= finest_accuracy && accuracy < 1; }

  /// True if the magnitude has all its digits, and does not overflow when multiplied by any gamma.
  static bool is_moderate(double magnitude) noexcept { return magnitude > 1e-300 && magnitude < 1e290; }

  /// The accuracy that `gamma` stands for. A short decimal comes back as itself, so that merges see equal options.
  static double accuracy_for(double gamma) noexcept {
    const double accuracy = (gamma - 1) / (gamma + 1);
    const double decimal = std::round(accuracy * 1e12) / 1e12;
    return std::fabs(decimal - accuracy) <= 2 * DBL_EPSILON ? decimal : accuracy;
  }

  log_mapping(double accuracy, double offset) noexcept
      : accuracy_(accuracy), offset_(offset), bins_per_unit_(1 / std::log1p(2 * accuracy / (1 - accuracy))) {}

  [[nodiscard]] double accuracy() const noexcept { return accuracy_; }
  [[nodiscard]] double gamma() const noexcept { return (1 + accuracy_) / (1 - accuracy_); }
  [[nodiscard]] double offset() const noexcept { return offset_; }
  [[nodiscard]] double bins_per_octave() const noexcept { return bins_per_unit_ * 0.6931471805599453; }

  /// For a finite magnitude above 0.
  [[nodiscard]] std::int32_t index_of(double magnitude) const noexcept {
    const double position = std::log(magnitude) * bins_per_unit_ + offset_;
    const auto truncated = static_cast<std::int32_t>(position);
    return truncated - (position < truncated ? 1 : 0);
  }

  /// The bins that hold a double, and one more on each side for writers that round another way.
  [[nodiscard]] std::int32_t lowest_index() const noexcept { return index_of(DBL_MIN) - bins_in_octaves(52) - 2; }
  [[nodiscard]] std::int32_t highest_index() const noexcept { return index_of(DBL_MAX) + 1; }

  /// Where the bin starts. Always finite.
  [[nodiscard]] double edge(std::int32_t index) const noexcept { return scaled_edge(index, 0); }

  /// The bin's edges, around the number that is within the accuracy of all of it. That is shaded down by a few last
  /// digits, so that a value right on the lower edge, as 1.0 is, stays within the accuracy after rounding.
  [[nodiscard]] bounded<double> bin(std::int32_t index) const noexcept {
    constexpr double shade = 1 - 4 * DBL_EPSILON;
    const double start = edge(index);
    if (is_moderate(start)) {
      return {start * (1 + accuracy_) * shade, start, start * gamma()};
    }
    return {scaled_edge(index, std::log1p(accuracy_)) * shade, start, edge(index + 1)};
  }

  [[nodiscard]] double middle(std::int32_t index) const noexcept { return bin(index).value; }

  friend bool operator==(const log_mapping& left, const log_mapping& right) noexcept {
    return left.accuracy_ == right.accuracy_ && left.offset_ == right.offset_;
  }

 private:
  [[nodiscard]] std::int32_t bins_in_octaves(int octaves) const noexcept {
    return static_cast<std::int32_t>(octaves * bins_per_octave());
  }

  [[nodiscard]] double scaled_edge(std::int32_t index, double log_factor) const noexcept {
    constexpr double log_of_largest = 709.782712893384;
    const double power = (index - offset_) / bins_per_unit_ + log_factor;
    return power < log_of_largest ? std::exp(power) : DBL_MAX;
  }

  double accuracy_;
  double offset_;
  double bins_per_unit_;
};

/// A shortcut to `log_mapping::index_of` for a window of bins, in single precision and without a branch, so that it
/// vectorises. It declines a value too near an edge to be sure of. So it never disagrees with the logarithm, however
/// the compiler rounds or fuses it.
class bin_finder {
 public:
  /// The least and the greatest place that a value may have, where the window's lowest bin has place 1.
  struct guess {
    std::uint32_t upper;
    std::uint32_t least;
    std::uint32_t most;
  };

  /// Declines everything.
  bin_finder() = default;

  /// Finds the bins from `low` to `high`.
  bin_finder(const log_mapping& mapping, std::int32_t low, std::int32_t high) noexcept {
    const double per_octave = mapping.bins_per_octave();
    const double start = low - mapping.offset();
    // Zeros, subnormals, infinities and NaNs must not look like members of the window.
    if (start / per_octave < -1000 || (high + 1) / per_octave > 1000) {
      return;
    }
    const auto octave = static_cast<std::int32_t>(start / per_octave);
    const double bias = octave * per_octave - start + 1;
    // Five roundings to 24 bits, each of a number no larger than the window and two octaves.
    const double margin = polynomial_error * per_octave + 5 * 0x1p-24 * (high - low + 2 * per_octave + 3);
    first_exponent_ = octave + 1023;
    bins_per_octave_ = static_cast<float>(per_octave);
    bias_less_margin_ = static_cast<float>(bias - margin);
    bias_plus_margin_ = static_cast<float>(bias + margin);
    bins_ = static_cast<std::uint32_t>(high - low + 1);
    inner_bins_ = bins_ > 2 ? bins_ - 2 : 0;
    place_of_one_ = mapping.offset() == 0 && low <= 0 && high >= 0 ? static_cast<std::uint32_t>(1 - low) : 0;
  }

  /// The upper half of a double: its sign, its exponent, and 20 bits of its fraction.
  INKLING_INLINE static std::uint32_t upper_half(double value) noexcept {
    return static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(value) >> 32);
  }

  [[nodiscard]] INKLING_INLINE guess guess_for(std::uint32_t upper) const noexcept {
    // A Chebyshev fit of log2(1 + x) on [0, 1], taken at x = fraction / 2^20.
    const auto x = static_cast<float>(static_cast<std::int32_t>(upper & 0xFFFFF));
    const float square = x * x;
    const float first = 1.6514671e-5F + x * (1.4414924F * 0x1p-20F);
    const float second = -0.70648645F * 0x1p-40F + x * (0.40947030F * 0x1p-60F);
    const float third = -0.18748860F * 0x1p-80F + x * (0.043004958F * 0x1p-100F);
    const auto octaves = static_cast<float>(static_cast<std::int32_t>(upper >> 20) - first_exponent_);
    const float position = (octaves + (first + square * (second + square * third))) * bins_per_octave_;
    return {upper, static_cast<std::uint32_t>(static_cast<std::int32_t>(position + bias_less_margin_)),
            static_cast<std::uint32_t>(static_cast<std::int32_t>(position + bias_plus_margin_))};
  }

  /// The place of the value's bin, or 0 to decline. Negative values are declined. The one common number that lies on an
  /// edge is 1, so it is known by sight; no bin is so narrow as to end within its upper half.
  [[nodiscard]] INKLING_INLINE std::uint32_t place_of(guess found) const noexcept {
    constexpr std::uint32_t upper_half_of_one = 0x3FF00000;
    const auto is_sure =
        static_cast<std::uint32_t>(found.least == found.most) & static_cast<std::uint32_t>(found.least - 1 < bins_);
    const auto is_one = static_cast<std::uint32_t>(found.upper == upper_half_of_one);
    return (found.least & (0 - is_sure)) | (place_of_one_ & (0 - is_one));
  }

  [[nodiscard]] INKLING_INLINE std::uint32_t find(std::uint32_t upper) const noexcept {
    return place_of(guess_for(upper));
  }

  /// True if the place is `least`, and not that of `low` or `high`: the value is neither the least nor the greatest.
  [[nodiscard]] INKLING_INLINE bool is_inner(guess found) const noexcept {
    return found.least == found.most && found.least - 2 < inner_bins_;
  }

  /// Whether the place of `low` or `high` is among them.
  template <std::size_t Count>
  [[nodiscard]] INKLING_INLINE bool includes_an_end(const std::uint32_t (&places)[Count]) const noexcept {
    std::uint32_t ends = 0;
    for (const std::uint32_t place : places) {
      ends += (place == 1 ? 1U : 0U) + (place == bins_ ? 1U : 0U);
    }
    return ends != 0;
  }

 private:
  // The fit's 1.66e-5, the dropped fraction bits' 1.4e-6, and rounding.
  static constexpr double polynomial_error = 1.9e-5;

  std::int32_t first_exponent_ = 0;
  float bins_per_octave_ = 0;
  float bias_less_margin_ = 0;
  float bias_plus_margin_ = 0;
  std::uint32_t bins_ = 0;
  std::uint32_t inner_bins_ = 0;
  std::uint32_t place_of_one_ = 0;
};

}}}  // namespace inkling::v1::detail
