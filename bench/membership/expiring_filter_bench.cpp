#include <cstdint>
#include <inkling/membership/cuckoo_filter.hpp>
#include <inkling/membership/expiring_filter.hpp>
#include <span>
#include <string>
#include <vector>

#include "support/generator.hpp"
#include "support/race.hpp"

namespace inkling::bench { namespace {

using timed_expiring = expiring_filter<std::uint64_t>;

/// A filter at its capacity, with the keys spread evenly over its periods.
timed_expiring full_window(std::span<const std::uint64_t> keys, std::size_t periods) {
  timed_expiring filter({.capacity = keys.size(), .periods = periods});
  for (std::size_t period = 0; period < periods; ++period) {
    const std::size_t first = keys.size() * period / periods;
    filter.advance();
    filter.insert_range(keys.subspan(first, keys.size() * (period + 1) / periods - first));
  }
  return filter;
}

template <membership_filter Filter>
side asking(const Filter& filter, const std::vector<std::uint64_t>& asked, bool as_range) {
  return {[&, as_range, answers = std::vector<std::uint8_t>(asked.size())]() mutable {
    std::size_t hits = 0;
    if (as_range) {
      hits = filter.may_contain_each(asked, answers);
    } else {
      for (const std::uint64_t key : asked) {
        hits += static_cast<std::size_t>(filter.may_contain(key));
      }
    }
    keep(+hits);
  }};
}

/// Half hits, in random order.
outcome race_expiring_lookups(std::size_t size, std::size_t periods, bool as_range) {
  test::generator random(2);
  const std::vector<std::uint64_t> keys = random.words(size);
  std::vector<std::uint64_t> asked = random.words(1'000'000);
  for (std::uint64_t& key : asked) {
    key = key % 2 == 0 ? key : keys[detail::to_size(random.below(size))];
  }
  const timed_expiring ours = full_window(keys, periods);
  cuckoo_filter<std::uint64_t> plain({.capacity = size});
  plain.insert_range(keys);
  return race(static_cast<double>(asked.size()), asking(ours, asked, as_range), asking(plain, asked, as_range));
}

/// Against the pass over the same table that checks it on loading. The unit is a key of the window.
outcome race_advance(std::size_t size) {
  const timed_expiring full = full_window(test::generator(3).words(size), 12);
  const std::vector<std::byte> frame = serialize(full);
  timed_expiring filter = full;
  return race(static_cast<double>(size), {[&] { filter.advance(); }, [&] { filter = full; }},
              {[&] { keep(deserialize<timed_expiring>(frame)); }});
}

void add_expiring_races() {
  for (const bool as_range : {false, true}) {
    const std::string call = std::string("expiring_filter/lookup/") + (as_range ? "range/" : "one/");
    for (const std::size_t periods : {12U, 1000U}) {
      add_race(call + "1e5/" + std::to_string(periods) + "_periods", "cuckoo_filter",
               [=] { return race_expiring_lookups(100'000, periods, as_range); });
    }
    add_race(call + "1e7/12_periods", "cuckoo_filter", [=] { return race_expiring_lookups(10'000'000, 12, as_range); });
  }
  add_race("expiring_filter/advance/1e6", "loading it", [] { return race_advance(1'000'000); });
}

const registration expiring_filter_races(add_expiring_races);

}}  // namespace inkling::bench
