#include <cmath>
#include <inkling/membership/binary_fuse_filter.hpp>
#include <inkling/membership/ribbon_filter.hpp>
#include <inkling/membership/xor_filter.hpp>
#include <string>
#include <vector>

#include "audit/audit.hpp"

namespace inkling::audit { namespace {

template <membership_filter Filter>
struct static_filter_audit {
  typename Filter::options goal;
  std::string variant;
  double rate;
  double most_bits_per_key;  ///< At a million keys.

  struct tally {
    double lost = 0;
    double hits = 0;
    double queries = 0;
    sample stated_rate;
    sample bits_per_key;
  };

  /// Absent keys are of the same family as those inside, and follow them.
  [[nodiscard]] tally measure(key_family keys, std::size_t size, std::uint64_t seeds, std::size_t queries) const {
    tally sum;
    std::vector<std::uint8_t> answers(size + queries);
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
      const std::vector<hashed> inside = hashes(keys, seed, 0, size);
      const std::vector<hashed> absent = hashes(keys, seed, size, queries);
      const Filter filter(inside, goal);
      sum.lost += static_cast<double>(size - filter.may_contain_each(inside, answers));
      sum.hits += static_cast<double>(filter.may_contain_each(absent, answers));
      sum.queries += static_cast<double>(queries);
      sum.stated_rate.add(filter.false_positive_rate());
      sum.bits_per_key.add(8 * static_cast<double>(filter.memory_bytes()) / static_cast<double>(size));
    }
    return sum;
  }

  void check(report& out, key_family keys, std::size_t size, const tally& sum) const {
    const auto at = [&](std::string_view metric) {
      return point{metric, name_of(keys), static_cast<double>(size), variant};
    };
    const double measured = sum.hits / sum.queries;
    const double tolerance = binomial_tolerance(rate, sum.queries);
    out.at_most(at("false_negatives"), sum.lost, 0, 0);
    out.at_most(at("false_positive_rate"), measured, rate, tolerance);
    out.close_to(at("stated_rate"), measured, sum.stated_rate.mean(), tolerance);
    if (size >= 1'000'000) {
      out.at_most(at("bits_per_key"), sum.bits_per_key.mean(), most_bits_per_key, 0);
    }
  }

  /// The sizes span one segment and many, and one bucket, two, and several layers.
  void run(report& out) const {
    for (const key_family keys : key_families) {
      for (const std::size_t size : {1U, 2U, 10U, 137U, 1000U}) {
        check(out, keys, size, measure(keys, size, out.seeds(), 1000));
      }
      // A million queries: a rate of 1/256 that is a tenth too high fails.
      check(out, keys, 50, measure(keys, 50, out.many_seeds(), 400));
      if (!out.quick()) {
        check(out, keys, 1'000'000, measure(keys, 1'000'000, 1, 2'000'000));
      }
    }
    check(out, key_family::sequential, 11'510, measure(key_family::sequential, 11'510, out.seeds(), 4000));
  }
};

void audit_binary_fuse_filter(report& out) {
  static_filter_audit<binary_fuse8<std::uint64_t>>{{}, "8 bits", 0x1p-8, 8 * 1.135}.run(out);
  static_filter_audit<binary_fuse8<std::uint64_t>>{{.arity = 4}, "8 bits arity 4", 0x1p-8, 8 * 1.08}.run(out);
  static_filter_audit<binary_fuse16<std::uint64_t>>{{}, "16 bits", 0x1p-16, 16 * 1.135}.run(out);
}

void audit_xor_filter(report& out) {
  static_filter_audit<xor8<std::uint64_t>>{{}, "8 bits", 0x1p-8, 8 * 1.235}.run(out);
  static_filter_audit<xor16<std::uint64_t>>{{}, "16 bits", 0x1p-16, 16 * 1.235}.run(out);
}

void audit_ribbon_filter(report& out) {
  using ribbon_audit = static_filter_audit<ribbon_filter<std::uint64_t>>;
  ribbon_audit{{0.045}, "rate 0.045", 0.045, -1.03 * std::log2(0.045)}.run(out);
  ribbon_audit{{0x1p-8}, "rate 1/256", 0x1p-8, 8 * 1.01}.run(out);
  ribbon_audit{{0x1p-16}, "rate 1/65536", 0x1p-16, 16 * 1.01}.run(out);
}

const registration binary_fuse_filter_audit("binary_fuse_filter", audit_binary_fuse_filter);
const registration xor_filter_audit("xor_filter", audit_xor_filter);
const registration ribbon_filter_audit("ribbon_filter", audit_ribbon_filter);

}}  // namespace inkling::audit
