// Whatever decodes as a Parquet or Guava filter must answer, take keys, merge and save.

#include <inkling/interop/guava.hpp>
#include <inkling/interop/parquet.hpp>

#include "fuzz/frame_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace inkling;
  using guava_filter = interop::guava::bloom_filter<std::string>;
  const std::span<const std::uint8_t> input(data, size);
  test::exercise_decoded(
      interop::parquet::try_decode<blocked_bloom_filter<std::int64_t, interop::parquet::hasher>>(input));
  test::exercise_decoded(interop::guava::try_decode<guava_filter>(input));
  return test::fuzz_frames<guava_filter>(data, size);
}
