#include <inkling/quantile/ddsketch.hpp>
#include <inkling/quantile/kll.hpp>
#include <inkling/quantile/tdigest.hpp>

#include "fuzz/frame_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace inkling;
  return test::fuzz_frames<ddsketch<>, kll<>, kll<std::string>, tdigest<>>(data, size);
}
