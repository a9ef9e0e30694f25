#include <inkling/membership/tiny_bloom_filter.hpp>

#include "membership/bloom_races.hpp"

namespace inkling::bench { namespace {

using timed_tiny_bloom = tiny_bloom_filter<std::uint64_t>;

outcome race_tiny_bloom(bool inserts) {
  const std::vector<std::uint64_t> keys = test::generator(1).words(80'000);
  std::vector<timed_tiny_bloom> filters(keys.size() / 8);
  const side fill{[&] {
    for (std::size_t index = 0; index < keys.size(); ++index) {
      filters[index / 8].insert(keys[index]);
    }
    keep(filters);
  }};
  const side ask{[&] {
    std::size_t hits = 0;
    for (std::size_t index = 0; index < keys.size(); ++index) {
      hits += static_cast<std::size_t>(filters[index / 16].may_contain(keys[index]));
    }
    keep(hits);
  }};
  fill.run();
  return race(static_cast<double>(keys.size()), inserts ? fill : ask);
}

void add_tiny_bloom_filter_races() {
  add_race("tiny_bloom_filter/insert/single/8", "", [] { return race_tiny_bloom(true); });
  add_race("tiny_bloom_filter/lookup/single/8", "", [] { return race_tiny_bloom(false); });
}

const registration tiny_bloom_filter_races(add_tiny_bloom_filter_races);

}}  // namespace inkling::bench
