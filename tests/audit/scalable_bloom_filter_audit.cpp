#include <inkling/membership/scalable_bloom_filter.hpp>

#include "audit/bloom_audit.hpp"

namespace inkling::audit { namespace {

using audited_scalable_bloom = scalable_bloom_filter<std::uint64_t>;

/// `parts` filters, each with its share of the rate, take turns at the keys, and are merged.
void audit_scalable_bloom_case(report& out, key_family keys, std::uint64_t initial_capacity, std::uint64_t size,
                               double rate, std::size_t parts = 1) {
  bloom_trials trials(keys, size, detail::concat({"rate ", rate, ", from ", initial_capacity, ", parts ", parts}));
  const audited_scalable_bloom blank({initial_capacity, rate});
  const audited_scalable_bloom blank_part({initial_capacity, rate / static_cast<double>(parts)});
  std::size_t stages = 1;
  const std::uint64_t seeds = rate == 0.01 && size <= 150 ? out.many_seeds() : out.seeds();
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const std::vector<hashed> members = hashes(keys, seed, 0, detail::to_size(size));
    audited_scalable_bloom whole = blank;
    for (std::size_t index = 0; index < parts; ++index) {
      audited_scalable_bloom part = blank_part;
      part.insert_range(std::span(members).subspan(index * members.size() / parts, members.size() / parts));
      whole.merge(part);
    }
    stages = detail::to_size(whole.stage_count());
    trials.add(whole, members, seed);
  }
  trials.check(out, rate);
  if (parts == 1) {
    trials.check_size(out, stages);
  }
}

void audit_scalable_bloom_filter(report& out) {
  for (const std::uint64_t size : {1U, 10U, 100U, 1000U, 10'000U}) {
    audit_scalable_bloom_case(out, key_family::random, 1, size, 0.01);
    if (size <= 100 || (size <= 1000 && !out.quick())) {
      audit_scalable_bloom_case(out, key_family::random, 1, size, 0.5);
      audit_scalable_bloom_case(out, key_family::random, 1, size, 1e-9);
      audit_scalable_bloom_case(out, key_family::random, 15, 15 * size, 0.01);
    }
  }
  for (const key_family keys : key_families) {
    audit_scalable_bloom_case(out, keys, 100, 1500, 0.01);
  }
  audit_scalable_bloom_case(out, key_family::random, 100, 3000, 0.01, 2);
  audit_scalable_bloom_case(out, key_family::random, 100, 9000, 0.01, 30);

  const double bits = 8 * static_cast<double>(audited_scalable_bloom({.initial_capacity = 10'000}).memory_bytes());
  out.at_most({"bits_per_key", "any", 1e4, "rate 0.01, first stage"}, bits / 1e4, 13.5, 0);
}

const registration scalable_bloom_filter_audit("scalable_bloom_filter", audit_scalable_bloom_filter);

}}  // namespace inkling::audit
