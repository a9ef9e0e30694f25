#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <inkling/core/concepts.hpp>
#include <inkling/core/detail/math.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "support/generator.hpp"

// Inputs and exact answers for the quantile sketches' audits.

namespace inkling::audit {

inline constexpr std::array<std::string_view, 5> stream_kinds = {"random", "sorted", "reversed", "constant",
                                                                 "periodic"};

inline constexpr std::array<std::string_view, 5> stream_shapes = {"log-normal", "two modes", "spike", "clusters",
                                                                  "hundreds of powers of ten"};

/// A value of one of the `stream_shapes`.
inline double draw(std::string_view shape, test::generator& random) {
  const double noise = random.normal();
  if (shape == "two modes") {  // cache hits and misses, with the median just short of the gap
    return (random.below(100) < 53 ? 1.5 : 200) * std::exp(noise / 20);
  }
  if (shape == "spike") {  // as at a timeout
    return random.below(100) < 53 ? noise : 3 + noise / 10'000;
  }
  if (shape == "clusters") {
    return static_cast<double>(random.below(20)) + noise / 100;
  }
  return std::exp(shape == "log-normal" ? noise : 100 * noise);
}

/// Values of one of the `stream_shapes`, in one of the `stream_kinds` of order.
struct stream {
  std::vector<double> values;
  std::vector<double> sorted;

  stream(std::string_view kind, std::size_t count, std::uint64_t seed, std::string_view shape = "log-normal")
      : values(count, 1.5) {
    test::generator random(seed);
    if (kind != "constant") {
      std::generate(values.begin(), values.end(), [&] { return draw(shape, random); });
    }
    sorted = values;
    std::sort(sorted.begin(), sorted.end());
    if (kind == "sorted") {
      values = sorted;
    } else if (kind == "reversed") {
      values.assign(sorted.rbegin(), sorted.rend());
    } else if (kind == "periodic") {  // low and high by turns, which would mislead a sampler with a fixed step
      for (std::size_t index = 0; index < count; ++index) {
        values[index] = sorted[index % 2 == 0 ? index / 2 : count - 1 - index / 2];
      }
    }
  }

  /// The smallest value whose rank is at least `q`.
  [[nodiscard]] double quantile(double q) const {
    return *std::partition_point(sorted.begin(), sorted.end() - 1,
                                 [&](const double& value) { return share(&value - sorted.data() + 1) < q; });
  }

  [[nodiscard]] double rank(double value) const {
    return share(std::upper_bound(sorted.begin(), sorted.end(), value) - sorted.begin());
  }

  /// How far `q` is from the ranks that `value` covers.
  [[nodiscard]] double rank_error(double q, double value) const {
    const double below = share(std::lower_bound(sorted.begin(), sorted.end(), value) - sorted.begin());
    return std::max({0.0, below - q, q - rank(value)});
  }

 private:
  [[nodiscard]] double share(std::ptrdiff_t count) const {
    return detail::math::stored(static_cast<double>(count) / static_cast<double>(sorted.size()));
  }
};

/// Sketches `count` nearly equal parts of `values`, each starting as `blank`.
template <quantile_sketch Sketch>
std::vector<Sketch> shards_of(const Sketch& blank, std::span<const double> values, std::size_t count) {
  std::vector<Sketch> shards(count, blank);
  for (std::size_t index = 0; index < count; ++index) {
    const auto start = [&](std::uint64_t shard) { return detail::to_size(shard * values.size() / count); };
    shards[index].insert_range(values.subspan(start(index), start(index + 1) - start(index)));
  }
  return shards;
}

template <mergeable Sketch>
Sketch merged_as_tree(std::vector<Sketch> shards) {
  for (std::size_t step = 1; step < shards.size(); step *= 2) {
    for (std::size_t index = 0; index + step < shards.size(); index += 2 * step) {
      shards[index].merge(shards[index + step]);
    }
  }
  return shards[0];
}

}  // namespace inkling::audit
