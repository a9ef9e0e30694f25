#include <cstdint>
#include <inkling/frequency/count_min.hpp>
#include <string>
#include <vector>

#include "audit/audit.hpp"

namespace inkling::audit { namespace {

/// Key i weighs `weight_of(i)`. Each seed asks about every key for undercounts, and one for the coverage, so that the
/// trials are independent.
void audit_count_min_stream(report& out, const count_min_options& goal, key_family keys, std::size_t size,
                            const char* shape, std::uint64_t (*weight_of)(std::size_t)) {
  double undercounts = 0;
  sample covered;
  sample overcount;
  count_min<std::uint64_t> sketch(goal);
  const std::uint64_t seeds = size <= 200 ? report::many_seeds() : out.seeds();
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const std::vector<hashed> stream = hashes(keys, seed, 0, size);
    sketch.clear();
    for (std::size_t key = 0; key < size; ++key) {
      sketch.insert(stream[key], weight_of(key));
    }
    for (std::size_t key = 0; key < size; ++key) {
      undercounts += sketch.estimate(stream[key]).value < weight_of(key) ? 1 : 0;
    }
    const bounded<std::uint64_t> last = sketch.estimate(stream.back());
    covered.add(last.lower <= weight_of(size - 1) ? 1 : 0);
    overcount.add(static_cast<double>(last.value - weight_of(size - 1)) / static_cast<double>(sketch.total_weight()));
  }
  const std::string variant = detail::concat({shape, ", epsilon ", goal.epsilon, ", delta ", goal.delta});
  const auto count = static_cast<double>(size);
  out.at_most({"undercounts", name_of(keys), count, variant}, undercounts, 0, 0);
  out.at_least({"coverage", name_of(keys), count, variant}, covered.mean(), 1 - goal.delta,
               binomial_tolerance(goal.delta, covered.count()));
  out.at_most({"overcount", name_of(keys), count, variant}, overcount.mean(), goal.epsilon,
              alarm_scores * overcount.standard_error_of_mean());
}

/// The worst stream has just under 1 / epsilon equal keys: one of them in each row is enough to break the bound.
/// Rows that went together would break it for many more absent keys than delta allows.
void audit_count_min_worst_case(report& out, const count_min_options& goal, key_family keys) {
  constexpr std::size_t absent = 1000;
  const auto heavy = static_cast<std::size_t>(1 / goal.epsilon) - 1;
  sample broken;
  count_min<std::uint64_t> sketch(goal);
  for (std::uint64_t seed = 0; seed < out.seeds(); ++seed) {
    sketch.clear();
    sketch.insert_range(hashes(keys, seed, 0, heavy));
    double misled = 0;
    for (const hashed key : hashes(keys, seed, heavy, absent)) {
      misled += sketch.estimate(key).lower > 0 ? 1 : 0;
    }
    broken.add(misled / absent);
  }
  out.at_most({"failure_rate", name_of(keys), static_cast<double>(heavy),
               detail::concat({"worst stream, epsilon ", goal.epsilon, ", delta ", goal.delta})},
              broken.mean(), goal.delta, binomial_tolerance(goal.delta, broken.count() * absent));
}

void audit_count_min(report& out) {
  const auto zipf = [](std::size_t key) { return std::uint64_t{1'000'000} / (key + 1); };
  const auto uniform = [](std::size_t /*key*/) { return std::uint64_t{1}; };
  for (const key_family keys : key_families) {
    for (const std::size_t size : {1U, 30U, 1000U, out.quick() ? 3000U : 30'000U}) {
      audit_count_min_stream(out, {}, keys, size, "Zipf", zipf);
    }
    audit_count_min_stream(out, {.epsilon = 0.05, .delta = 0.4}, keys, 200, "uniform", uniform);
    // Just under 1 / epsilon heavy keys, and a light one to ask about: the stream that tests the lower bound most.
    audit_count_min_stream(out, {.epsilon = 0.05, .delta = 0.05}, keys, 20, "19 heavy keys",
                           [](std::size_t key) { return std::uint64_t{key < 19 ? 1000U : 1U}; });
    audit_count_min_worst_case(out, {}, keys);
    audit_count_min_worst_case(out, {.epsilon = 0.1, .delta = 1e-6}, keys);
  }
}

const registration count_min_audit("count_min", audit_count_min);

}}  // namespace inkling::audit
