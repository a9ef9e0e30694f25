// The example's filter policy against LevelDB's own, each called as the database calls it.

#include <memory>
#include <string>
#include <vector>

#include "leveldb_filter/policy.hpp"
#include "support/generator.hpp"
#include "support/race.hpp"

namespace inkling::bench { namespace {

constexpr std::size_t keys_per_filter = 36;
constexpr std::size_t filter_count = 1000;

std::vector<std::string> database_keys(std::uint64_t seed) {
  std::vector<std::string> keys;
  for (const std::uint64_t word : test::generator(seed).words(keys_per_filter * filter_count)) {
    keys.push_back("user" + std::to_string(100'000'000'000 + word % 900'000'000'000));
  }
  return keys;
}

/// The filters lie end to end, and are all of one size.
std::string create_filters(const leveldb::FilterPolicy& policy, const std::vector<leveldb::Slice>& keys) {
  std::string filters;
  for (std::size_t first = 0; first < keys.size(); first += keys_per_filter) {
    policy.CreateFilter(&keys[first], keys_per_filter, &filters);
  }
  return filters;
}

enum class policy_call { create, match_present, match_absent };

outcome race_policies(policy_call call) {
  const std::vector<std::string> stored = database_keys(1);
  const std::vector<leveldb::Slice> slices(stored.begin(), stored.end());
  const std::vector<std::string> asked = database_keys(call == policy_call::match_absent ? 2 : 1);
  const auto side_of = [&](const leveldb::FilterPolicy* policy) -> side {
    if (call == policy_call::create) {
      return {[&, policy] { keep(create_filters(*policy, slices)); }};
    }
    return {[&, policy, filters = create_filters(*policy, slices)] {
      const std::size_t size = filters.size() / filter_count;
      std::size_t hits = 0;
      for (std::size_t index = 0; index < asked.size(); ++index) {
        hits += policy->KeyMayMatch(asked[index], {&filters[index / keys_per_filter * size], size}) ? 1U : 0U;
      }
      keep(hits);
    }};
  };
  const example::bloom_policy ours(10);
  const std::unique_ptr<const leveldb::FilterPolicy> stock(leveldb::NewBloomFilterPolicy(10));
  return race(static_cast<double>(stored.size()), side_of(&ours), side_of(stock.get()));
}

void add_leveldb_policy_races() {
  add_race("leveldb_policy/create/range/36", "LevelDB", [] { return race_policies(policy_call::create); });
  add_race("leveldb_policy/lookup/present/36", "LevelDB", [] { return race_policies(policy_call::match_present); });
  add_race("leveldb_policy/lookup/absent/36", "LevelDB", [] { return race_policies(policy_call::match_absent); });
}

const registration leveldb_policy_races(add_leveldb_policy_races);

}}  // namespace inkling::bench
