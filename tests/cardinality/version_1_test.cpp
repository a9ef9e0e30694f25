// Small frames of format version 1, whose payloads are read in a way of their own. The values are that release's.

#include <cmath>
#include <cstdint>
#include <fstream>
#include <inkling/cardinality/exaloglog.hpp>
#include <inkling/cardinality/hyperloglog.hpp>
#include <inkling/cardinality/theta_sketch.hpp>
#include <string>

#include "support/catch.hpp"

namespace inkling::test::cardinality_version_1 { namespace {

template <cardinality_sketch S>
S golden(const std::string& name) {
  std::ifstream file(INKLING_TEST_DIR "/golden/" + name + ".inkl", std::ios::binary);
  return deserialize<S>(file);
}

/// Also after a save in today's format.
template <cardinality_sketch S>
void check_estimate(const S& loaded, const bounded<double>& wanted) {
  for (const S& sketch : {loaded, deserialize<S>(serialize(loaded))}) {
    CHECK(std::abs(sketch.estimate().value - wanted.value) < 1e-9);
    CHECK(std::abs(sketch.estimate().lower - wanted.lower) < 1e-9);
    CHECK(std::abs(sketch.estimate().upper - wanted.upper) < 1e-9);
  }
}

TEST_CASE("hyperloglog: a dense version 1 frame of five keys keeps its estimate", "[hyperloglog]") {
  using sketch = hyperloglog<std::uint64_t>;
  const auto loaded = golden<sketch>("hyperloglog_dense_five_keys");
  check_estimate(loaded, {5.03953382685, 5, 5.72638328807});
  sketch fresh({.precision = 8});
  fresh.insert_range({0, 1, 2, 3, 4});
  fresh.merge(loaded);
  CHECK(fresh == loaded);
}

TEST_CASE("exaloglog: a version 1 frame that has just turned dense keeps its estimate", "[exaloglog]") {
  using sketch = exaloglog<std::uint64_t>;
  check_estimate(golden<sketch>("exaloglog_just_dense"), {54.5846194379, 52, 59.6915822303});
  sketch fresh({.precision = 6});
  for (std::uint64_t key = 100; key < 157; ++key) {  // the frame's keys
    fresh.insert(key);
  }
  CHECK(fresh.estimate().value == 57);
}

TEST_CASE("theta_sketch: a version 1 frame of five keys equals a fresh sketch of them", "[theta_sketch]") {
  using sketch = theta_sketch<std::uint64_t>;
  sketch fresh;
  fresh.insert_range({0, 1, 2, 3, 4});
  CHECK(golden<sketch>("theta_sketch_five_keys") == fresh);
}

}}  // namespace inkling::test::cardinality_version_1
