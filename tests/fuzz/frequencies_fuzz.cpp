#include <inkling/frequency/count_min.hpp>
#include <inkling/frequency/top_k.hpp>

#include "fuzz/frame_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace inkling;
  return test::fuzz_frames<count_min<std::uint64_t>, count_min<std::uint64_t, default_hasher, std::uint32_t>,
                           top_k<std::uint64_t>, top_k<std::string>>(data, size);
}
