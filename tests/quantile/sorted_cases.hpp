#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <list>
#include <numeric>
#include <vector>

#include "quantile/quantile_cases.hpp"

// What holds for `sorted()`, `try_insert` and `try_quantile` of every quantile sketch.

namespace inkling::test {

/// An answer with its bounds, which `==` on a `bounded` leaves out.
inline std::array<double, 3> whole_answer(double answer) { return {answer, answer, answer}; }

template <class Number>
std::array<Number, 3> whole_answer(const bounded<Number>& answer) {
  return {answer.value, answer.lower, answer.upper};
}

template <quantile_sketch Sketch>
void check_sorted_answers_as_the_sketch(const typename Sketch::options& options) {
  for (const std::size_t count : {1U, 2U, 37U, 201U, 2000U, 100'003U}) {
    const std::vector<double> smooth = log_normal_values(count, count);
    std::vector<double> rising = smooth;
    std::sort(rising.begin(), rising.end());
    std::vector<double> repeats = smooth;
    for (double& value : repeats) {
      value = std::floor(std::log(value));
    }
    for (const std::vector<double>& values : {smooth, rising, repeats}) {
      const auto sketch = sketch_of<Sketch>(values, options);
      const auto sorted = Sketch(sketch).sorted();  // which outlives its sketch
      CHECK(sorted.count() == sketch.count());
      CHECK(sorted.min() == sketch.min());
      CHECK(sorted.max() == sketch.max());
      std::vector<double> points{sketch.min() - 1, sketch.min(), 0, sketch.max(), sketch.max() + 1};
      for (const double q : {0.0, 1e-6, 0.001, 0.01, 0.07, 0.25, 1 / 3.0, 0.5, 0.75, 0.9, 0.99, 0.999, 1.0}) {
        CAPTURE(count, q);
        REQUIRE(whole_answer(sorted.quantile(q)) == whole_answer(sketch.quantile(q)));
        REQUIRE(whole_answer(sorted.quantiles({q})[0]) == whole_answer(sketch.quantile(q)));
        points.push_back(sketch.quantile(q));
        points.push_back(values[points.size() % count]);
      }
      const auto ranks = sorted.cdf(points);
      REQUIRE(ranks.size() == points.size());
      for (std::size_t index = 0; index < points.size(); ++index) {
        CAPTURE(count, points[index]);
        REQUIRE(whole_answer(sorted.rank(points[index])) == whole_answer(sketch.rank(points[index])));
        REQUIRE(whole_answer(ranks[index]) == whole_answer(sketch.rank(points[index])));
      }
    }
  }
}

template <quantile_sketch Sketch>
void check_pmf() {
  const auto sorted = sketch_of<Sketch>(log_normal_values(9, 20'000)).sorted();
  const std::list<double> points{-1, 0.1, 1, 10, 1e30};
  const auto masses = sorted.pmf(points);
  REQUIRE(masses.size() == points.size() + 1);
  double through = 0;
  std::size_t index = 0;
  for (const double point : points) {
    const auto [mass, lower, upper] = whole_answer(masses[index++]);
    CHECK(0 <= lower);
    CHECK(lower <= mass);
    CHECK(mass <= upper);
    through += mass;
    CHECK(std::fabs(through - sorted.rank(point)) < 1e-15);
  }
  CHECK(whole_answer(masses.front()) == whole_answer(0.0));
  CHECK(whole_answer(masses.back()) == whole_answer(0.0));
  CHECK(whole_answer(sorted.pmf({}).at(0)) == whole_answer(1.0));
  for (const double bad : {1.0, 0.5, not_a_number, infinite}) {
    CAPTURE(bad);
    CHECK(fails_with(errc::parameter, [&] { return sorted.pmf({1.0, bad}); }));
  }
}

/// `value_error` is the relative error of a value in a sketch of a few.
template <quantile_sketch Sketch>
void check_trimmed_mean(double value_error) {
  const auto check = [&](const std::vector<double>& values, double low, double high, double mean) {
    CAPTURE(values.size(), low, high, mean);
    const double found = sketch_of<Sketch>(values).sorted().trimmed_mean(low, high);
    CHECK(std::fabs(found - mean) <= (value_error + 1e-12) * std::fabs(mean));
  };
  check({7}, 0, 1, 7);
  check({1, 2, 3, 10}, 0, 1, 4);
  check({1, 2, 3, 10}, 0.25, 0.75, 2.5);
  check({1, 2, 3, 10}, 0.625, 1, (3 * 0.5 + 10) / 1.5);
  check({-1e300, 2, 3, 1e300}, 0.25, 0.75, 2.5);
  check({-1e300, 1, 2, 3, 4, 5, 6, 7, 8, 1e300}, 1 - 0.9, 0.9, 4.5);
  check({1e308, 1.5e308, 1.7e308, 1.4e308}, 0, 1, 1.4e308);

  // With every rank off by at most 1.5%, the mean is between those of the stretches that lie so much lower and higher.
  std::vector<double> values = log_normal_values(10, 20'000);
  const auto sorted = sketch_of<Sketch>(values).sorted();
  std::sort(values.begin(), values.end());
  const auto mean_of = [&](std::ptrdiff_t first, std::ptrdiff_t last) {
    return std::accumulate(values.begin() + first, values.begin() + last, 0.0) / static_cast<double>(last - first);
  };
  for (const auto& [first, last] : {std::pair{1000, 19'000}, {5000, 15'000}, {10'000, 10'010}, {400, 3000}}) {
    CAPTURE(first, last);
    const double found = sorted.trimmed_mean(first / 20'000.0, last / 20'000.0);
    CHECK(found >= mean_of(first - 300, last - 300) * (1 - value_error));
    CHECK(found <= mean_of(first + 300, last + 300) * (1 + value_error));
  }
  for (const auto& bad : {std::pair{0.5, 0.5}, {0.6, 0.4}, {-0.1, 1}, {0, 1.1}, {not_a_number, 1}}) {
    CHECK(fails_with(errc::parameter, [&] { return sorted.trimmed_mean(bad.first, bad.second); }));
  }
}

/// `Whole` holds `std::int64_t`.
template <quantile_sketch Sketch, quantile_sketch Whole>
void check_try_calls() {
  Sketch sketch;
  CHECK_FALSE(sketch.try_quantile(0.5).has_value());
  for (const double bad : {not_a_number, infinite, -infinite}) {
    CHECK_FALSE(sketch.try_insert(bad));
  }
  CHECK(sketch.empty());
  CHECK(sketch.try_insert(4.0));
  CHECK(sketch.try_insert(9));
  CHECK(sketch == sketch_of<Sketch>({4, 9}));
  CHECK(whole_answer(sketch.try_quantile(0.5).value()) == whole_answer(sketch.quantile(0.5)));
  for (const double bad : {not_a_number, -1e-9, 1.000001}) {
    CHECK_FALSE(sketch.try_quantile(bad).has_value());
  }
  sketch.insert(5, UINT64_MAX - 2);
  const Sketch full = sketch;
  CHECK_FALSE(sketch.try_insert(5));
  CHECK(sketch == full);

  Whole whole;
  for (const double bad : {1.5, not_a_number, 1e30}) {
    CHECK_FALSE(whole.try_insert(bad));
  }
  CHECK(whole.try_insert(2.0));
  CHECK(whole.count() == 1);
}

/// `Sketch` holds doubles, and `Whole` holds `std::int64_t`.
template <quantile_sketch Sketch, quantile_sketch Whole>
void check_sorted_cases(double value_error) {
  CHECK(fails_with(errc::empty, [] { return Sketch().sorted(); }));
  check_sorted_answers_as_the_sketch<Sketch>({});
  check_pmf<Sketch>();
  check_trimmed_mean<Sketch>(value_error);
  check_try_calls<Sketch, Whole>();

  Whole whole;
  whole.insert_range({1, 2, 2, 3});
  const auto sorted = whole.sorted();
  const auto masses = sorted.pmf({1.2, 1.7, 2.5});
  CHECK(std::vector<double>(masses.begin(), masses.end()) == std::vector<double>{0.25, 0, 0.5, 0.25});
  CHECK(fails_with(errc::parameter, [&] { return sorted.pmf({1.7, 1.2}); }));
  CHECK(fails_with(errc::parameter, [&] { return sorted.quantile(1.5); }));
  CHECK(fails_with(errc::parameter, [&] { return sorted.rank(not_a_number); }));
}

}  // namespace inkling::test
