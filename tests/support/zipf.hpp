#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/generator.hpp"

namespace inkling::test {

/// `count` draws from [0, universe), in which key i comes about 1 / (i + 1) times as often as key 0.
inline std::vector<std::uint64_t> zipf_stream(std::uint64_t seed, std::size_t count, std::uint64_t universe) {
  generator random(seed);
  const double reach = std::log(static_cast<double>(universe) + 1);
  std::vector<std::uint64_t> keys(count);
  for (std::uint64_t& key : keys) {
    key = (static_cast<std::uint64_t>(std::exp(reach * random.uniform())) - 1) % universe;
  }
  return keys;
}

}  // namespace inkling::test
