#include <cmath>
#include <inkling/quantile/tdigest.hpp>

#include "audit/streams.hpp"
#include "quantile/quantile_cases.hpp"

namespace inkling::test {

TEST_CASE("tdigest obeys the shared laws", "[tdigest]") {
  check_laws<tdigest<>>("tdigest", {.compression = 30}, {.items = 2000, .order_free = false, .portable_bytes = false});
  check_quantile_cases<tdigest<>>();
}

TEST_CASE("tdigest refuses a compression past its limits, and merges to the smaller one", "[tdigest]") {
  for (const std::uint64_t compression : {std::uint64_t{0}, std::uint64_t{9}, std::uint64_t{65536}, UINT64_MAX}) {
    CHECK(fails_with(errc::parameter, [&] { tdigest({.compression = compression}); }));
  }
  auto fine = sketch_of<tdigest<>>(log_normal_values(1, 20'000), {.compression = 65535});
  fine.merge(tdigest({.compression = 10}));
  CHECK(fine.parameters().compression == 10);
  CHECK(fine.count() == 20'000);
  CHECK(serialized_size(fine) < 400);
  CHECK(deserialize<tdigest<>>(serialize(fine)) == fine);
}

TEST_CASE("tdigest takes integers as they are, and little of an arena", "[tdigest]") {
  check_values_are_never_cut<tdigest<std::int64_t>, tdigest<std::uint64_t>>();
  check_integers_finer_than_doubles<tdigest<std::int64_t>>();
  check_arena_stays_small<tdigest<>>();
}

TEST_CASE("tdigest finds a median next to a gap, and folds to under 2.5 KB", "[tdigest]") {
  const audit::stream latencies("random", 1'000'000, 1, "two modes");
  auto sketch = sketch_of<tdigest<>>(latencies.values);
  CHECK(std::fabs(sketch.quantile(0.5) - latencies.quantile(0.5)) < 0.01);
  tdigest<> folded;
  folded.merge(sketch);
  CHECK(serialized_size(folded) <= 2560);
}

TEST_CASE("tdigest is exact for a few values", "[tdigest]") {
  tdigest<> sketch;
  for (int value = 25; value > 0; --value) {
    sketch.insert(value);
  }
  int misses = 0;
  for (int value = 1; value <= 25; ++value) {
    misses += sketch.quantile(value / 25.0) == value && sketch.rank(value + 0.5) == value / 25.0 ? 0 : 1;
  }
  CHECK(misses == 0);
}

TEST_CASE("tdigest's quantiles and ranks never fall, and undo each other", "[tdigest]") {
  std::vector<double> values = log_normal_values(2, 50'000);
  const auto smooth = sketch_of<tdigest<>>(values);
  int faults = quantile_faults(smooth);
  for (int step = 1; step < 200; ++step) {
    faults += std::fabs(smooth.rank(smooth.quantile(step / 200.0)) - step / 200.0) < 1e-9 ? 0 : 1;
  }
  for (double& value : values) {
    value = 1e15 + std::floor(value);
  }
  const auto lumpy = sketch_of<tdigest<>>(values);
  for (int step = 0; step < 200; ++step) {
    faults += lumpy.rank(1e15 + step) <= lumpy.rank(1e15 + step + 1) ? 0 : 1;
  }
  CHECK(faults + quantile_faults(lumpy) == 0);
  CHECK(lumpy.quantile(0.25) == 1e15);
  CHECK(smooth.memory_bytes() < 13 * 1024);
}

TEST_CASE("tdigest does not interpolate between frequent values", "[tdigest]") {
  tdigest<> codes;
  for (int round = 0; round < 10'000; ++round) {
    codes.insert_range({200, 200, 404, 200, 500});
  }
  CHECK(codes.quantiles({0.6, 0.601, 0.8, 0.801}) == std::vector<double>{200, 404, 404, 500});
}

TEST_CASE("tdigest built from centroids keeps its extremes through a merge", "[tdigest]") {
  using state = detail::tdigest_state<double>;
  auto* const memory = std::pmr::get_default_resource();
  const detail::centroid parts[] = {{7, 10, false}, {3, 10, false}};
  tdigest<> sketch;
  detail::byte_reader faults({});
  sketch.merge(detail::access::make<tdigest<>>(state::from_parts(faults, 100, 1, 9, parts, memory)));
  CHECK(faults.ok());
  CHECK(sketch.min() == 1);
  CHECK(sketch.max() == 9);
  CHECK(sketch.count() == 20);
  CHECK(sketch.quantile(0.5) == 5);
  state::from_parts(faults, 100, 4, 9, parts, memory);
  CHECK(faults.failure().code() == errc::format);
}

}  // namespace inkling::test
