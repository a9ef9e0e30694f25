#pragma once

#include <cmath>
#include <cstdint>
#include <inkling/core/concepts.hpp>
#include <inkling/core/detail/text.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "audit/audit.hpp"

// The measurements that all the Bloom filters share.

namespace inkling::audit {

/// What one kind of filter, at one size, did over the seeds.
class bloom_trials {
 public:
  static constexpr std::size_t queries = 512;

  bloom_trials(key_family keys, std::uint64_t size, std::string variant)
      : keys_(keys), size_(size), variant_(std::move(variant)) {}

  /// `filter` holds `members`, which are the family's first keys.
  template <membership_filter Filter>
  void add(const Filter& filter, std::span<const hashed> members, std::uint64_t seed) {
    std::vector<std::uint8_t> answers(members.size() + queries);
    lost_ += static_cast<double>(members.size() - filter.may_contain_each(members, answers));
    const std::size_t hits = filter.may_contain_each(hashes(keys_, seed, members.size(), queries), answers);
    const double share = static_cast<double>(hits) / queries;
    const double stated = filter.false_positive_rate();
    measured_.add(share);
    stated_.add(stated);
    if constexpr (requires { filter.estimated_size(); }) {
      size_error_.add(filter.estimated_size() / static_cast<double>(members.size()) - 1);
    }
  }

  /// Two steps, since queries alone cannot see a rate of 1e-9: they agree with the rate that each table's fill gives,
  /// and the mean of that keeps the promise.
  void check(report& out, double promised) const {
    const double trials = measured_.count() * queries;
    const double fill_tolerance = alarm_scores * stated_.standard_error_of_mean();
    out.at_most(at("false_negatives"), lost_, 0, 0);
    out.at_most(at("false_positive_rate"), measured_.mean(), promised,
                fill_tolerance + binomial_tolerance(promised, trials));
    out.close_to(at("rate_against_stated"), measured_.mean(), stated_.mean(),
                 binomial_tolerance(stated_.mean(), trials));
    out.at_most(at("stated_rate"), stated_.mean(), promised, fill_tolerance);
  }

  /// `estimated_size`, where there is one. The logarithm's curvature biases it by less than a key a table.
  void check_size(report& out, std::size_t tables) const {
    if (size_error_.count() > 0 && size_ >= 1000) {
      out.close_to(at("bias"), size_error_.mean(), 0,
                   alarm_scores * size_error_.standard_error_of_mean() +
                       static_cast<double>(tables) / static_cast<double>(size_));
    }
  }

 private:
  [[nodiscard]] point at(std::string_view metric) const {
    return {metric, name_of(keys_), static_cast<double>(size_), variant_};
  }

  key_family keys_;
  std::uint64_t size_;
  std::string variant_;
  double lost_ = 0;
  sample measured_;
  sample stated_;
  sample size_error_;
};

/// Calls `use(keys, size, rate)`: random keys at every size and rate, and every other family at 1%.
template <std::invocable<key_family, std::uint64_t, double> Use>
void for_each_bloom_case(const report& out, Use&& use) {
  for (const std::uint64_t size : {1U, 2U, 3U, 6U, 13U, 24U, 100U, 1000U, 10'000U}) {
    if (out.quick() && size > 1000) {
      break;
    }
    for (const double rate : {0.5, 0.01, 1e-4, 1e-9}) {
      use(key_family::random, size, rate);
    }
    for (const key_family keys : key_families) {
      if (keys != key_family::random && (size == 6 || size == 1000)) {
        use(keys, size, 0.01);
      }
    }
  }
}

/// A filter that is sized up front, filled to its capacity.
template <membership_filter Filter>
void audit_bloom_at_capacity(report& out) {
  for_each_bloom_case(out, [&](key_family keys, std::uint64_t size, double rate) {
    bloom_trials trials(keys, size, detail::concat({"rate ", rate}));
    Filter filter({size, rate});
    // With so many seeds, a rate of 1% that is a tenth too high fails.
    const std::uint64_t seeds = rate == 0.01 && size <= 1000 ? out.many_seeds() : out.seeds();
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
      const std::vector<hashed> members = hashes(keys, seed, 0, detail::to_size(size));
      filter.clear();
      filter.insert_range(members);
      trials.add(filter, members, seed);
    }
    trials.check(out, rate);
    trials.check_size(out, 1);
  });
}

template <membership_filter Filter>
void audit_bloom_space(report& out, double bits_per_key) {
  const double bits = 8 * static_cast<double>(Filter::bytes_for({1'000'000, 0.01}));
  out.at_most({"bits_per_key", "any", 1e6, "rate 0.01"}, bits / 1e6, bits_per_key, 0);
}

}  // namespace inkling::audit
