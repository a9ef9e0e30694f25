#include <inkling/membership/scalable_bloom_filter.hpp>

#include "membership/bloom_races.hpp"

namespace inkling::bench { namespace {

/// A million keys from an initial capacity of 1,024: ten stages.
outcome race_scalable_bloom(bool inserts, bool by_range) {
  bloom_runner<scalable_bloom_filter<std::uint64_t>> runner(1024);
  auto& track = bloom_track<decltype(runner), no_bloom_peer>::of(1'000'000);
  if (inserts) {
    return race(1e6, {track.inserts(runner, by_range).run, [&] { runner.filter.clear(); }});
  }
  runner.insert_range(track.members);
  return race(1e6, track.lookups(runner, by_range));
}

void add_scalable_bloom_filter_races() {
  add_race("scalable_bloom_filter/insert/single/1e6", "", [] { return race_scalable_bloom(true, false); });
  add_race("scalable_bloom_filter/insert/range/1e6", "", [] { return race_scalable_bloom(true, true); });
  add_race("scalable_bloom_filter/lookup/single/1e6", "", [] { return race_scalable_bloom(false, false); });
  add_race("scalable_bloom_filter/lookup/range/1e6", "", [] { return race_scalable_bloom(false, true); });
}

const registration scalable_bloom_filter_races(add_scalable_bloom_filter_races);

}}  // namespace inkling::bench
