#include <inkling/membership/blocked_bloom_filter.hpp>

#include "audit/bloom_audit.hpp"

namespace inkling::audit { namespace {

void audit_blocked_bloom_filter(report& out) {
  audit_bloom_at_capacity<blocked_bloom_filter<std::uint64_t>>(out);
  audit_bloom_space<blocked_bloom_filter<std::uint64_t>>(out, 10.6);
}

const registration blocked_bloom_filter_audit("blocked_bloom_filter", audit_blocked_bloom_filter);

}}  // namespace inkling::audit
