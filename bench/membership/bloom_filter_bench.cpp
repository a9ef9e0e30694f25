#include <inkling/membership/bloom_filter.hpp>

#include "membership/bloom_races.hpp"

#if INKLING_BENCH_BOOST
#include <boost/bloom.hpp>
#endif

namespace inkling::bench { namespace {

template <bloom_race_key Key>
#if INKLING_BENCH_BOOST
using bloom_filter_peer = boost_bloom_runner<boost::bloom::filter<Key, 7>>;
#else
using bloom_filter_peer = no_bloom_peer;
#endif

void add_bloom_filter_races() {
  using numbers = bloom_filter<std::uint64_t>;
  using strings = bloom_filter<std::string>;
  for (const auto& [size, capacity] : {std::pair("1e5", 100'000U), {"1e7", 10'000'000U}, {"1e8", 100'000'000U}}) {
    add_bloom_races<numbers, bloom_filter_peer<std::uint64_t>>("bloom_filter", size, capacity);
    add_bloom_view_races<numbers, view<numbers>>("bloom_filter", size, capacity);
  }
  add_bloom_races<strings, bloom_filter_peer<std::string>>("bloom_filter", "1e7_strings", 10'000'000);
}

const registration bloom_filter_races(add_bloom_filter_races);

}}  // namespace inkling::bench
