#include <algorithm>
#include <cmath>
#include <cstdint>
#include <inkling/cardinality/theta_sketch.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "audit/audit.hpp"

namespace inkling::audit { namespace {

using theta = theta_sketch<std::uint64_t>;

/// The answers to one question, over seeds.
class theta_tally {
 public:
  explicit theta_tally(double truth) : truth_(truth) {}

  void add(const bounded<double>& answer) {
    error_.add(answer.value / truth_ - 1);
    covered_.add(answer.lower <= truth_ && truth_ <= answer.upper ? 1 : 0);
  }

  void check_coverage(report& out, std::string_view keys, double size, const std::string& variant,
                      double level = 0.95) const {
    out.at_least({"coverage", keys, size, variant}, covered_.mean(), level,
                 binomial_tolerance(1 - level, covered_.count()));
  }

  /// `deviation` is the relative standard error that theory gives. The error is that of a Poisson count, which is
  /// far from normal when it is large: there the tolerances take the skew and the fourth moment in.
  void check(report& out, std::string_view keys, double size, const std::string& variant, double deviation) const {
    const double seeds = error_.count();
    const double variance = deviation * deviation;
    out.close_to({"bias", keys, size, variant}, error_.mean(), 0,
                 alarm_scores * (deviation / std::sqrt(seeds) + alarm_scores * variance / (3 * seeds)));
    out.at_most({"standard_error", keys, size, variant}, error_.root_mean_square(), deviation,
                alarm_scores * deviation * std::sqrt((2 + variance) / (4 * seeds)));
    check_coverage(out, keys, size, variant);
  }

 private:
  double truth_;
  sample error_;
  sample covered_;
};

/// Small sketches are cheap, so they get the seeds that it takes to catch slightly weak bounds.
std::uint64_t theta_seeds(const report& out, std::uint64_t k) {
  return k <= 64 ? std::max(out.seeds(), report::many_seeds()) : out.seeds();
}

/// For a part of `part` keys that is sampled at the rate of a sketch of `whole` keys.
double theta_deviation(std::uint64_t k, double whole, double part) {
  const auto kept = static_cast<double>(k);
  return whole <= kept ? 0 : std::sqrt(whole / part / (kept - 1));
}

void audit_theta_growth(report& out, std::uint64_t k, key_family keys, const std::vector<std::size_t>& sizes) {
  std::vector<theta_tally> tallies;
  tallies.reserve(sizes.size());
  for (const std::size_t size : sizes) {
    tallies.emplace_back(static_cast<double>(size));
  }
  for (std::uint64_t seed = 0; seed < theta_seeds(out, k); ++seed) {
    theta sketch({.k = k});
    std::size_t inside = 0;
    for (std::size_t step = 0; step < sizes.size(); inside = sizes[step++]) {
      sketch.insert_range(hashes(keys, seed, inside, sizes[step] - inside));
      tallies[step].add(sketch.estimate());
    }
  }
  for (std::size_t step = 0; step < sizes.size(); ++step) {
    const auto size = static_cast<double>(sizes[step]);
    tallies[step].check(out, name_of(keys), size, "k " + std::to_string(k), theta_deviation(k, size, size));
  }
}

/// The sketch of `size` random hashes. Only the k + 1 smallest matter, and each follows from the one before.
theta simulated_theta(std::uint64_t k, double size, test::generator& random) {
  std::vector<hashed> smallest;
  double log_above = 0;  // of the share of hash values above the last one drawn
  for (double left = size; left >= 1 && smallest.size() <= k; --left) {
    log_above += std::log(random.uniform()) / left;
    const hashed next{static_cast<std::uint64_t>(std::fmin(-std::expm1(log_above), 1 - 0x1p-53) * 0x1p64)};
    if (smallest.empty() || next != smallest.back()) {  // among 10^15 keys, some share a hash
      smallest.push_back(next);
    }
  }
  theta sketch({.k = k});
  sketch.insert_range(smallest);
  return sketch;
}

/// Two sets of `size` keys, with a share of `overlap` in common.
void audit_theta_pair(report& out, std::uint64_t k, double size, double overlap) {
  const double shared = std::round(size * overlap);
  const double either = 2 * size - shared;
  theta_tally alone(size);
  theta_tally surer(size);
  theta_tally united(either);
  theta_tally intersected(shared);
  theta_tally subtracted(size - shared);
  theta_tally similar(shared / either);
  for (std::uint64_t seed = 0; seed < theta_seeds(out, k); ++seed) {
    test::generator random(seed);
    const theta common = simulated_theta(k, shared, random);
    theta left = simulated_theta(k, size - shared, random);
    theta right = simulated_theta(k, size - shared, random);
    left.merge(common);
    right.merge(common);
    alone.add(left.estimate());
    surer.add(left.estimate(confidence{0.999}));
    intersected.add(intersect(left, right).estimate());
    subtracted.add(subtract(left, right).estimate());
    similar.add(left.jaccard(right));
    left.merge(right);
    united.add(left.estimate());
  }
  const std::string options = detail::concat({", k ", k, ", overlap ", overlap});
  // The lower of two limits lies under each by less than one standard deviation, on average.
  const double whole = size * (1 + 1 / std::sqrt(static_cast<double>(k)));
  alone.check(out, "simulated", size, "one set" + options, theta_deviation(k, size, size));
  surer.check_coverage(out, "simulated", size, "one set at 99.9%" + options, 0.999);
  united.check(out, "simulated", size, "union" + options, theta_deviation(k, either, either));
  intersected.check(out, "simulated", size, "intersection" + options, theta_deviation(k, whole, shared));
  subtracted.check(out, "simulated", size, "difference" + options, theta_deviation(k, whole, size - shared));
  similar.check_coverage(out, "simulated", size, "jaccard" + options);
}

void audit_theta_sketch(report& out) {
  for (const key_family keys : key_families) {
    audit_theta_growth(out, 256, keys, {1, 10, 256, 257, 260, 300, 512, 2000, 10'000});
  }
  audit_theta_growth(out, 16, key_family::random, {16, 17, 32, 1000});
  audit_theta_growth(out, 64, key_family::sequential, {64, 65, 128, 2000});
  audit_theta_pair(out, 64, 1e6, 0.5);
  for (const double size : {270.0, 1e3, 1e6, 1e9, 1e12, 1e15}) {
    audit_theta_pair(out, 256, size, 0.5);
  }
  audit_theta_pair(out, 256, 1e6, 0.99);
  audit_theta_pair(out, 4096, 1e6, 0.001);
  if (!out.quick()) {
    audit_theta_growth(out, 4096, key_family::sequential, {1, 100, 4096, 4097, 4200, 8192, 30'000, 100'000});
    audit_theta_pair(out, 4096, 5000, 0.001);
    audit_theta_pair(out, 4096, 1e15, 0.001);
  }
}

const registration theta_sketch_audit("theta_sketch", audit_theta_sketch);

}}  // namespace inkling::audit
