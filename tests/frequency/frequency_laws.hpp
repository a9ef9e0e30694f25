#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <inkling/core/serialize.hpp>
#include <limits>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/zipf.hpp"

// What Count-Min and Top-K both promise about weights and decay. `fresh` is an empty sketch of std::uint64_t keys.

namespace inkling::test {

template <frequency_sketch Sketch>
void check_weight_laws(const Sketch& fresh) {
  Sketch sketch = fresh;
  sketch.insert(7, 0);
  CHECK(sketch == fresh);
  sketch.insert(7, 3'000'000'000);
  sketch.insert(7, 3'000'000'000);
  CHECK(sketch.estimate(7).value == 6'000'000'000);

  sketch.insert(8, UINT64_MAX - sketch.total_weight() - 2);
  CHECK(fails_with(errc::capacity, [&] { sketch.insert_range({1, 2, 3, 4}); }));
  CHECK(sketch.total_weight() == UINT64_MAX);  // the keys before the offending one are inside
  const Sketch full = sketch;
  CHECK(fails_with(errc::capacity, [&] { sketch.insert(9); }));
  CHECK(fails_with(errc::capacity, [&] { sketch.merge(sketch); }));
  CHECK(fails_with(errc::parameter, [&] { sketch.insert(9, -1); }, "-1"));
  for (const double factor : {-0.1, 1.1, std::numeric_limits<double>::quiet_NaN()}) {
    CHECK(fails_with(errc::parameter, [&] { sketch.decay(factor); }, "factor"));
  }
  sketch.decay(1);
  CHECK(sketch == full);
  sketch.decay(0);
  CHECK(sketch == fresh);
}

/// Inserts, decays, merges and reloads at random, beside exact counts that decay without rounding.
template <frequency_sketch Sketch>
void check_bounds_through_decay(const Sketch& fresh, std::uint64_t weight_bits = 50) {
  constexpr std::size_t universe = 300;
  constexpr double model_rounding = 1e-12;  // relative: 120 steps, each off by at most 2^-52
  constexpr double factors[] = {0.5, 0.99, 0.9, 0.3, 0.999, 1e-7};
  generator random(1);
  Sketch sketch = fresh;
  std::vector<double> truth(universe);
  std::size_t untrue = 0;
  for (std::uint64_t step = 0; step < 120; ++step) {
    Sketch shard = fresh;
    for (const std::uint64_t key : zipf_stream(step, 100, universe)) {
      const std::uint64_t weight = 1 + random.below(std::uint64_t{1} << random.below(step % 40 == 0 ? weight_bits : 8));
      shard.insert(key, weight);
      truth[detail::to_size(key)] += static_cast<double>(weight);
    }
    const double factor = factors[random.below(std::size(factors))];
    shard.decay(factor);
    sketch.decay(factor);
    sketch.merge(deserialize<Sketch>(serialize(shard)));
    for (std::size_t key = 0; key < universe; ++key) {
      truth[key] *= factor;
      const bounded<std::uint64_t> count = sketch.estimate(key);
      untrue += static_cast<double>(count.value) < truth[key] * (1 - model_rounding) || count.upper != count.value ||
                        static_cast<double>(count.lower) > truth[key] * (1 + model_rounding)
                    ? 1U
                    : 0U;
    }
  }
  CHECK(untrue == 0);
}

template <frequency_sketch Sketch>
void check_old_keys_vanish(const Sketch& fresh) {
  Sketch sketch = fresh;
  sketch.insert(1, 1024);
  sketch.decay(0.5);
  CHECK(sketch.estimate(1).value == 512);  // nothing was rounded, so there is no slack
  CHECK(sketch.estimate(2).value == 0);
  for (int day = 0; day < 300; ++day) {  // to 10^-11, below the finest fraction
    sketch.decay(0.9);
  }
  CHECK(sketch.empty());
  CHECK(sketch.estimate(1).lower == 0);
  CHECK(sketch.estimate(1).value == 1);  // the true count is still above zero
}

/// Key 1 is hit at every other step, and all counts decay a little at each. Its true count ends at 485.6.
template <frequency_sketch Sketch>
Sketch slowly_decayed(Sketch sketch) {
  for (int step = 0; step < 3600; ++step) {
    sketch.insert(1, step % 2 == 0 ? 1 : 0);
    sketch.decay(0.999);
    if (step == 1800) {
      sketch = deserialize<Sketch>(serialize(sketch));
    }
  }
  return sketch;
}

template <frequency_sketch Sketch>
void check_slow_decay(const Sketch& fresh) {
  const double truth = 0.999 * 0.999 * (1 - std::pow(0.999, 3600)) / (1 - 0.999 * 0.999);
  const auto check_count = [](const Sketch& sketch, double count) {
    CHECK(sketch.estimate(1).value == static_cast<std::uint64_t>(std::ceil(count)));
    CHECK(static_cast<double>(sketch.estimate(1).lower) <= count);
    CHECK(static_cast<double>(sketch.estimate(1).lower) >= 0.99 * count);
    CHECK(sketch.estimate(2).value <= 1);
    CHECK(sketch.total_weight() == static_cast<std::uint64_t>(std::round(count)));
  };
  Sketch sketch = slowly_decayed(fresh);
  check_count(sketch, truth);

  Sketch undecayed = fresh;
  undecayed.insert_range(std::vector<std::uint64_t>(100, 1));
  undecayed.merge(sketch);
  check_count(undecayed, truth + 100);
  sketch.merge(sketch);
  sketch.insert_range(std::vector<std::uint64_t>(100, 1));
  check_count(sketch, 2 * truth + 100);
}

/// Fractions give way to whole counts, so that a decayed sketch takes as much weight as a new one.
template <frequency_sketch Sketch>
void check_decay_keeps_the_limit(const Sketch& fresh, std::uint64_t limit) {
  Sketch by_insert = fresh;
  by_insert.insert(1, 1001);
  by_insert.insert(2);
  by_insert.decay(0.1);
  Sketch by_merge = by_insert;
  Sketch heavy = fresh;
  heavy.insert(3, limit - 100);
  by_merge.merge(heavy);
  by_insert.insert(3, (limit - 100) / 256);
  by_insert.insert(3, limit - 100 - (limit - 100) / 256);
  CHECK(by_insert == by_merge);
  CHECK(by_insert.total_weight() == limit);
  CHECK(by_insert.estimate(1).upper >= 101);
  CHECK(by_insert.estimate(1).upper <= 102);
  CHECK(by_insert.estimate(2).upper >= 1);
  CHECK(fails_with(errc::capacity, [&] { by_insert.insert(4); }));
  CHECK(deserialize<Sketch>(serialize(by_insert)) == by_merge);
}

/// The frame is of weights 1,000 and 3, rounded down at each of 20 decays. `heavy` is what its release said of key 1.
template <frequency_sketch Sketch>
void check_decayed_version_1(const std::string& name, const bounded<std::uint64_t>& heavy) {
  std::ifstream file(INKLING_TEST_DIR "/golden/" + name + ".inkl", std::ios::binary);
  const auto loaded = deserialize<Sketch>(file);
  CHECK(loaded.estimate(1).lower == heavy.lower);
  CHECK(loaded.estimate(1).upper == heavy.upper);
  CHECK(loaded.total_weight() == 811);
  Sketch today(loaded.parameters());
  today.insert(1, 101);
  today.decay(0.99);
  today.merge(loaded);
  CHECK(today.total_weight() == 911);
  CHECK(today.estimate(1).upper >= 918);  // 1,000 x 0.99^20 + 101 x 0.99 = 917.9
  CHECK(today.estimate(1).upper <= heavy.upper + 100);
}

/// `Sketch` has keys of 32 bits.
template <frequency_sketch Sketch>
void check_keys_that_do_not_fit() {
  constexpr std::int64_t wide = (std::int64_t{1} << 32) + 7;
  Sketch sketch;
  sketch.insert(7, 5);
  CHECK(fails_with(errc::parameter, [&] { sketch.insert(wide); }));
  CHECK(fails_with(errc::parameter, [&] { sketch.insert_range(std::vector<double>{7.5}); }));
  CHECK(sketch.estimate(wide).upper == 0);
  CHECK(sketch.estimate(7.5).upper == 0);
  CHECK(sketch.estimate(std::int64_t{7}).upper == 5);
}

}  // namespace inkling::test
