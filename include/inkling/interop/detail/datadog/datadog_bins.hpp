#pragma once

#include <cmath>
#include <cstdint>
#include <inkling/interop/detail/datadog/datadog_message.hpp>
#include <numbers>
#include <optional>
#include <span>

// From Datadog's bin numbers to ours.

namespace inkling { inline namespace v1 { namespace detail::datadog_format {

/// Stands in for log2(1 + x) on [0, 1].
constexpr double interpolated(interpolation curve, double x) noexcept {
  if (curve == interpolation::cubic) {
    return ((6.0 / 35 * x - 3.0 / 5) * x + 10.0 / 7) * x;
  }
  return curve == interpolation::quadratic ? (4 - x) * x / 3 : x;
}

/// The least of (1 + x) times the curve's slope, which is at 0: it sets how many bins an octave needs.
constexpr double least_slope(interpolation curve) noexcept {
  if (curve == interpolation::cubic) {
    return 10.0 / 7;
  }
  return curve == interpolation::quadratic ? 4.0 / 3 : 1;
}

/// The natural logarithm of the value whose interpolated log2 is `octaves`.
inline double log_of_value_at(interpolation curve, double octaves) noexcept {
  const double whole = std::floor(octaves);
  double x = 0;
  for (int bit = 1; bit <= 52; ++bit) {
    const double next = x + std::ldexp(1.0, -bit);
    x = interpolated(curve, next) <= octaves - whole ? next : x;
  }
  return whole * std::numbers::ln2 + std::log1p(x);
}

class bin_translation {
 public:
  /// Python and JavaScript round a bin's number up, and store the gamma of the accuracy. Go and Java round down, and
  /// store 2 to the power of a bin's width in interpolated octaves.
  bin_translation(const message& source, bool rounds_up) noexcept
      : curve_(source.curve), first_index_(source.index_offset + (rounds_up ? 1 : 0)) {
    const bool rescaled = rebins() && !rounds_up;
    const double gamma = rescaled ? std::exp(std::log2(source.gamma) / least_slope(curve_)) : source.gamma;
    accuracy_ = log_mapping::accuracy_for(gamma);
    log_gamma_ = std::log(gamma);
    const double fraction = source.index_offset - std::floor(source.index_offset);
    offset_ = rebins() || fraction >= 1 ? 0 : fraction;
  }

  /// Interpolated bins have other edges than any of ours.
  [[nodiscard]] bool rebins() const noexcept { return curve_ != interpolation::none; }
  [[nodiscard]] double accuracy() const noexcept { return accuracy_; }
  [[nodiscard]] double offset() const noexcept { return offset_; }

  /// Our bin that is theirs, or that holds its middle.
  [[nodiscard]] double our_index(std::int32_t theirs) const noexcept {
    const double lower_edge = theirs - first_index_;
    if (!rebins()) {
      return std::round(lower_edge + offset_);
    }
    return std::floor(log_of_value_at(curve_, (lower_edge + 0.5) * least_slope(curve_) * log_gamma_) / log_gamma_);
  }

 private:
  interpolation curve_;
  double first_index_;
  double accuracy_;
  double log_gamma_;
  double offset_;
};

inline void renumber(byte_reader& in, const bin_translation& translation, std::span<indexed_count> bins) {
  const log_mapping mapping(translation.accuracy(), translation.offset());
  const std::int32_t lowest = mapping.lowest_index();
  const std::int32_t highest = mapping.highest_index();
  for (indexed_count& bin : bins) {
    const double index = translation.our_index(bin.index);
    if (!in.require(index >= lowest && index <= highest, {"the DDSketch's bin ", bin.index, " holds no double"})) {
      return;
    }
    bin.index = static_cast<std::int32_t>(index);
  }
}

template <sketch_number T>
std::optional<ddsketch_state<T>> read(byte_reader& in, bool rounds_up, std::uint64_t max_bins, resource_ptr resource) {
  if (!is_valid_max_bins(max_bins)) {
    in.refuse({"max_bins is ", max_bins, "; it must be at most ", ddsketch_bin_limit, ", or left out"},
              errc::parameter);
  }
  message source(in);
  const bin_translation translation(source, rounds_up);
  if (!in.require(log_mapping::accepts(translation.accuracy()),
                  {"the DDSketch's accuracy is ", translation.accuracy(), "; it must be at least 1e-06 and below 1"})) {
    return std::nullopt;
  }
  renumber(in, translation, source.positive);
  renumber(in, translation, source.negative);
  if (!in.ok()) {
    return std::nullopt;
  }
  ddsketch_state<T> state = ddsketch_state<T>::from_parts({translation.accuracy(), max_bins}, translation.offset(),
                                                          source.positive, source.negative, source.zeros, resource);
  if (translation.rebins()) {
    state.mark_rebinned();
  }
  return state;
}

}}}  // namespace inkling::v1::detail::datadog_format
