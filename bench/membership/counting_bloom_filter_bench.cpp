#include <inkling/membership/counting_bloom_filter.hpp>

#include "membership/bloom_races.hpp"

namespace inkling::bench { namespace {

void add_counting_bloom_filter_races() {
  add_bloom_races<counting_bloom_filter<std::uint64_t>>("counting_bloom_filter", "1e5", 100'000);
  add_bloom_races<counting_bloom_filter<std::uint64_t>>("counting_bloom_filter", "1e7", 10'000'000);
}

const registration counting_bloom_filter_races(add_counting_bloom_filter_races);

}}  // namespace inkling::bench
