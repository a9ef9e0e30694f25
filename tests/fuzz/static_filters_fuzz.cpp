#include <inkling/membership/binary_fuse_filter.hpp>
#include <inkling/membership/ribbon_filter.hpp>
#include <inkling/membership/xor_filter.hpp>

#include "fuzz/frame_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace inkling;
  return test::fuzz_frames<binary_fuse8<std::uint64_t>, binary_fuse16<std::uint64_t>, xor8<std::uint64_t>,
                           xor16<std::uint64_t>, ribbon_filter<std::uint64_t>>(data, size);
}
