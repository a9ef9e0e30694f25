// What the machine allows: loops that do less than any filter must, against Boost.Bloom's whole call.

#if INKLING_BENCH_BOOST
#include <algorithm>
#include <boost/bloom.hpp>
#include <cstddef>
#include <cstdint>
#include <inkling/membership/blocked_bloom_filter.hpp>
#include <inkling/membership/bloom_filter.hpp>
#include <string>
#include <utility>

#include "membership/bloom_races.hpp"
#include "support/bare_accesses.hpp"

namespace inkling::bench::floors { namespace {

using key = std::uint64_t;

/// The default hasher as a structure holds it, with the seed's mask worked out once.
struct our_hasher {
  using is_avalanching = std::true_type;

  std::uint64_t mask = detail::seed_mask(0);

  std::size_t operator()(key word) const noexcept { return detail::mix(word ^ mask); }
};

template <class Hash>
  requires hasher<Hash, key>
using boost_blocked = boost::bloom::filter<key, 1, boost::bloom::fast_multiblock32<8>, 0, Hash>;

template <class Hash>
  requires hasher<Hash, key>
using boost_classic = boost::bloom::filter<key, 7, boost::bloom::block<unsigned char, 1>, 0, Hash>;

/// Our hash, and one bit of one word: no mask, and seven of the eight bits left out.
class one_access {
 public:
  explicit one_access(const blocked_bloom_filter_options& goal)
      : words_(blocked_bloom_filter<key>::bytes_for(goal) / 8, std::pmr::get_default_resource()) {}

  void insert(key word) noexcept { words_[index_of(word)] |= 1; }
  [[nodiscard]] bool may_contain(key word) const noexcept { return (words_[index_of(word)] & 1) != 0; }

 private:
  [[nodiscard]] std::size_t index_of(key word) const noexcept {
    return detail::to_size(detail::multiply_high(hash_(word), words_.size()));
  }

  our_hasher hash_;
  detail::table<std::uint64_t> words_;
};

template <membership_filter Filter, std::copyable Peer>
using track_of = bloom_track<bloom_runner<Filter>, boost_bloom_runner<Peer>>;

/// Our single-key calls against a Boost filter that hashes as well as we do.
template <membership_filter Filter, std::copyable Peer>
void add_same_hash_races(const std::string& structure, const std::string& size, std::uint64_t capacity) {
  for (const bool inserts : {true, false}) {
    add_race(detail::concat({"floor/", structure, inserts ? "/insert" : "/lookup", "/same hash/", size}),
             "Boost.Bloom with our hash", [=] {
               auto& track = track_of<Filter, Peer>::of(capacity);
               return race(track.batch(), track.singly(track.ours.filter, inserts),
                           track.singly(track.peer.filter, inserts));
             });
  }
}

/// A range call's accesses to the table, and nothing else.
template <membership_filter Filter, std::copyable Peer>
void add_memory_race(const std::string& structure, const std::string& size, std::uint64_t capacity, bool inserts,
                     double accesses_per_key) {
  add_race(detail::concat({"floor/", structure, inserts ? "/insert" : "/lookup", "/memory alone/", size}),
           "Boost.Bloom", [=] {
             auto& track = track_of<Filter, Peer>::of(capacity);
             bare_accesses bare(Filter::bytes_for({capacity}));
             return race(track.batch(),
                         bare.repeated(static_cast<std::size_t>(accesses_per_key * track.batch()), inserts),
                         track.best_call(track.peer, inserts));
           });
}

/// A range call's hashing, and nothing else.
outcome race_hash_alone() {
  auto& track = track_of<blocked_bloom_filter<key>, boost_blocked<boost::hash<key>>>::of(100'000);
  const auto hash_all = [&] {
    alignas(64) std::uint64_t hashes[detail::block_keys];
    for (std::size_t first = 0; first < track.queries.size(); first += detail::block_keys) {
      const std::size_t count = std::min(detail::block_keys, track.queries.size() - first);
      detail::simd::hash_words(&track.queries[first], count, our_hasher{}.mask, hashes);
      keep(hashes);
    }
  };
  return race(track.batch(), {hash_all}, track.best_call(track.peer, false));
}

void add_races_at(const std::string& size, std::uint64_t capacity) {
  add_same_hash_races<blocked_bloom_filter<key>, boost_blocked<our_hasher>>("blocked_bloom_filter", size, capacity);
  add_same_hash_races<bloom_filter<key>, boost_classic<our_hasher>>("bloom_filter", size, capacity);
  for (const bool inserts : {true, false}) {
    add_race(detail::concat({"floor/blocked_bloom_filter", inserts ? "/insert" : "/lookup", "/one access/", size}),
             "Boost.Bloom", [=] {
               auto& track = track_of<blocked_bloom_filter<key>, boost_blocked<boost::hash<key>>>::of(capacity);
               one_access bare({capacity});
               return race(track.batch(), track.singly(bare, inserts), track.singly(track.peer.filter, inserts));
             });
  }
  using blocked = boost_blocked<boost::hash<key>>;
  using classic = boost_classic<boost::hash<key>>;
  add_memory_race<blocked_bloom_filter<key>, blocked>("blocked_bloom_filter", size, capacity, true, 1);
  add_memory_race<blocked_bloom_filter<key>, blocked>("blocked_bloom_filter", size, capacity, false, 1);
  add_memory_race<bloom_filter<key>, classic>("bloom_filter", size, capacity, true, 7);
  // A key that is inside takes seven reads, and on average another takes two.
  add_memory_race<bloom_filter<key>, classic>("bloom_filter", size, capacity, false, 4.5);
}

void add_races() {
  add_race("floor/blocked_bloom_filter/lookup/hash alone/1e5", "Boost.Bloom", race_hash_alone);
  add_races_at("1e5", 100'000);
  add_races_at("1e7", 10'000'000);
  add_races_at("1e8", 100'000'000);
}

const registration races(add_races);

}}  // namespace inkling::bench::floors
#endif
