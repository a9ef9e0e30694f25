// HyperLogLog and ExaLogLog: real keys through both forms, and simulated ones up to 10^15 and beyond.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <inkling/cardinality/exaloglog.hpp>
#include <inkling/cardinality/hyperloglog.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "audit/audit.hpp"

namespace inkling::audit::loglog { namespace {

/// What the manual says of one kind of sketch.
struct promise {
  std::uint64_t precision;
  double standard_error;
  std::size_t max_tokens;
  unsigned address_bits;  // of a hash, that do not count as leading zeros
  unsigned levels_kept;   // how many of an address's largest counts of zeros can matter
};

promise of_hyperloglog(unsigned precision) {
  return {precision, 1.04 / std::sqrt((1 << precision) - 2), (std::size_t{3} << precision) / 16, precision, 1};
}

promise of_exaloglog(unsigned precision) {
  return {precision, 0.3622 / std::sqrt((1 << precision) - 1), (std::size_t{7} << precision) / 8, precision + 2, 6};
}

/// Small sketches are cheap, so they get the seeds that it takes to catch slightly weak bounds.
std::uint64_t seeds_for(const report& out, const promise& promised) {
  return promised.precision <= 8 ? std::max(out.seeds(), report::many_seeds()) : out.seeds();
}

/// The estimates of one true count, over seeds.
struct trials {
  double truth = 0;
  sample error{};
  sample covered{};
  sample exact{};
  double worst_miss = 0;

  void add(const bounded<double>& estimate) {
    error.add(estimate.value / truth - 1);
    covered.add(estimate.lower <= truth && truth <= estimate.upper ? 1 : 0);
    exact.add(estimate.value == truth ? 1 : 0);
    worst_miss = std::fmax(worst_miss, std::fabs(estimate.value - truth));
  }

  void judge(report& out, std::string_view keys, const promise& promised) const {
    const auto at = [&](std::string_view metric) {
      return point{metric, keys, truth, "precision " + std::to_string(promised.precision)};
    };
    const double seeds = error.count();
    const double spread = alarm_scores * promised.standard_error / std::sqrt(seeds);
    // Just past the change of form, the estimate is held above the last sparse one.
    const auto first_dense = static_cast<double>(promised.max_tokens + 1);
    const bool held_up = truth >= first_dense && truth < first_dense * (1 + 2 * promised.standard_error);
    const double half_range = held_up ? promised.standard_error / 6 : 0;  // from none to a third of the standard error
    out.close_to(at("bias"), error.mean(), half_range, half_range + spread);
    // The root mean square of normal errors varies by 1 / sqrt(2 seeds); with 16 registers their tails double that.
    out.at_most(at("standard_error"), error.root_mean_square(), promised.standard_error,
                promised.precision > 4 ? spread / std::sqrt(2) : spread * std::sqrt(2));
    out.at_least(at("coverage"), covered.mean(), 0.95, binomial_tolerance(0.05, seeds));
    if (truth <= static_cast<double>(promised.max_tokens)) {
      out.at_least(at("exact_share"), exact.mean(), 0.97, binomial_tolerance(0.03, seeds));
      out.at_most(at("keys_missed"), worst_miss, 2, 1);  // four shared tokens come in 1 set of 80 million
    }
  }
};

template <cardinality_sketch S>
void audit_real_keys(report& out, const promise& promised, key_family keys, std::size_t largest) {
  std::vector<trials> sizes;
  const auto add_size = [&](std::size_t size) { sizes.push_back({.truth = static_cast<double>(size)}); };
  for (std::size_t size = 1; size < promised.max_tokens; size *= 10) {
    add_size(size);
  }
  add_size(promised.max_tokens);
  for (std::size_t size = promised.max_tokens + 1; size <= largest; size *= 3) {
    add_size(size);
  }
  for (std::uint64_t seed = 0; seed < seeds_for(out, promised); ++seed) {
    S sketch({.precision = promised.precision});
    std::size_t inserted = 0;
    for (trials& size : sizes) {
      const auto count = static_cast<std::size_t>(size.truth);
      sketch.insert_range(hashes(keys, seed, inserted, count - inserted));
      inserted = count;
      size.add(sketch.estimate());
    }
  }
  for (const trials& size : sizes) {
    size.judge(out, name_of(keys), promised);
  }
}

/// Of `count` random hashes, those at one address are a Poisson process on [0, 2^64). This draws its smallest point,
/// then the smallest with fewer leading zeros, and so on: all the others would leave the registers as they are.
template <cardinality_sketch S>
S simulated(const promise& promised, double count, test::generator& random) {
  S sketch({.precision = promised.precision});
  const std::uint64_t addresses = std::uint64_t{1} << promised.address_bits;
  const double mean_gap = 0x1p64 * static_cast<double>(addresses) / count;
  for (std::uint64_t address = 0; address < addresses; ++address) {
    double position = 0;
    for (unsigned level = 0; level < promised.levels_kept; ++level) {
      position -= mean_gap * std::log(random.uniform());
      if (position >= 0x1p64) {
        break;
      }
      const std::uint64_t hash = (static_cast<std::uint64_t>(position) & ~(addresses - 1)) | address;
      sketch.insert(hashed{hash});
      position = std::ldexp(1.0, 64 - static_cast<int>(detail::zeros_above(hash, promised.address_bits)));
    }
  }
  return sketch;
}

template <cardinality_sketch S>
void audit_simulated_keys(report& out, const promise& promised) {
  for (const double count : {1e7, 1e9, 1e12, 1e15, 1e18}) {
    if (out.quick() && count != 1e15) {
      continue;
    }
    trials size{.truth = count};
    for (std::uint64_t seed = 0; seed < seeds_for(out, promised); ++seed) {
      test::generator random(seed + static_cast<std::uint64_t>(count));
      size.add(simulated<S>(promised, count, random).estimate());
    }
    size.judge(out, "simulated", promised);
  }
}

template <cardinality_sketch S>
void audit_sketch(report& out, promise (*promise_at)(unsigned)) {
  for (const unsigned precision : {4U, 8U, static_cast<unsigned>(S().parameters().precision)}) {
    const promise promised = promise_at(precision);
    for (const key_family keys : key_families) {
      const std::size_t reach = keys == key_family::random && !out.quick() ? 250 : 10;
      audit_real_keys<S>(out, promised, keys, reach * (promised.max_tokens + 1));
    }
    audit_simulated_keys<S>(out, promised);
  }
}

void audit_hyperloglog(report& out) { audit_sketch<hyperloglog<std::uint64_t>>(out, of_hyperloglog); }

void audit_exaloglog(report& out) {
  audit_sketch<exaloglog<std::uint64_t>>(out, of_exaloglog);
  // The errors above are no worse than HyperLogLog's at the defaults, so the sizes compare as they are.
  const auto size_of = [](auto sketch) {
    sketch.insert_range(hashes(key_family::random, 0, 0, 10'000));
    return static_cast<double>(serialized_size(sketch));
  };
  out.at_least({"space_saved", "random", 10'000},
               1 - size_of(exaloglog<std::uint64_t>()) / size_of(hyperloglog<std::uint64_t>()), 0.4, 0);
}

const registration hyperloglog_audit("hyperloglog", audit_hyperloglog);
const registration exaloglog_audit("exaloglog", audit_exaloglog);

}}  // namespace inkling::audit::loglog
