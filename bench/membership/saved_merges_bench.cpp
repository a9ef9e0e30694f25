#include <cstddef>
#include <cstdint>
#include <inkling/membership/aleph_filter.hpp>
#include <inkling/membership/blocked_bloom_filter.hpp>
#include <inkling/membership/counting_bloom_filter.hpp>
#include <inkling/membership/cuckoo_filter.hpp>
#include <inkling/membership/scalable_bloom_filter.hpp>
#include <string>
#include <vector>

#include "support/generator.hpp"
#include "support/race.hpp"

namespace inkling::bench { namespace {

/// The time for each frame, to merge 16 saved parts of 1,000 keys into an empty filter.
template <membership_filter Filter>
void add_saved_merge_race(const std::string& structure, typename Filter::options goal) {
  add_race(structure + "/merge saved/16 parts", "deserialize, then merge", [goal] {
    std::vector<std::vector<std::byte>> frames;
    for (std::uint64_t seed = 0; seed < 16; ++seed) {
      Filter part(goal);
      part.insert_range(test::generator(seed).words(1000));
      frames.push_back(serialize(part));
    }
    Filter total(goal);
    const auto merge_each = [&](auto merge_one) {
      return side{[&, merge_one] {
        total.clear();
        for (const std::vector<std::byte>& frame : frames) {
          merge_one(frame);
        }
        keep(total);
      }};
    };
    return race(static_cast<double>(frames.size()), merge_each([&](const auto& frame) { merge_saved(total, frame); }),
                merge_each([&](const auto& frame) { total.merge(deserialize<Filter>(frame)); }));
  });
}

void add_saved_merge_races() {
  add_saved_merge_race<blocked_bloom_filter<std::uint64_t>>("blocked_bloom_filter", {.capacity = 16'000});
  add_saved_merge_race<counting_bloom_filter<std::uint64_t>>("counting_bloom_filter", {.capacity = 16'000});
  add_saved_merge_race<cuckoo_filter<std::uint64_t>>("cuckoo_filter", {.capacity = 16'000});
  add_saved_merge_race<aleph_filter<std::uint64_t>>("aleph_filter", {.initial_capacity = 16'000});
  add_saved_merge_race<scalable_bloom_filter<std::uint64_t>>("scalable_bloom_filter", {.initial_capacity = 16'000});
}

const registration saved_merge_races(add_saved_merge_races);

}}  // namespace inkling::bench
