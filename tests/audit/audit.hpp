#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <inkling/core/hasher.hpp>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "support/generator.hpp"

// The accuracy audit sets measured against promised. Each structure registers one function:
//
//     void audit_bloom_filter(audit::report& out) { ... out.at_most({"false_positive_rate", keys, size}, ...); }
//     const audit::registration bloom_filter_audit("bloom_filter", audit_bloom_filter);

namespace inkling::audit {

/// A check fails at this many standard errors. One-sided, correct code does so for 3 seeds in 10 million.
inline constexpr double alarm_scores = 5;

/// What the keys look like, and so what the hasher must cope with.
enum class key_family : std::uint8_t {
  random,
  sequential,
  multiples_of_2_32,
  one_bit_apart,
  long_prefix,
  identity_hasher
};

inline constexpr std::array key_families = {
    key_family::random,        key_family::sequential,  key_family::multiples_of_2_32,
    key_family::one_bit_apart, key_family::long_prefix, key_family::identity_hasher};

std::string_view name_of(key_family keys);

/// Keys number `first` to `first + count` (below 2^32) of a family, through the hasher that a user's structure would
/// apply. Every structure takes these in place of keys, so one instantiation serves all families.
std::vector<hashed> hashes(key_family keys, std::uint64_t seed, std::uint64_t first, std::size_t count);

/// The mean and spread of a measurement over seeds.
class sample {
 public:
  void add(double value) noexcept {
    ++count_;
    sum_ += value;
    squares_ += value * value;
  }
  [[nodiscard]] double count() const noexcept { return count_; }
  [[nodiscard]] double mean() const noexcept { return sum_ / count_; }
  [[nodiscard]] double root_mean_square() const noexcept { return std::sqrt(squares_ / count_); }
  [[nodiscard]] double standard_error_of_mean() const noexcept {
    return std::sqrt(std::fmax(squares_ / count_ - mean() * mean(), 0) / (count_ - 1));
  }

 private:
  double count_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

/// How far above `chance` the share of `trials` independent events may lie, at the odds of `alarm_scores`.
/// It is Bernstein's bound, so it also holds where few events are expected.
double binomial_tolerance(double chance, double trials);

/// One point of a plot: `metric` against `size`, for these keys and options.
struct point {
  /// "false_positive_rate", "false_negatives", "bias", "standard_error", "coverage", "rank_error", "bits_per_key", ...
  std::string_view metric;
  std::string_view keys;  ///< `name_of` a key family, or the kind of stream.
  double size = 0;
  std::string variant{};  ///< The options or operation, where one audit has several.
};

class report {
 public:
  report(std::string_view structure, bool quick) : structure_(structure), quick_(quick) {}

  /// The slice that the tests run: fewer seeds, and small sizes.
  [[nodiscard]] bool quick() const noexcept { return quick_; }
  [[nodiscard]] std::uint64_t seeds() const noexcept { return quick_ ? 40 : 1000; }
  /// For cheap, small cases: enough that 90% coverage of 95% bounds fails, as does a standard error 15% too high.
  /// With --smoke, for sanitizers and emulators, it is far fewer: they run the same code, and would measure the same.
  [[nodiscard]] static std::uint64_t many_seeds() noexcept;

  /// `tolerance` is the sampling error that theory allows.
  void at_most(const point& where, double measured, double promised, double tolerance);
  void at_least(const point& where, double measured, double promised, double tolerance);
  void close_to(const point& where, double measured, double promised, double tolerance);

  [[nodiscard]] std::size_t checks() const noexcept { return checks_; }
  [[nodiscard]] std::size_t broken() const noexcept { return broken_; }

 private:
  void record(const point& where, std::string_view relation, double measured, double promised, double tolerance,
              bool holds);

  std::string_view structure_;
  bool quick_;
  std::size_t checks_ = 0;
  std::size_t broken_ = 0;
};

struct registration {
  registration(const char* structure, void (*run)(report&),
               std::source_location where = std::source_location::current()) noexcept;
};

}  // namespace inkling::audit
