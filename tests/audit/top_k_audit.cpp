#include <cmath>
#include <cstdint>
#include <inkling/frequency/top_k.hpp>
#include <string>
#include <vector>

#include "audit/audit.hpp"
#include "support/zipf.hpp"

// Top-K's promises hold for every stream, so nothing here has a tolerance.

namespace inkling::audit { namespace {

using top_k_of_hashes = top_k<std::uint64_t, prehashed>;

constexpr std::size_t top_k_universe = 2000;

/// Merges neighbours until one is left, or everything into the first.
top_k_of_hashes merged_top_k(std::vector<top_k_of_hashes> shards, bool as_tree) {
  if (!as_tree) {
    return merge_all(shards);
  }
  for (std::size_t stride = 1; stride < shards.size(); stride *= 2) {
    for (std::size_t first = 0; first + stride < shards.size(); first += 2 * stride) {
      shards[first].merge(shards[first + stride]);
    }
  }
  return shards.front();
}

struct top_k_trial {
  key_family keys = key_family::random;
  std::size_t size = 0;
  bool is_skewed = true;  ///< Else the keys take turns, which evicts the most.
  std::size_t shards = 1;
  bool as_tree = false;
};

void audit_top_k_stream(report& out, const top_k_trial& trial) {
  const top_k_options goal;
  const auto size = static_cast<double>(trial.size);
  double covered = 0;
  double missed = 0;
  double widest = 0;
  for (std::uint64_t seed = 0; seed < out.seeds(); ++seed) {
    const std::vector<hashed> names = hashes(trial.keys, seed, 0, top_k_universe);
    const std::vector<std::uint64_t> skewed = test::zipf_stream(seed, trial.size, top_k_universe);
    std::vector<top_k_of_hashes> shards(trial.shards);
    std::vector<std::uint64_t> truth(top_k_universe);
    for (std::size_t index = 0; index < trial.size; ++index) {
      const auto key = detail::to_size(trial.is_skewed ? skewed[index] : index % (150 + seed));
      shards[index * trial.shards / trial.size].insert(names[key].value);
      ++truth[key];
    }
    const top_k_of_hashes sketch = merged_top_k(std::move(shards), trial.as_tree);
    for (std::size_t key = 0; key < top_k_universe; ++key) {
      const bounded<std::uint64_t> count = sketch.estimate(names[key].value);
      covered += count.lower <= truth[key] && truth[key] <= count.value ? 1 : 0;
      missed += count.lower == 0 && static_cast<double>(truth[key]) > goal.epsilon * size ? 1 : 0;
      widest = std::fmax(widest, static_cast<double>(count.upper - count.lower) / size);
    }
  }
  const std::string variant =
      detail::concat({trial.is_skewed ? "Zipf, " : "round robin, ", trial.shards,
                      trial.shards == 1 ? " shard" : " shards", trial.as_tree ? " in a tree" : ""});
  out.at_least({"coverage", name_of(trial.keys), size, variant},
               covered / static_cast<double>(out.seeds() * top_k_universe), 1, 0);
  out.at_most({"missed_heavy_keys", name_of(trial.keys), size, variant}, missed, 0, 0);
  out.at_most({"overcount", name_of(trial.keys), size, variant}, widest, goal.epsilon, 0);
}

void audit_top_k(report& out) {
  for (const key_family keys : key_families) {
    for (const std::size_t size : {1U, 300U, 1000U, 10'000U}) {
      audit_top_k_stream(out, {.keys = keys, .size = size});
    }
  }
  for (const bool is_skewed : {true, false}) {
    audit_top_k_stream(out, {.size = 30'000, .is_skewed = is_skewed});
    audit_top_k_stream(out, {.size = 30'000, .is_skewed = is_skewed, .shards = 50});
    audit_top_k_stream(out, {.size = 30'000, .is_skewed = is_skewed, .shards = 50, .as_tree = true});
  }
}

const registration top_k_audit("top_k", audit_top_k);

}}  // namespace inkling::audit
