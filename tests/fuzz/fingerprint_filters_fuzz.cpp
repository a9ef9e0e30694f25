#include <inkling/membership/aleph_filter.hpp>
#include <inkling/membership/cuckoo_filter.hpp>
#include <inkling/membership/expiring_filter.hpp>

#include "fuzz/frame_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace inkling;
  return test::fuzz_frames<cuckoo_filter<std::uint64_t>, aleph_filter<std::uint64_t>, expiring_filter<std::uint64_t>>(
      data, size);
}
