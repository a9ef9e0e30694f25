#include <cstddef>
#include <cstdint>
#include <inkling/frequency/count_min.hpp>
#include <inkling/frequency/top_k.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "support/inserting.hpp"
#include "support/race.hpp"
#include "support/zipf.hpp"

namespace inkling::bench { namespace {

constexpr std::size_t frequency_updates = 1'000'000;

template <class Key>
  requires std::same_as<Key, std::uint64_t> || std::same_as<Key, std::string>
std::vector<Key> frequency_stream() {
  std::vector<Key> keys;
  for (const std::uint64_t key : test::zipf_stream(1, frequency_updates, frequency_updates)) {
    if constexpr (std::same_as<Key, std::string>) {
      keys.push_back("user-" + std::to_string(key));
    } else {
      keys.push_back(key);
    }
  }
  return keys;
}

/// Against counting exactly, which is what a sketch replaces.
template <frequency_sketch Sketch>
void add_frequency_races(const std::string& structure, const std::string& key_name) {
  for (const bool as_range : {false, true}) {
    add_race(detail::concat({structure, "/insert/", as_range ? "range/" : "single/", key_name}), "std::unordered_map",
             [as_range] {
               const auto keys = frequency_stream<typename Sketch::key_type>();
               const auto exact = [&] {
                 std::unordered_map<typename Sketch::key_type, std::uint64_t> counts;
                 for (const auto& key : keys) {
                   ++counts[key];
                 }
                 keep(counts);
               };
               return race(frequency_updates, inserting<Sketch>(keys, as_range), {exact});
             });
  }
}

void add_count_min_and_top_k_races() {
  add_frequency_races<count_min<std::uint64_t>>("count_min", "zipf_integers");
  add_frequency_races<top_k<std::uint64_t>>("top_k", "zipf_integers");
  add_frequency_races<top_k<std::string>>("top_k", "zipf_strings");
}

const registration frequency_races(add_count_min_and_top_k_races);

}}  // namespace inkling::bench
