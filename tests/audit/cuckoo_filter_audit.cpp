#include <algorithm>
#include <cstdint>
#include <inkling/membership/cuckoo_filter.hpp>
#include <string>
#include <vector>

#include "audit/audit.hpp"

namespace inkling::audit { namespace {

using audited_cuckoo = cuckoo_filter<std::uint64_t>;

/// Fills a filter to its capacity, once for each seed.
void audit_full_cuckoo(report& out, key_family family, std::size_t capacity, double rate, std::uint64_t seeds) {
  const std::size_t queries = std::max<std::size_t>(capacity, 500);
  std::vector<std::uint8_t> answers(queries);
  double missing = 0;
  double false_positives = 0;
  sample reported;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const std::vector<hashed> keys = hashes(family, seed, 0, capacity);
    audited_cuckoo filter({.capacity = capacity, .false_positive_rate = rate});
    for (const hashed key : keys) {
      missing += filter.try_insert(key) ? 0 : 1;
    }
    missing += static_cast<double>(capacity - filter.may_contain_each(keys, answers));
    false_positives += static_cast<double>(filter.may_contain_each(hashes(family, seed, capacity, queries), answers));
    reported.add(filter.false_positive_rate());
  }
  const auto at = [&](std::string_view metric) {
    return point{metric, name_of(family), static_cast<double>(capacity), detail::concat({"rate ", rate})};
  };
  const auto trials = static_cast<double>(seeds * queries);
  out.at_most(at("false_negatives"), missing, 0, 0);  // refused keys count too
  out.at_most(at("false_positive_rate"), false_positives / trials, rate, binomial_tolerance(rate, trials));
  out.close_to(at("reported_rate"), false_positives / trials, reported.mean(),
               binomial_tolerance(reported.mean(), trials));
}

void audit_cuckoo_filter(report& out) {
  for (const key_family family : key_families) {
    for (const double rate : {0.5, 0.01, 0.001, 1e-9}) {
      for (const std::size_t capacity : {1U, 9U, 30U, 100U, 1000U}) {
        const bool is_cheap = rate == 0.01 && capacity <= 100;
        audit_full_cuckoo(out, family, capacity, rate, is_cheap ? out.many_seeds() : out.seeds());
      }
      audit_full_cuckoo(out, family, out.quick() ? 20'000 : 1'000'000, rate, 1);
    }
  }
  const auto bytes = static_cast<double>(audited_cuckoo::bytes_for({.capacity = 1'000'000}));
  out.at_most({"bits_per_key", "random", 1e6, "rate 0.01"}, 8 * bytes / 1e6, 10.65, 0);
}

const registration cuckoo_filter_audit("cuckoo_filter", audit_cuckoo_filter);

}}  // namespace inkling::audit
