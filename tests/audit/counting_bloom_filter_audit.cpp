#include <inkling/membership/counting_bloom_filter.hpp>

#include "audit/bloom_audit.hpp"

namespace inkling::audit { namespace {

/// Ten times the capacity passes through, so a counter that an erase left behind would raise the rate.
void audit_counting_bloom_churn(report& out) {
  constexpr std::size_t capacity = 300;
  bloom_trials trials(key_family::random, capacity, "rate 0.01, after erases");
  counting_bloom_filter<std::uint64_t> filter({.capacity = capacity});
  for (std::uint64_t seed = 0; seed < out.many_seeds(); ++seed) {
    const std::vector<hashed> keys = hashes(key_family::random, seed, 0, 10 * capacity);
    filter.clear();
    for (std::size_t index = keys.size(); index-- != 0;) {
      if (index + capacity < keys.size()) {
        filter.erase(keys[index + capacity]);
      }
      filter.insert(keys[index]);
    }
    trials.add(filter, std::span(keys).first(capacity), seed);
  }
  trials.check(out, 0.01);
}

void audit_counting_bloom_filter(report& out) {
  audit_counting_bloom_churn(out);
  audit_bloom_at_capacity<counting_bloom_filter<std::uint64_t>>(out);
  audit_bloom_space<counting_bloom_filter<std::uint64_t>>(out, 38.4);
}

const registration counting_bloom_filter_audit("counting_bloom_filter", audit_counting_bloom_filter);

}}  // namespace inkling::audit
