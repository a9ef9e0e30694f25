#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <inkling/similarity/minhash_lsh.hpp>
#include <span>
#include <string>
#include <vector>

#include "audit/audit.hpp"

namespace inkling::audit { namespace {

using audited_minhash = minhash<std::uint64_t>;

struct minhash_pair {
  audited_minhash left;
  audited_minhash right;
};

/// Two sets that share `shared` of `keys`, and split the rest.
minhash_pair overlapping_minhashes(std::span<const hashed> keys, std::size_t shared) {
  minhash_pair pair;
  pair.left.insert_range(keys.first(shared));
  pair.right = pair.left;
  const std::size_t left_only = (keys.size() - shared) / 2;
  pair.left.insert_range(keys.subspan(shared, left_only));
  pair.right.insert_range(keys.subspan(shared + left_only));
  return pair;
}

/// The estimate's variance over J (1 - J). The occupied slots are a sample of the keys, drawn without replacement.
double minhash_variance_factor(std::size_t key_count) {
  constexpr std::size_t slots = minhash_options{}.slots;
  std::vector<double> chance(slots + 1);
  chance[0] = 1;
  for (std::size_t key = 0; key < key_count && key < 20 * slots; ++key) {
    for (std::size_t occupied = slots; occupied > 0; --occupied) {
      chance[occupied] = (chance[occupied] * static_cast<double>(occupied) +
                          chance[occupied - 1] * static_cast<double>(slots - occupied + 1)) /
                         slots;
    }
    chance[0] = 0;
  }
  double mean = 0;
  for (std::size_t occupied = 1; occupied <= slots; ++occupied) {
    mean += chance[occupied] / static_cast<double>(occupied);
  }
  const auto keys = static_cast<double>(key_count);
  return key_count == 1 ? 0 : (keys * mean - 1) / (keys - 1);
}

void audit_minhash_size(report& out, key_family keys, std::size_t size, std::size_t shared) {
  const double truth = static_cast<double>(shared) / static_cast<double>(size);
  sample errors;
  sample squares;
  sample covered;
  const std::uint64_t seeds = size <= 1000 ? out.many_seeds() : out.seeds();
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const minhash_pair pair = overlapping_minhashes(hashes(keys, seed, 0, size), shared);
    const bounded<double> found = pair.left.jaccard(pair.right);
    errors.add(found.value - truth);
    squares.add((found.value - truth) * (found.value - truth));
    covered.add(found.lower <= truth && truth <= found.upper ? 1 : 0);
  }
  const auto at = [&](std::string_view metric) {
    return point{metric, name_of(keys), static_cast<double>(size), detail::concat({"J=", detail::rounded{truth, 1}})};
  };
  const double deviation = std::sqrt(truth * (1 - truth) * minhash_variance_factor(size));
  // A tiny set's error is rare and large, when two of its keys meet in a slot: hence Bernstein's second term.
  const double largest_jump = 1 / static_cast<double>(size);
  out.close_to(
      at("bias"), errors.mean(), 0,
      alarm_scores * (deviation / std::sqrt(errors.count()) + alarm_scores * largest_jump / (3 * errors.count())));
  out.at_most(at("standard_error"), errors.root_mean_square(), deviation,
              std::sqrt(deviation * deviation + alarm_scores * squares.standard_error_of_mean()) - deviation);
  out.at_least(at("coverage"), covered.mean(), 0.95, binomial_tolerance(0.05, covered.count()));
}

void audit_minhash(report& out) {
  for (const key_family keys : key_families) {
    for (const std::size_t size : {1U, 3U, 10U, 30U, 100U, 300U, 1000U, 10'000U}) {
      if (size <= 1000 || !out.quick()) {
        audit_minhash_size(out, keys, size, size / 3);
        audit_minhash_size(out, keys, size, size - (size + 5) / 10);
      }
    }
  }
  if (!out.quick()) {
    audit_minhash_size(out, key_family::sequential, 300'000, 100'000);
    audit_minhash_size(out, key_family::sequential, 3'000'000, 1'000'000);
  }
}

void audit_minhash_lsh_recall(report& out, key_family keys, std::size_t size, std::size_t tenths) {
  minhash_lsh<int, audited_minhash> index({.threshold = static_cast<double>(tenths) / 10});
  sample found;
  const std::uint64_t seeds = size <= 300 ? out.many_seeds() : out.seeds();
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const minhash_pair pair = overlapping_minhashes(hashes(keys, seed, 0, size), size * (tenths + 1) / 10);
    index.insert(0, pair.left);
    found.add(index.query(pair.right).empty() ? 0 : 1);
  }
  out.at_least({"recall", name_of(keys), static_cast<double>(size), detail::concat({"threshold=0.", tenths})},
               found.mean(), 0.95, binomial_tolerance(0.05, found.count()));
}

/// A corpus in which every document has a planted twin at 0.9, to be found at a threshold of 0.8.
void audit_minhash_lsh_corpus(report& out, std::uint32_t documents) {
  minhash_lsh<std::uint32_t, audited_minhash> index({.threshold = 0.8});
  const auto twins = [](std::uint32_t id) {
    return overlapping_minhashes(hashes(key_family::sequential, 0, std::uint64_t{id} * 500, 500), 450);
  };
  std::vector<std::uint64_t> band_keys;
  for (std::uint32_t id = 0; id < documents; ++id) {
    const audited_minhash document = twins(id).left;
    index.insert(id, document);
    for (const std::uint64_t key : index.band_keys(document)) {
      band_keys.push_back(key);
    }
  }
  // A query compares only the documents that share a band key with it, and these share no item.
  std::sort(band_keys.begin(), band_keys.end());
  const auto shared_keys = static_cast<double>(band_keys.end() - std::unique(band_keys.begin(), band_keys.end()));
  sample found;
  double strangers = 0;
  for (std::uint32_t id = 0; id < documents; ++id) {
    double hit = 0;
    for (const auto& match : index.query(twins(id).right)) {
      (match.id == id ? hit : strangers) += 1;
    }
    found.add(hit);
  }
  const auto at = [&](std::string_view metric) { return point{metric, "planted", found.count(), "threshold=0.8"}; };
  out.at_least(at("recall"), found.mean(), 0.95, binomial_tolerance(0.05, found.count()));
  out.at_most(at("false_matches"), strangers, 0, 0);
  out.at_most(at("false_candidates"), shared_keys, 0, 0);
  out.at_most(at("bytes_per_document"), static_cast<double>(index.memory_bytes()) / found.count(), 1000, 0);
}

void audit_minhash_lsh(report& out) {
  for (std::size_t tenths = 1; tenths <= 9; ++tenths) {
    for (const std::size_t size : {10U, 30U, 100U, 300U, 2000U}) {
      audit_minhash_lsh_recall(out, key_family::random, size, tenths);
    }
  }
  for (const key_family keys : std::span(key_families).subspan(1)) {
    audit_minhash_lsh_recall(out, keys, 100, 8);
    audit_minhash_lsh_recall(out, keys, 2000, 5);
  }
  audit_minhash_lsh_corpus(out, out.quick() ? 2000 : 100'000);
}

const registration minhash_audit("minhash", audit_minhash);
const registration minhash_lsh_audit("minhash_lsh", audit_minhash_lsh);

}}  // namespace inkling::audit
