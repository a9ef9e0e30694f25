#include <cstdint>
#include <inkling/membership/aleph_filter.hpp>
#include <span>
#include <string>
#include <vector>

#include "audit/audit.hpp"

namespace inkling::audit { namespace {

using audited_aleph = aleph_filter<std::uint64_t>;

/// What filters of one kind answered, summed over seeds.
class aleph_tally {
 public:
  void add(const audited_aleph& filter, std::span<const hashed> present, std::span<const hashed> absent) {
    std::vector<std::uint8_t> answers(present.size() + absent.size());
    missing_ += static_cast<double>(present.size() - filter.may_contain_each(present, answers));
    false_positives_ += static_cast<double>(filter.may_contain_each(absent, answers));
    trials_ += static_cast<double>(absent.size());
    reported_.add(filter.false_positive_rate());
  }

  void check(report& out, key_family family, std::size_t size, const std::string& variant, double rate) const {
    const auto at = [&](std::string_view metric) {
      return point{metric, name_of(family), static_cast<double>(size), variant};
    };
    const double measured = false_positives_ / trials_;
    out.at_most(at("false_negatives"), missing_, 0, 0);
    out.at_most(at("false_positive_rate"), measured, rate, binomial_tolerance(rate, trials_));
    out.close_to(at("reported_rate"), measured, reported_.mean(), binomial_tolerance(reported_.mean(), trials_));
  }

 private:
  double missing_ = 0;
  double false_positives_ = 0;
  double trials_ = 0;
  sample reported_;
};

/// Asks at one key, and then just before each doubling, where the rate is highest.
void audit_aleph_growth(report& out, key_family family, double rate, std::size_t doublings, std::uint64_t seeds) {
  std::vector<std::size_t> sizes = {1};
  for (std::size_t done = 0; done <= doublings; ++done) {
    sizes.push_back(std::size_t{52} << done);
  }
  std::vector<aleph_tally> tallies(sizes.size());
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const std::vector<hashed> keys = hashes(family, seed, 0, sizes.back());
    const std::vector<hashed> absent = hashes(family, seed, keys.size(), 200 + keys.size() / 16);
    audited_aleph filter({.initial_capacity = 1, .false_positive_rate = rate});
    for (std::size_t step = 0; step < sizes.size(); ++step) {
      const std::span<const hashed> present = std::span(keys).first(sizes[step]);
      filter.insert_range(present.subspan(detail::to_size(filter.size())));
      tallies[step].add(filter, present, absent);
    }
  }
  for (std::size_t step = 0; step < sizes.size(); ++step) {
    tallies[step].check(out, family, sizes[step], detail::concat({"rate ", rate, ", ", doublings, " doublings"}), rate);
  }
}

/// Merges two grown filters, and then erases the older half of each.
void audit_aleph_merges(report& out, key_family family) {
  constexpr std::size_t part = 200;
  aleph_tally merged;
  aleph_tally erased;
  for (std::uint64_t seed = 0; seed < out.seeds(); ++seed) {
    const std::vector<hashed> keys = hashes(family, seed, 0, 4 * part);
    const std::vector<hashed> absent = hashes(family, seed, keys.size(), 500);
    std::vector<audited_aleph> sides(2, audited_aleph({.initial_capacity = 1}));
    for (std::size_t index = 0; index < keys.size(); ++index) {
      sides[index % 2].insert(keys[index]);
    }
    sides[0].merge(sides[1]);
    merged.add(sides[0], keys, absent);
    for (const hashed key : std::span(keys).first(2 * part)) {
      sides[0].erase(key);
    }
    erased.add(sides[0], std::span(keys).last(2 * part), absent);
  }
  merged.check(out, family, 4 * part, "merge of two at rate 0.01", 0.02);
  erased.check(out, family, 2 * part, "merge of two at rate 0.01, half erased", 0.02);
}

/// Merges parts that each have their share of the rate.
void audit_aleph_parts(report& out) {
  constexpr std::size_t parts = 100;
  constexpr std::size_t part_keys = 104;
  aleph_tally tally;
  for (std::uint64_t seed = 0; seed < out.seeds(); ++seed) {
    const std::vector<hashed> keys = hashes(key_family::random, seed, 0, parts * part_keys);
    audited_aleph whole({.initial_capacity = 1});
    for (std::size_t index = 0; index < parts; ++index) {
      audited_aleph part({.initial_capacity = 1, .false_positive_rate = 0.01 / parts});
      part.insert_range(std::span(keys).subspan(index * part_keys, part_keys));
      whole.merge(part);
    }
    tally.add(whole, keys, hashes(key_family::random, seed, keys.size(), 10'000));
  }
  tally.check(out, key_family::random, parts * part_keys, "merge of 100 at rate 0.0001", 0.01);
}

void audit_aleph_filter(report& out) {
  for (const key_family family : key_families) {
    for (const double rate : {0.5, 0.01, 1e-9}) {
      audit_aleph_growth(out, family, rate, 4, family == key_family::random ? out.many_seeds() : out.seeds());
      audit_aleph_growth(out, family, rate, out.quick() ? 9 : 15, 1);  // far enough for void entries
    }
    audit_aleph_merges(out, family);
  }
  audit_aleph_parts(out);
}

const registration aleph_filter_audit("aleph_filter", audit_aleph_filter);

}}  // namespace inkling::audit
