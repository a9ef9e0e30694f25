#include <cstddef>
#include <cstdint>
#include <inkling/adaptors/insert_grouped.hpp>
#include <inkling/frequency/count_min.hpp>
#include <inkling/frequency/top_k.hpp>
#include <string>
#include <vector>

#include "support/race.hpp"
#include "support/saved_races.hpp"
#include "support/zipf.hpp"

// Many small frequency sketches: filled by group, saved and merged.

namespace inkling::bench { namespace {

std::vector<std::string> zipf_users(std::uint64_t seed, std::size_t count) {
  std::vector<std::string> users;
  for (const std::uint64_t user : test::zipf_stream(seed, count, 100'000)) {
    users.push_back("user-" + std::to_string(user));
  }
  return users;
}

/// The time includes making the sketches, asking each once and destroying them.
outcome race_grouped_top_k(std::size_t group_count) {
  const std::vector<std::string> users = zipf_users(1, 1'000'000);
  test::generator random(2);
  std::vector<std::uint32_t> groups(users.size());
  for (std::uint32_t& group : groups) {
    group = static_cast<std::uint32_t>(random.below(group_count));
  }
  const auto run = [&](bool grouped) {
    std::vector<top_k<std::string>> sketches(group_count);
    if (grouped) {
      insert_grouped(sketches, groups, users);
    } else {
      for (std::size_t row = 0; row < users.size(); ++row) {
        sketches[groups[row]].insert(users[row]);
      }
    }
    for (const top_k<std::string>& sketch : sketches) {
      keep(sketch.top(3));
    }
  };
  return race(static_cast<double>(users.size()), {[&] { run(true); }}, {[&] { run(false); }}, 3);
}

void add_many_frequency_races() {
  for (const std::size_t groups : {1000U, 100'000U}) {
    add_race(detail::concat({"top_k/insert/grouped/", groups}), "a loop",
             [groups] { return race_grouped_top_k(groups); });
  }
  constexpr std::size_t count = 2000;
  const auto users_for = [](std::uint64_t seed) { return zipf_users(seed, count); };
  add_saved_races<top_k<std::string>>("top_k", count, users_for);
  add_saved_races<count_min<std::string>>("count_min", count, users_for);
}

const registration many_frequency_races(add_many_frequency_races);

}}  // namespace inkling::bench
