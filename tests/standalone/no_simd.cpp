// INKLING_NO_SIMD leaves the scalar path alone, with the same bytes.
// flags: -DINKLING_NO_SIMD

#include <fstream>
#include <inkling/membership/blocked_bloom_filter.hpp>
#include <numeric>

int main() {
  using filter = inkling::blocked_bloom_filter<std::uint64_t>;
  std::ifstream golden(INKLING_TEST_DIR "/golden/blocked_bloom_filter.inkl", std::ios::binary);
  filter rebuilt = inkling::deserialize<filter>(golden);  // the first frame is empty, and the second has keys 1 to 10
  std::vector<std::uint64_t> keys(10);
  std::iota(keys.begin(), keys.end(), 1);
  rebuilt.insert_range(keys);
  return inkling::simd::active() == "scalar" && rebuilt == inkling::deserialize<filter>(golden) ? 0 : 1;
}
