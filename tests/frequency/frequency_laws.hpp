#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <inkling/core/serialize.hpp>
#include <limits>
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
void check_bounds_through_decay(const Sketch& fresh) {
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
      const std::uint64_t weight = 1 + random.below(std::uint64_t{1} << random.below(step % 40 == 0 ? 50 : 8));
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
  for (int day = 0; day < 200; ++day) {
    sketch.decay(0.9);
  }
  CHECK(sketch.empty());
  CHECK(sketch.estimate(1).lower == 0);
  CHECK(sketch.estimate(1).value == 1);  // the true count is still above zero
}

}  // namespace inkling::test
