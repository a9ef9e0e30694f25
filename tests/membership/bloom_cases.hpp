#pragma once

#include <cmath>
#include <cstdint>
#include <inkling/core/serialize.hpp>
#include <limits>
#include <span>
#include <vector>

#include "support/catch.hpp"

// Cases that all the Bloom filters with options share.

namespace inkling::test {

template <membership_filter Filter>
void check_bloom_options() {
  const auto refused = [](std::uint64_t keys, double rate, const char* words) {
    return fails_with(errc::parameter, [&] { return Filter({keys, rate}); }, words);
  };
  CHECK(refused(0, 0.01, "capacity is 0"));
  CHECK(refused(UINT64_MAX, 0.01, "18446744073709551615"));
  CHECK(refused(1'000'000'000'000'000, 0.01, "1000000000000000"));
  int accepted = 0;
  for (const double rate : {0.0, 1.0, -0.5, 2.0, std::nan(""), std::numeric_limits<double>::infinity()}) {
    accepted += refused(100, rate, "false_positive_rate is") ? 0 : 1;
  }
  for (const double beyond_the_hash : {1e-19, std::numeric_limits<double>::denorm_min()}) {
    accepted += refused(100, beyond_the_hash, "rate") ? 0 : 1;
  }
  CHECK(accepted == 0);

  int unusable = 0;
  for (const double rate : {1e-9, 0.5, 0.95, std::nextafter(1.0, 0.0)}) {
    for (const std::uint64_t keys : {1U, 2U}) {
      Filter filter({keys, rate});
      unusable += filter.may_contain(7U) ? 1 : 0;
      filter.insert(7U);
      unusable += filter.may_contain(7U) && filter.false_positive_rate() < 1 ? 0 : 1;
    }
  }
  for (const hashed extreme : {hashed{0}, hashed{UINT64_MAX}}) {
    Filter filter({1000, 0.01});
    filter.insert(extreme);
    bool answers[9];
    unusable += filter.may_contain(extreme) && filter.may_contain_each(std::vector(9, extreme), answers) == 9 ? 0 : 1;
    if constexpr (requires { filter.erase(extreme); }) {
      unusable += filter.erase(extreme) && filter.empty() ? 0 : 1;
    }
  }
  CHECK(unusable == 0);
}

/// Filters merge if their tables are alike, whichever comes first.
template <membership_filter Filter>
void check_bloom_merge_rules() {
  Filter left({.capacity = 1000});
  Filter right({.capacity = 1000, .false_positive_rate = 0.0100001});
  left.insert(1U);
  right.insert(2U);
  const Filter before = left;
  if constexpr (!requires { left.shrink_to(0.5); }) {  // which folds another size
    CHECK(fails_with(errc::incompatible, [&] { left.merge(Filter({.capacity = 2000})); }, "capacity 2000"));
  }
  CHECK(fails_with(errc::incompatible, [&] { left.merge(Filter({.capacity = 1000}, {.seed = 1})); }, "seed"));
  CHECK(left == before);
  left.merge(right);
  right.merge(before);
  CHECK(left == right);
  CHECK(left.may_contain(1U));
  CHECK(left.may_contain(2U));
}

template <membership_filter Filter>
double bits_per_key_for(std::uint64_t capacity, double rate) {
  return 8 * static_cast<double>(Filter::bytes_for({capacity, rate})) / static_cast<double>(capacity);
}

}  // namespace inkling::test
