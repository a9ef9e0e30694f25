#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <list>
#include <memory_resource>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/generator.hpp"
#include "support/laws.hpp"
#include "support/resources.hpp"
#include "support/simd_paths.hpp"

// What holds for every quantile sketch: of doubles, unless a check says otherwise.

namespace inkling::test {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinite = std::numeric_limits<double>::infinity();

/// Counts all that it ever gave out, as an arena would hold it.
class counted_arena : public std::pmr::monotonic_buffer_resource {
 public:
  [[nodiscard]] std::size_t given() const noexcept { return given_; }

 protected:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    given_ += bytes;
    return monotonic_buffer_resource::do_allocate(bytes, alignment);
  }

 private:
  std::size_t given_ = 0;
};

inline std::vector<double> log_normal_values(std::uint64_t seed, std::size_t count) {
  generator random(seed);
  std::vector<double> values(count);
  for (double& value : values) {
    value = std::exp(2 * random.normal());
  }
  return values;
}

template <quantile_sketch Sketch>
Sketch sketch_of(const std::vector<double>& values, const typename Sketch::options& options = {}) {
  Sketch sketch(options);
  sketch.insert_range(values);
  return sketch;
}

/// Counts the steps of q at which the answer falls, is not finite, or leaves the extremes.
template <quantile_sketch Sketch>
int quantile_faults(const Sketch& sketch) {
  std::vector<double> shares;
  for (int step = 0; step <= 2000; ++step) {
    shares.push_back(step / 2000.0);
  }
  int faults = 0;
  double previous = sketch.min();
  for (const double value : sketch.quantiles(shares)) {
    faults += value >= previous && value <= sketch.max() ? 0 : 1;
    previous = value;
  }
  return faults + (previous == sketch.max() && sketch.quantile(0) == sketch.min() ? 0 : 1);
}

