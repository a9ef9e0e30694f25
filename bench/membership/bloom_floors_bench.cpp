// What the machine allows: loops that do less than any filter must, against Boost.Bloom's whole call.

#if INKLING_BENCH_BOOST
#include <boost/bloom.hpp>
#include <cstddef>
#include <cstdint>
#include <inkling/membership/blocked_bloom_filter.hpp>
#include <inkling/membership/bloom_filter.hpp>
#include <string>
#include <utility>
#include <vector>

#include "membership/bloom_races.hpp"

namespace inkling::bench::floors {
namespace {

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

/// Seven writes a key, to places that are worked out beforehand.
class seven_writes {
 public:
  seven_writes(std::uint64_t capacity, std::size_t keys)
      : words_(bloom_filter<key>::bytes_for({capacity}) / 4, std::pmr::get_default_resource()),
        places_(7 * keys + lead) {
    test::generator random(1);
    for (std::uint32_t& place : places_) {
      place = static_cast<std::uint32_t>(random.below(words_.size()));
    }
  }

  template <bool Fetches>
  void run() noexcept {
    std::uint32_t* const words = words_.data();
    const std::uint32_t* const places = places_.data();
    INKLING_UNROLL
    for (std::size_t index = 0, count = places_.size() - lead; index < count; ++index) {
      if constexpr (Fetches) {
        detail::simd::prefetch(words + places[index + lead]);
      }
      words[places[index]] |= 1;
    }
    keep(words_);
  }

 private:
  static constexpr std::size_t lead = 128;

  detail::table<std::uint32_t> words_;
  std::vector<std::uint32_t> places_;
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
  for (const bool by_range : {false, true}) {
    add_race(detail::concat({"floor/bloom_filter/insert/seven writes/", by_range ? "range/" : "single/", size}),
             "Boost.Bloom", [=] {
               auto& track = track_of<bloom_filter<key>, boost_classic<boost::hash<key>>>::of(capacity);
               seven_writes bare(capacity, track.members.size());
               const bool fetches = by_range && capacity > 1'000'000;
               return race(track.batch(), {[&] { fetches ? bare.run<true>() : bare.run<false>(); }},
                           track.inserts(track.peer, fetches));
             });
  }
}

void add_races() {
  add_races_at("1e5", 100'000);
  add_races_at("1e7", 10'000'000);
  add_races_at("1e8", 100'000'000);
}

const registration races(add_races);

}  // namespace
}  // namespace inkling::bench::floors
#endif
