#include <cstdint>
#include <inkling/membership/cuckoo_filter.hpp>
#include <string>
#include <vector>

#include "membership/bloom_races.hpp"
#include "support/generator.hpp"
#include "support/race.hpp"

namespace inkling::bench { namespace {

using timed_cuckoo = cuckoo_filter<std::uint64_t>;

/// From empty to full, evictions and all.
outcome time_cuckoo_inserts(std::size_t size, bool as_range) {
  const std::vector<std::uint64_t> keys = test::generator(1).words(size);
  timed_cuckoo filter({.capacity = size});
  const auto fill = [&] {
    if (as_range) {
      filter.insert_range(keys);
      return;
    }
    for (const std::uint64_t key : keys) {
      filter.insert(key);
    }
  };
  return race(static_cast<double>(size), {fill, [&] { filter.clear(); }}, {}, size > 1'000'000 ? 3 : default_rounds);
}

/// Half hits, in random order.
outcome time_cuckoo_lookups(std::size_t size, bool as_range) {
  test::generator random(2);
  const std::vector<std::uint64_t> keys = random.words(size);
  timed_cuckoo filter({.capacity = size});
  filter.insert_range(keys);
  std::vector<std::uint64_t> asked = random.words(1'000'000);
  for (std::uint64_t& key : asked) {
    key = key % 2 == 0 ? key : keys[detail::to_size(random.below(size))];
  }
  std::vector<std::uint8_t> answers(asked.size());
  const auto ask = [&] {
    if (as_range) {
      keep(filter.may_contain_each(asked, answers));
      return;
    }
    std::size_t hits = 0;
    for (const std::uint64_t key : asked) {
      hits += static_cast<std::size_t>(filter.may_contain(key));
    }
    keep(+hits);
  };
  return race(static_cast<double>(asked.size()), {ask});
}

outcome time_cuckoo_erases(std::size_t size) {
  const std::vector<std::uint64_t> keys = test::generator(3).words(size);
  timed_cuckoo filter({.capacity = size});
  const auto drain = [&] {
    for (const std::uint64_t key : keys) {
      filter.erase(key);
    }
  };
  return race(static_cast<double>(size), {drain, [&] { filter.insert_range(keys); }});
}

void add_cuckoo_races() {
  for (const std::size_t size : {100'000U, 10'000'000U}) {
    for (const bool as_range : {false, true}) {
      const std::string call = std::string(as_range ? "range/" : "one/") + (size == 100'000 ? "1e5" : "1e7");
      add_race("cuckoo_filter/insert/" + call, "", [=] { return time_cuckoo_inserts(size, as_range); });
      add_race("cuckoo_filter/lookup/" + call, "", [=] { return time_cuckoo_lookups(size, as_range); });
    }
  }
  add_bloom_view_races<timed_cuckoo, view<timed_cuckoo>>("cuckoo_filter", "1e5", 100'000);
  add_race("cuckoo_filter/erase/one/1e5", "", [] { return time_cuckoo_erases(100'000); });
}

const registration cuckoo_filter_races(add_cuckoo_races);

}}  // namespace inkling::bench
