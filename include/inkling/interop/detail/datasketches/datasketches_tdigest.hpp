#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <inkling/interop/detail/datasketches/datasketches_common.hpp>
#include <inkling/quantile/detail/tdigest/tdigest_state.hpp>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

// DataSketches' t-digest. Means, weights and extremes are all as wide as its values.

namespace inkling { inline namespace v1 { namespace detail::datasketches::tdigest {

inline constexpr unsigned empty_flag = 1;
inline constexpr unsigned single_flag = 2;
inline constexpr unsigned direction_flag = 4;  // of DataSketches' next clustering

template <real_key T>
using weight_of = unsigned_of_size<sizeof(T)>;

/// DataSketches updates a mean in `T`, which may carry it a rounding error past an extreme.
template <real_key T>
double settled_mean(double mean, double least, double greatest) noexcept {
  const double nearest = clamped(mean, least, greatest);
  const double tolerance = 4 * double{std::numeric_limits<T>::epsilon()} * std::fmax(-least, greatest);
  return is_finite(mean) && std::fabs(mean - nearest) <= tolerance ? nearest : mean;
}

template <real_key T>
std::optional<tdigest_state<T>> read(byte_reader& in, resource_ptr resource) {
  const preamble start = read_preamble(in, family::tdigest, 1, 1);
  const std::uint64_t k = read_within<std::uint16_t>(in, "k", tdigest_min_compression, tdigest_max_compression);
  const unsigned flags = read_flags(in, empty_flag | single_flag | direction_flag);
  in.bytes(2);
  const bool is_short = (flags & (empty_flag | single_flag)) != 0;
  require_words(in, start, is_short ? 1 : 2);
  if ((flags & empty_flag) != 0) {
    return tdigest_state<T>(k, resource);
  }
  const std::uint64_t clustered = is_short ? 0 : in.fixed<std::uint32_t>();
  const std::uint64_t buffered = is_short ? 1 : in.fixed<std::uint32_t>();
  if (!require_rest(in, (is_short ? 0 : 2) + 2 * clustered + buffered, sizeof(T))) {
    return std::nullopt;
  }
  const auto least = in.fixed<T>();
  const T greatest = is_short ? least : in.fixed<T>();
  std::vector<centroid> centroids(to_size(clustered + buffered));
  for (std::size_t index = 0; index < centroids.size(); ++index) {
    const double mean = settled_mean<T>(is_short ? least : in.fixed<T>(), least, greatest);
    const std::uint64_t weight = index < clustered ? in.fixed<weight_of<T>>() : 1;
    centroids[index] = {without_negative_zero(mean), weight, weight == 1};
  }
  return tdigest_state<T>::from_parts(in, k, without_negative_zero(least), without_negative_zero(greatest),
                                      std::move(centroids), resource);
}

/// The centroids as DataSketches needs them. It takes only one of weight 1 for a point, so a heavier point gets such a
/// one at each end, which keeps it a step.
inline std::vector<centroid> with_single_ends(std::span<const centroid> centroids) {
  std::vector<centroid> split;
  for (const centroid& next : centroids) {
    if (!next.is_point || next.weight == 1) {
      split.push_back(next);
      continue;
    }
    for (const std::uint64_t weight : {std::uint64_t{1}, next.weight - 2, std::uint64_t{1}}) {
      if (weight != 0) {
        split.push_back({next.mean, weight});
      }
    }
  }
  return split;
}

/// The k to write. DataSketches' Java reader has room for 2k + 10 centroids, so a digest with more states a larger k
/// than its compression, as far as Java's signed 16 bits go.
inline std::uint16_t k_to_hold(std::size_t centroids, std::uint64_t compression) noexcept {
  const std::uint64_t needed = centroids > 10 ? (centroids - 9) / 2 : 0;
  return static_cast<std::uint16_t>((std::max)(compression, (std::min)(needed, std::uint64_t{INT16_MAX})));
}

template <real_key T>
void write(byte_writer& out, const tdigest_state<T>& state) {
  if (constexpr std::uint64_t most = (std::numeric_limits<weight_of<T>>::max)(); state.count() > most) {
    fail(errc::incompatible, {"the digest counts ", state.count(), " values; DataSketches' digest of floats takes ",
                              most, ", so use tdigest<double>"});
  }
  const std::vector<centroid> centroids = with_single_ends(state.centroids());
  const bool single = state.count() == 1;
  write_preamble(out, family::tdigest, {state.count() > 1 ? 2U : 1U, 1});
  out.fixed(k_to_hold(centroids.size(), state.compression()));
  write_bytes(out, {state.empty() ? empty_flag : (single ? single_flag : 0), 0, 0});
  if (single) {
    out.fixed(state.lowest());
  }
  if (state.count() <= 1) {
    return;
  }
  out.fixed(static_cast<std::uint32_t>(centroids.size()));
  out.fixed(std::uint32_t{0});  // none is buffered
  out.fixed(state.lowest());
  out.fixed(state.highest());
  for (const centroid& next : centroids) {
    out.fixed(static_cast<T>(next.mean));
    out.fixed(static_cast<weight_of<T>>(next.weight));
  }
}

}}}  // namespace inkling::v1::detail::datasketches::tdigest
