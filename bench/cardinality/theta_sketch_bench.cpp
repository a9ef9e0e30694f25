#include <cstddef>
#include <cstdint>
#include <inkling/cardinality/theta_sketch.hpp>
#include <span>
#include <vector>

#include "support/generator.hpp"
#include "support/inserting.hpp"
#include "support/race.hpp"

namespace inkling::bench { namespace {

using theta = theta_sketch<std::uint64_t>;

constexpr std::size_t theta_keys = 10'000'000;
constexpr std::size_t theta_shard_count = 32;

/// Each has 100,000 keys, and shares half of them with the next.
std::vector<theta> theta_shards() {
  constexpr std::size_t half = 50'000;
  const std::vector<std::uint64_t> keys = test::generator(1).words((theta_shard_count + 1) * half);
  std::vector<theta> shards(theta_shard_count);
  for (std::size_t index = 0; index < shards.size(); ++index) {
    shards[index].insert_range(std::span(keys).subspan(index * half, 2 * half));
  }
  return shards;
}

void add_theta_races() {
  for (const bool as_range : {false, true}) {
    add_race(as_range ? "theta_sketch/insert/range/1e7" : "theta_sketch/insert/single/1e7", "", [as_range] {
      const std::vector<std::uint64_t> keys = test::generator(1).words(theta_keys);
      return race(theta_keys, inserting<theta>(keys, as_range));
    });
  }
  add_race("theta_sketch/intersect/pair/1e5", "", [] {
    const std::vector<theta> shards = theta_shards();
    return race(theta_shard_count - 1, {[&] {
                  for (std::size_t index = 1; index < shards.size(); ++index) {
                    keep(intersect(shards[index - 1], shards[index]));
                  }
                }});
  });
  add_race("theta_sketch/merge/sketch/1e5", "", [] {
    const std::vector<theta> shards = theta_shards();
    return race(theta_shard_count, {[&] { keep(merge_all(shards)); }});
  });
}

const registration theta_sketch_races(add_theta_races);

}}  // namespace inkling::bench
