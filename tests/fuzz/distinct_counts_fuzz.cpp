#include <inkling/adaptors/windowed.hpp>
#include <inkling/cardinality/exaloglog.hpp>
#include <inkling/cardinality/hyperloglog.hpp>
#include <inkling/cardinality/theta_sketch.hpp>
#include <inkling/similarity/minhash.hpp>

#include "fuzz/frame_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace inkling;
  return test::fuzz_frames<hyperloglog<std::uint64_t>, exaloglog<std::uint64_t>, theta_sketch<std::uint64_t>,
                           windowed<hyperloglog<std::uint64_t>>, minhash<std::uint64_t>>(data, size);
}
