// Whatever decodes as Datadog's DDSketch must answer, take values, merge, save and encode.

#include <inkling/interop/datadog.hpp>

#include "fuzz/frame_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace inkling;
  namespace datadog = interop::datadog;
  const datadog::dialect form = size % 2 == 0 ? datadog::dialect::go_java : datadog::dialect::python_js;
  result<ddsketch<>> decoded = datadog::try_decode<ddsketch<>>(std::span(data, size), form);
  if (decoded) {
    // At a fine accuracy, Python's form has millions of empty bins.
    const bool coarse = decoded->parameters().relative_accuracy >= 0.01;
    static_cast<void>(datadog::encode(*decoded, coarse ? form : datadog::dialect::go_java));
  }
  test::exercise_decoded(std::move(decoded));
  return 0;
}
