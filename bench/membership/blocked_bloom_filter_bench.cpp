#include <inkling/membership/blocked_bloom_filter.hpp>

#include "membership/bloom_races.hpp"

#if INKLING_BENCH_BOOST
#include <boost/bloom.hpp>
#endif

namespace inkling::bench { namespace {

template <bloom_race_key Key>
#if INKLING_BENCH_BOOST
using blocked_bloom_filter_peer = boost_bloom_runner<boost::bloom::filter<Key, 1, boost::bloom::fast_multiblock32<8>>>;
#else
using blocked_bloom_filter_peer = no_bloom_peer;
#endif

void add_blocked_bloom_filter_races() {
  using numbers = blocked_bloom_filter<std::uint64_t>;
  using strings = blocked_bloom_filter<std::string>;
  for (const auto& [size, capacity] : {std::pair("1e5", 100'000U), {"1e7", 10'000'000U}, {"1e8", 100'000'000U}}) {
    add_bloom_races<numbers, blocked_bloom_filter_peer<std::uint64_t>>("blocked_bloom_filter", size, capacity);
    add_bloom_view_races<numbers, view<numbers>>("blocked_bloom_filter", size, capacity);
  }
  add_bloom_races<strings, blocked_bloom_filter_peer<std::string>>("blocked_bloom_filter", "1e7_strings", 10'000'000);
}

const registration blocked_bloom_filter_races(add_blocked_bloom_filter_races);

}}  // namespace inkling::bench
