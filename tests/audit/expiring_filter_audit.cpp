#include <cstdint>
#include <inkling/membership/expiring_filter.hpp>
#include <string>
#include <vector>

#include "audit/audit.hpp"

namespace inkling::audit { namespace {

/// Runs two windows at capacity, once for each seed, and then asks about the keys of both.
void audit_full_window(report& out, key_family family, std::size_t per_period, double rate, std::uint64_t seeds) {
  constexpr std::size_t periods = 12;
  const std::size_t capacity = periods * per_period;
  std::vector<std::uint8_t> answers(capacity);
  double missing = 0;
  double false_positives = 0;
  sample reported;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const std::vector<hashed> keys = hashes(family, seed, 0, 2 * capacity);
    expiring_filter<std::uint64_t> filter({.capacity = capacity, .false_positive_rate = rate, .periods = periods});
    for (std::size_t first = 0; first < keys.size(); first += per_period) {
      filter.advance();
      filter.insert_range(std::span(keys).subspan(first, per_period));
    }
    missing += static_cast<double>(capacity - filter.may_contain_each(std::span(keys).last(capacity), answers));
    false_positives += static_cast<double>(filter.may_contain_each(std::span(keys).first(capacity), answers));
    reported.add(filter.false_positive_rate());
  }
  const auto at = [&](std::string_view metric) {
    return point{metric, name_of(family), static_cast<double>(capacity), detail::concat({"rate ", rate})};
  };
  const auto trials = static_cast<double>(seeds * capacity);
  out.at_most(at("false_negatives"), missing, 0, 0);
  out.at_most(at("false_positive_rate"), false_positives / trials, rate, binomial_tolerance(rate, trials));
  out.close_to(at("reported_rate"), false_positives / trials, reported.mean(),
               binomial_tolerance(reported.mean(), trials));
}

void audit_expiring_filter(report& out) {
  for (const key_family family : key_families) {
    audit_full_window(out, family, 1, 0.01, out.many_seeds());
    audit_full_window(out, family, 10, 0.01, out.many_seeds());
    for (const double rate : {0.01, 0.001}) {
      audit_full_window(out, family, 100, rate, out.seeds());
      audit_full_window(out, family, out.quick() ? 2000 : 100'000, rate, 1);
    }
  }
}

const registration expiring_filter_audit("expiring_filter", audit_expiring_filter);

}}  // namespace inkling::audit
