#include <inkling/membership/blocked_bloom_filter.hpp>
#include <inkling/membership/bloom_filter.hpp>
#include <inkling/membership/counting_bloom_filter.hpp>
#include <inkling/membership/scalable_bloom_filter.hpp>
#include <inkling/membership/tiny_bloom_filter.hpp>

#include "fuzz/frame_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace inkling;
  return test::fuzz_frames<bloom_filter<std::uint64_t>, blocked_bloom_filter<std::uint64_t>,
                           scalable_bloom_filter<std::uint64_t>, counting_bloom_filter<std::uint64_t>,
                           tiny_bloom_filter<std::uint64_t>>(data, size);
}