template <quantile_sketch Sketch>
void check_quantile_refusals() {
  Sketch sketch;
  CHECK(fails_with(errc::empty, [&] { static_cast<void>(sketch.quantile(0.5)); }));
  CHECK(fails_with(errc::empty, [&] { static_cast<void>(sketch.rank(1)); }));
  CHECK(fails_with(errc::empty, [&] { static_cast<void>(sketch.min()); }));
  sketch.insert(3, 0);
  CHECK(sketch.empty());

  sketch.insert_range(log_normal_values(1, 300'000));
  const Sketch before = sketch;
  for (const double bad : {not_a_number, -not_a_number, infinite, -infinite}) {
    CHECK(fails_with(errc::parameter, [&] { sketch.insert(bad); }));
    CHECK(fails_with(errc::parameter, [&] { sketch.insert(bad, 5); }));
    CHECK(fails_with(errc::parameter, [&] { static_cast<void>(sketch.rank(bad)); }));
  }
  for (const double bad : {not_a_number, -1e-9, 1.000001}) {
    CHECK(fails_with(errc::parameter, [&] { static_cast<void>(sketch.quantiles({0.5, bad})); }));
  }
  CHECK(fails_with(errc::parameter, [&] { sketch.insert(1, -1); }));
  CHECK(sketch == before);

  std::vector<double> values = log_normal_values(2, 500);
  values[333] = not_a_number;
  CHECK(fails_with(errc::parameter, [&] { sketch.insert_range(values); }));
  CHECK(sketch.count() == before.count() + 333);
}

template <quantile_sketch Sketch>
void check_count_overflow() {
  const std::vector<double> values = log_normal_values(3, 1000);
  auto doubled = sketch_of<Sketch>(values);
  const double median = doubled.quantile(0.5);
  int refusals = 0;
  for (int round = 0; round < 70; ++round) {
    refusals += fails_with(errc::capacity, [&] { doubled.merge(doubled); }) ? 1 : 0;
  }
  CHECK(refusals == 70 - 54);
  CHECK(doubled.count() == std::uint64_t{1000} << 54);
  CHECK(std::fabs(doubled.rank(median) - 0.5) < 0.03);

  doubled.insert(1, UINT64_MAX - doubled.count() - 100);
  CHECK(fails_with(errc::capacity, [&] { doubled.insert_range(values); }));
  CHECK(doubled.count() == UINT64_MAX);
  CHECK(quantile_faults(doubled) == 0);
  CHECK(deserialize<Sketch>(serialize(doubled)) == doubled);
}

template <quantile_sketch Sketch>
void check_small_and_extreme_inputs() {
  const std::vector<double> parts[] = {{}, {4}, {9}};
  int order[] = {0, 1, 2};
  do {
    Sketch all;
    for (const int part : order) {
      all.merge(deserialize<Sketch>(serialize(sketch_of<Sketch>(parts[part]))));
    }
    CHECK(all.count() == 2);
    CHECK(all.min() == 4);
    CHECK(all.max() == 9);
    CHECK(all.quantile(0.5) == 4);
    CHECK(all.rank(4) == 0.5);
  } while (std::next_permutation(order, order + 3));

  CHECK(serialize(sketch_of<Sketch>({-0.0, 1})) == serialize(sketch_of<Sketch>({0.0, 1})));

  Sketch wide;
  Sketch heavy;
  for (int round = 0; round < 3000; ++round) {
    wide.insert_range({1.5e308, -1.5e308, 5e-324, 1e308 * (round / 3000.0)});
    heavy.insert(round % 4 == 0 ? 1 : 100, 3'000'000'000);
  }
  wide.merge(wide);
  CHECK(quantile_faults(wide) == 0);
  CHECK(deserialize<Sketch>(serialize(wide)) == wide);
  CHECK(heavy.count() == 9'000'000'000'000);
  CHECK(heavy.quantile(0.2) <= 1.01);
  CHECK(heavy.quantile(0.3) >= 99);
}

/// Long enough to reach every fast path, and cut into uneven pieces.
template <quantile_sketch Sketch>
void check_ranges_equal_loops(const typename Sketch::options& options) {
  std::vector<double> values = log_normal_values(4, 60'000);
  for (std::size_t index = 0; index < 10'000; ++index) {
    values[10'000 + index] = static_cast<double>(index % 7) * (index % 3 == 0 ? -1 : 1);
    values[30'000 + index] = std::pow(1.002, static_cast<double>(index));
  }
  Sketch looped(options);
  looped.insert_range(std::list<double>(values.begin(), values.end()));
  on_every_simd_path([&] {
    generator random(5);
    Sketch ranged(options);
    for (std::span<const double> rest = values; !rest.empty();) {
      const std::size_t piece = std::min(rest.size(), detail::to_size(random.below(3000)));
      ranged.insert_range(rest.first(piece));
      rest = rest.subspan(piece);
      ranged = deserialize<Sketch>(serialize(ranged));
    }
    CHECK(serialize(ranged) == serialize(looped));
  });
}

template <quantile_sketch Sketch>
void check_weighted_inserts_survive_a_failing_resource() {
  watched_resource memory;
  Sketch sketch({}, &memory);
  generator random(6);
  int changes = 0;
  int failures = 0;
  for (int step = 0; step < 300; ++step) {
    const double value = std::exp(3 * random.normal());
    const std::uint64_t weight = random() >> (63 - step / 8);
    const Sketch before = sketch;
    memory.fail_after(0);
    try {
      sketch.insert(value, weight);
    } catch (const std::bad_alloc&) {
      ++failures;
      changes += sketch == before ? 0 : 1;
      memory.never_fail();
      sketch.insert(value, weight);
    }
  }
  CHECK(failures > 1);
  CHECK(changes == 0);
}

/// An arena frees nothing, so neither scratch nor growth in small steps may come from it.
template <quantile_sketch Sketch>
void check_arena_stays_small() {
  const auto part = sketch_of<Sketch>(log_normal_values(7, 700));
  const auto check = [](auto step) {
    counted_arena arena;
    Sketch sketch({}, &arena);
    for (std::uint64_t round = 0; round < 1000; ++round) {
      step(sketch, round);
    }
    CHECK(arena.given() <= 4 * sketch.memory_bytes());
  };
  const std::vector<double> values = log_normal_values(8, 1000);
  check([&](Sketch& sketch, std::uint64_t /*round*/) { sketch.merge(part); });
  check([&](Sketch& sketch, std::uint64_t /*round*/) { sketch.insert_range(values); });
  check([&](Sketch& sketch, std::uint64_t round) { sketch.insert(values[detail::to_size(round)], round * round); });
}

/// `Sketch` holds `std::int64_t`, and `Unsigned` holds `std::uint64_t`.
template <quantile_sketch Sketch, quantile_sketch Unsigned>
void check_values_are_never_cut() {
  Sketch sketch;
  sketch.insert(-2.0);
  sketch.insert(1.0F, 2);
  sketch.insert_range(std::vector<double>{2});
  const Sketch before = sketch;
  for (const double bad : {1.5, not_a_number, infinite, 1e30, -1e30, 0x1p63}) {
    CAPTURE(bad);
    CHECK(fails_with(errc::parameter, [&] { sketch.insert(bad); }));
    CHECK(fails_with(errc::parameter, [&] { sketch.insert(bad, 3); }));
    CHECK(fails_with(errc::parameter, [&] { sketch.insert_range(std::vector{bad}); }));
    CHECK(fails_with(errc::parameter, [&] { sketch.insert_range({bad}); }));
  }
  CHECK(sketch == before);
  CHECK(fails_with(errc::parameter, [&] { static_cast<void>(sketch.rank(not_a_number)); }));
  const std::pair<double, double> ranks[] = {{-1e30, 0}, {-2.5, 0}, {-1.5, 0.25}, {0.5, 0.25}, {1.5, 0.75}, {1e30, 1}};
  for (const auto& [point, share] : ranks) {
    CAPTURE(point);
    CHECK(static_cast<double>(sketch.rank(point)) == share);
  }
  CHECK(static_cast<double>(sketch.rank(UINT64_MAX)) == 1);

  Unsigned sizes;
  sizes.insert(0);
  CHECK(fails_with(errc::parameter, [&] { sizes.insert(-1); }));
  CHECK(fails_with(errc::parameter, [&] { sizes.insert(-1, 2); }));
  CHECK(fails_with(errc::parameter, [&] { sizes.insert_range(std::vector{-1}); }));
  CHECK(static_cast<double>(sizes.rank(-1)) == 0);
  CHECK(static_cast<double>(sizes.rank(-0.5)) == 0);
  CHECK(sizes.count() == 1);
}

/// Doubles near 1.79e18, a time in nanoseconds, are 256 apart. `Sketch` holds `std::int64_t`.
template <quantile_sketch Sketch>
void check_integers_finer_than_doubles() {
  constexpr std::int64_t is_a_double = 1'790'000'000'000'000'000;
  const std::pair<std::int64_t, std::int64_t> ranges[] = {{is_a_double + 1, is_a_double + 101},
                                                          {is_a_double - 50, is_a_double + 50},
                                                          {is_a_double + 1, is_a_double + 511},
                                                          {-is_a_double - 511, -is_a_double - 1},
                                                          {INT64_MAX - 1100, INT64_MAX}};
  for (const auto& [least, greatest] : ranges) {
    CAPTURE(least, greatest);
    Sketch sketch;
    for (std::int64_t offset = 0; offset <= greatest - least; ++offset) {
      sketch.insert(least + offset);
    }
    for (const double q : {0.0, 0.01, 0.5, 0.99, 1.0}) {
      CAPTURE(q);
      const auto answer = [](const auto& found) {
        if constexpr (requires { found.value; }) {
          return found.value;
        } else {
          return found;
        }
      }(sketch.quantile(q));
      if (std::floating_point<decltype(answer)> && greatest == is_a_double + 101) {  // no double lies in this range
        CHECK(static_cast<double>(answer) == static_cast<double>(least));
      } else {
        CHECK(static_cast<std::int64_t>(answer) >= least);
        CHECK(static_cast<std::int64_t>(answer) <= greatest);
      }
    }
    CHECK(static_cast<double>(sketch.rank(least - 1)) == 0);
    CHECK(static_cast<double>(sketch.rank(least)) > 0);
    CHECK(static_cast<double>(sketch.rank(least)) < 1);
    CHECK(static_cast<double>(sketch.rank(greatest - 1)) < 1);
    CHECK(static_cast<double>(sketch.rank(greatest)) == 1);
  }
}

template <quantile_sketch Sketch>
void check_quantile_cases() {
  check_quantile_refusals<Sketch>();
  check_count_overflow<Sketch>();
  check_small_and_extreme_inputs<Sketch>();
  check_ranges_equal_loops<Sketch>({});
  check_weighted_inserts_survive_a_failing_resource<Sketch>();
}

}  // namespace inkling::test
