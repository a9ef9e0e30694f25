#include <cstddef>
#include <cstdint>
#include <inkling/membership/binary_fuse_filter.hpp>
#include <inkling/membership/ribbon_filter.hpp>
#include <inkling/membership/xor_filter.hpp>
#include <string>
#include <utility>
#include <vector>

#include "support/generator.hpp"
#include "support/race.hpp"

// The filters that are built from all their keys, at a rate of 1/256. Binary Fuse 8 is the others' yardstick.

namespace inkling::bench { namespace {

using static_yardstick = binary_fuse8<std::uint64_t>;

/// Random keys, and queries of which a random half are among them.
struct static_track {
  std::vector<std::uint64_t> keys;
  std::vector<std::uint64_t> queries;
  std::vector<std::uint8_t> answers;

  explicit static_track(std::size_t size) : queries(std::min<std::size_t>(size, 1'000'000)), answers(queries.size()) {
    test::generator random(size);
    keys = random.words(size);
    for (std::uint64_t& query : queries) {
      query = random.below(2) == 0 ? keys[detail::to_size(random.below(size))] : random();
    }
  }

  side lookups(const membership_filter auto& filter, bool by_range) {
    if (by_range) {
      return {[&] { keep(filter.may_contain_each(queries, answers)); }};
    }
    return {[&] {
      std::size_t hits = 0;
      for (const std::uint64_t query : queries) {
        hits += static_cast<std::size_t>(filter.may_contain(query));
      }
      keep(hits);
    }};
  }

  outcome race_lookups(const membership_filter auto& ours, const membership_filter auto& peer, bool by_range) {
    return race(static_cast<double>(queries.size()), lookups(ours, by_range), lookups(peer, by_range));
  }
};

template <membership_filter Filter>
void add_static_races(const std::string& structure, typename Filter::options goal, bool has_peer) {
  const std::string peer = has_peer ? "binary_fuse8" : "";
  for (const auto& [label, count] : {std::pair("1e5", 100'000U), {"1e7", 10'000'000U}}) {
    const std::size_t size = count;
    for (const bool by_range : {false, true}) {
      const std::string call = std::string(by_range ? "/range/" : "/single/") + label;
      add_race(std::string(structure).append("/lookup").append(call), peer, [=] {
        static_track track(size);
        const Filter filter(track.keys, goal);
        return has_peer ? track.race_lookups(filter, static_yardstick(track.keys), by_range)
                        : race(static_cast<double>(track.queries.size()), track.lookups(filter, by_range));
      });
    }
    add_race(structure + "/view/range/" + label, "the owning filter", [=] {
      static_track track(size);
      const Filter filter(track.keys, goal);
      // Aligned and paged as the filter's own table is, so that only the code differs.
      detail::table<std::byte> frame(serialized_size(filter), std::pmr::get_default_resource());
      serialize(filter, frame.span());
      return track.race_lookups(view<Filter>(frame.span()), filter, true);
    });
    add_race(structure + "/build/range/" + label, peer, [=] {
      const static_track track(size);
      const side yardstick{[&] { keep(static_yardstick(track.keys)); }};
      return race(static_cast<double>(size), {[&] { keep(Filter(track.keys, goal)); }}, has_peer ? yardstick : side{},
                  size > 1'000'000 ? 3 : default_rounds);
    });
  }
}

void add_static_filter_races() {
  add_static_races<static_yardstick>("binary_fuse8", {}, false);
  add_static_races<static_yardstick>("binary_fuse8_arity4", {.arity = 4}, true);
  add_static_races<xor8<std::uint64_t>>("xor8", {}, true);
  add_static_races<ribbon_filter<std::uint64_t>>("ribbon_filter", {.false_positive_rate = 1.0 / 256}, true);
}

const registration static_filter_races(add_static_filter_races);

}}  // namespace inkling::bench
