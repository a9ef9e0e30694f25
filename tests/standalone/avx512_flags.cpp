// A build for AVX-512 gives no warning, and hashes as any other does.
// flags: -O2 -march=skylake-avx512

#include <inkling/membership/blocked_bloom_filter.hpp>
#include <string>
#include <vector>

namespace {

/// Out of line, so that none of its instructions comes before the test of the CPU.
INKLING_NOINLINE bool finds_long_keys() {
  const std::vector<std::string> keys(40, std::string(1000, 'x'));  // long enough for xxHash's vector code
  inkling::blocked_bloom_filter<std::string> filter({.capacity = 100});
  filter.insert_range(keys);
  return filter.may_contain(keys.front()) && filter.hash_of(keys.front()).value == 0xC0A4877B962CBA82;
}

}  // namespace

int main() {
  if (!__builtin_cpu_supports("avx512vl")) {
    return 77;
  }
  return finds_long_keys() ? 0 : 1;
}
