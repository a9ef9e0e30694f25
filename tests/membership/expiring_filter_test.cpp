#include <cmath>
#include <cstdint>
#include <inkling/membership/expiring_filter.hpp>
#include <map>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/laws.hpp"

namespace inkling::test { namespace {

using expiring_words = expiring_filter<std::uint64_t>;

/// So low that these tests meet no false positive.
constexpr double no_rate = 1e-12;

TEST_CASE("expiring_filter obeys the laws") {
  check_laws<expiring_words>("expiring_filter", {.capacity = 1000}, {.items = 1000, .in_version_1 = false});
}

TEST_CASE("expiring_filter holds just the keys of its window, through advances, merges and saving") {
  for (const std::uint64_t periods : {1U, 2U, 7U, 16U, 17U}) {
    INFO(periods << " periods");
    const expiring_words::options goal{.capacity = 300, .false_positive_rate = no_rate, .periods = periods};
    generator random(periods);
    expiring_words filter(goal);
    std::map<std::uint64_t, std::uint64_t> age_of;
    for (int round = 0; round < 200; ++round) {
      for (std::uint64_t left = random.below(80); left != 0; --left) {
        const std::uint64_t key = random.below(300);
        REQUIRE(filter.insert(key) == !age_of.contains(key));
        age_of[key] = 0;
      }

      expiring_words late(goal);
      const std::uint64_t late_key = random.below(300);
      const std::uint64_t late_age = random.below(periods);
      late.advance(random.below(periods));  // its ring stands elsewhere
      late.insert(late_key);
      late.advance(late_age);
      merge_saved(filter, serialize(late));
      std::uint64_t& age = age_of.try_emplace(late_key, late_age).first->second;
      age = std::min(age, late_age);

      const std::uint64_t steps = round % 10 == 0 ? random.below(periods + 2) : 1;
      filter.advance(steps);
      for (auto& entry : age_of) {
        entry.second += steps;
      }
      std::erase_if(age_of, [periods](const auto& entry) { return entry.second >= periods; });

      filter = deserialize<expiring_words>(serialize(filter));
      REQUIRE(filter.size() == age_of.size());
      for (std::uint64_t key = 0; key < 300; ++key) {
        REQUIRE(filter.may_contain(key) == age_of.contains(key));
      }
    }
  }
}

TEST_CASE("expiring_filter runs for 10,000 periods at capacity") {
  constexpr std::uint64_t periods = 12;
  constexpr std::uint64_t per_period = 100;
  constexpr std::uint64_t capacity = periods * per_period;
  expiring_words filter({.capacity = capacity, .periods = periods});
  std::uint64_t missing = 0;
  std::uint64_t expired_hits = 0;
  for (std::uint64_t period = 1; period <= 10'000; ++period) {
    const std::uint64_t first = (period + periods) * per_period;
    for (std::uint64_t key = first; key < first + per_period; ++key) {
      filter.insert(key);
    }
    for (std::uint64_t key = first; key < first + per_period; ++key) {
      missing += period >= periods && !filter.may_contain(key + per_period - capacity) ? 1U : 0U;
      expired_hits += filter.may_contain(key - capacity) ? 1U : 0U;
    }
    if (period % 1000 == 0) {
      // Five standard errors of 100,000 lookups, around the rate that it reports when full.
      const double expected = filter.false_positive_rate() * 1000 * per_period;
      CHECK(filter.false_positive_rate() <= 0.01);
      CHECK(std::abs(static_cast<double>(expired_hits) - expected) <= 5 * std::sqrt(expected));
      expired_hits = 0;
    }
    filter.advance();
  }
  CHECK(missing == 0);
}

TEST_CASE("expiring_filter takes at most 17 bits a key with 12 periods, and 19 with 60") {
  for (const std::uint64_t capacity : {10'000U, 1'000'000U}) {
    CHECK(8 * expiring_words::bytes_for({.capacity = capacity, .periods = 12}) <= 17 * capacity);
    CHECK(8 * expiring_words::bytes_for({.capacity = capacity, .periods = 60}) <= 19 * capacity);
  }
  CHECK(expiring_words({.capacity = 500}).memory_bytes() == expiring_words::bytes_for({.capacity = 500}));
}

TEST_CASE("a full expiring_filter refuses a key or a merge, and loses nothing") {
  const expiring_words::options goal{.capacity = 100, .false_positive_rate = no_rate};
  expiring_words filter(goal);
  std::uint64_t taken = 0;
  while (!fails_with(errc::capacity, [&] { filter.insert(taken); }, "whole window")) {
    ++taken;
  }
  CHECK(taken >= 100);
  CHECK(filter.size() == taken);
  CHECK_FALSE(filter.insert(0));

  const expiring_words before = filter;
  expiring_words more(goal);
  more.insert_range({taken, taken + 1});
  CHECK(fails_with(errc::capacity, [&] { filter.merge(more); }));
  CHECK(filter == before);
}

TEST_CASE("expiring_filter refuses bad options, other options and a clock that steps back") {
  CHECK(fails_with(errc::parameter, [] { return expiring_words({.capacity = 0}); }, "capacity"));
  CHECK(fails_with(errc::parameter, [] { return expiring_words({.capacity = 1, .periods = 0}); }, "periods"));
  expiring_filter<std::string> seen({.capacity = 10});
  seen.insert("page");
  CHECK(fails_with(errc::incompatible,
                   [&] { seen.merge(expiring_filter<std::string>({.capacity = 10, .periods = 11})); }));
  CHECK(fails_with(errc::parameter, [&] { seen.advance(-1); }));
  CHECK(fails_with(errc::parameter, [&] { seen.advance(UINT32_MAX); }));
  CHECK(seen.may_contain("page"));
}

}}  // namespace inkling::test
