#include <cstdint>
#include <inkling/membership/aleph_filter.hpp>
#include <inkling/membership/scalable_bloom_filter.hpp>
#include <string>
#include <vector>

#include "support/generator.hpp"
#include "support/race.hpp"

namespace inkling::bench { namespace {

using timed_aleph = aleph_filter<std::uint64_t>;
using aleph_rival = scalable_bloom_filter<std::uint64_t>;

constexpr std::uint64_t aleph_first_capacity = 256;

template <membership_filter Filter>
side aleph_lookups(const Filter& filter, const std::vector<std::uint64_t>& keys, bool as_range) {
  if (as_range) {
    return {[&, answers = std::vector<std::uint8_t>(keys.size())]() mutable {
      keep(filter.may_contain_each(keys, answers));
    }};
  }
  return {[&] {
    std::size_t hits = 0;
    for (const std::uint64_t key : keys) {
      hits += static_cast<std::size_t>(filter.may_contain(key));
    }
    keep(+hits);
  }};
}

/// The Aleph filter is nearly due to double again, which is its slowest state.
outcome race_aleph_absent(unsigned doublings, bool as_range) {
  test::generator random(doublings);
  const std::vector<std::uint64_t> keys = random.words(aleph_first_capacity << doublings);
  const std::vector<std::uint64_t> absent = random.words(200'000);
  timed_aleph ours({.initial_capacity = aleph_first_capacity});
  aleph_rival rival({.initial_capacity = aleph_first_capacity});
  ours.insert_range(keys);
  rival.insert_range(keys);
  return race(static_cast<double>(absent.size()), aleph_lookups(ours, absent, as_range),
              aleph_lookups(rival, absent, as_range));
}

/// Against a table of the same size that never doubled: what the doublings cost, apart from the cache.
outcome race_aleph_presized(unsigned doublings) {
  test::generator random(doublings);
  const std::vector<std::uint64_t> keys = random.words(aleph_first_capacity << doublings);
  const std::vector<std::uint64_t> absent = random.words(200'000);
  timed_aleph grown({.initial_capacity = aleph_first_capacity});
  timed_aleph presized({.initial_capacity = std::uint64_t{260} << doublings});  // 256 rounds up to five blocks of 52
  grown.insert_range(keys);
  presized.insert_range(keys);
  return race(static_cast<double>(absent.size()), aleph_lookups(grown, absent, false),
              aleph_lookups(presized, absent, false));
}

outcome race_aleph_growth(bool as_range) {
  const std::vector<std::uint64_t> keys = test::generator(1).words(aleph_first_capacity << 10);
  const auto grow = [&]<membership_filter Filter>(Filter filter) {
    if (as_range) {
      filter.insert_range(keys);
    } else {
      for (const std::uint64_t key : keys) {
        filter.insert(key);
      }
    }
    keep(filter);
  };
  return race(static_cast<double>(keys.size()), {[&] { grow(timed_aleph({aleph_first_capacity})); }},
              {[&] { grow(aleph_rival({aleph_first_capacity})); }});
}

void add_aleph_races() {
  add_race("aleph_filter/lookup_grown/one/15_doublings", "aleph_filter sized up front",
           [] { return race_aleph_presized(15); });
  for (const bool as_range : {false, true}) {
    const std::string call = as_range ? "range/" : "one/";
    add_race("aleph_filter/insert/" + call + "10_doublings", "scalable_bloom_filter",
             [=] { return race_aleph_growth(as_range); });
    for (const unsigned doublings : {5U, 10U, 15U}) {
      add_race("aleph_filter/lookup_absent/" + call + std::to_string(doublings) + "_doublings", "scalable_bloom_filter",
               [=] { return race_aleph_absent(doublings, as_range); });
    }
  }
}

const registration aleph_filter_races(add_aleph_races);

}}  // namespace inkling::bench
