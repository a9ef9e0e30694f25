#include <inkling/membership/tiny_bloom_filter.hpp>
#include <utility>

#include "audit/bloom_audit.hpp"

namespace inkling::audit { namespace {

void audit_tiny_bloom_filter(report& out) {
  for (const key_family keys : key_families) {
    for (const auto& [size, promised] : {std::pair(1U, 1.5e-5), {2U, 2.2e-4}, {4U, 0.003}, {8U, 0.027}, {16U, 0.17}}) {
      bloom_trials trials(keys, size, "");
      for (std::uint64_t seed = 0; seed < out.many_seeds(); ++seed) {
        const std::vector<hashed> members = hashes(keys, seed, 0, size);
        tiny_bloom_filter<std::uint64_t> filter;
        filter.insert_range(members);
        trials.add(filter, members, seed);
      }
      trials.check(out, promised);
    }
  }
}

const registration tiny_bloom_filter_audit("tiny_bloom_filter", audit_tiny_bloom_filter);

}}  // namespace inkling::audit
