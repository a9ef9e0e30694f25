// HyperLogLog and ExaLogLog at their defaults. ExaLogLog races HyperLogLog; merges and estimates are timed a sketch.

#include <cstddef>
#include <cstdint>
#include <inkling/cardinality/exaloglog.hpp>
#include <inkling/cardinality/hyperloglog.hpp>
#include <span>
#include <string>
#include <vector>

#include "support/generator.hpp"
#include "support/inserting.hpp"
#include "support/race.hpp"

namespace inkling::bench::loglog { namespace {

constexpr std::size_t key_count = 10'000'000;
constexpr std::size_t hours = 720;

/// Each hour has `visitors`, of whom `newcomers` were not in the hour before.
template <cardinality_sketch S>
std::vector<S> month_of(std::size_t visitors, std::size_t newcomers) {
  const std::vector<std::uint64_t> keys = test::generator(2).words(visitors + hours * newcomers);
  std::vector<S> month(hours);
  for (std::size_t hour = 0; hour < hours; ++hour) {
    month[hour].insert_range(std::span(keys).subspan(hour * newcomers, visitors));
  }
  return month;
}

template <cardinality_sketch S>
void add_reading_races(const std::string& name) {
  const auto merging = [](std::size_t visitors, std::size_t newcomers) {
    return [=] {
      const std::vector<S> month = month_of<S>(visitors, newcomers);
      return race(hours, {[&] { keep(merge_all(month)); }});
    };
  };
  add_race(name + "/merge/dense/720", "", merging(50'000, 10'000));
  add_race(name + "/merge/sparse/720", "", merging(1000, 1));
  add_race(name + "/estimate/dense/720", "", [] {
    const std::vector<S> month = month_of<S>(50'000, 10'000);
    return race(hours, {[&] {
                  for (const S& hour : month) {
                    keep(hour.estimate());
                  }
                }});
  });
}

void add_races() {
  for (const bool as_range : {false, true}) {
    const std::string call = as_range ? "range/1e7" : "single/1e7";
    add_race("hyperloglog/insert/" + call, "", [as_range] {
      const std::vector<std::uint64_t> keys = test::generator(1).words(key_count);
      return race(key_count, inserting<hyperloglog<std::uint64_t>>(keys, as_range));
    });
    add_race("hyperloglog/insert_strings/" + call, "", [as_range] {
      std::vector<std::string> keys(key_count);
      for (std::size_t index = 0; index < key_count; ++index) {
        keys[index] = "user-" + std::to_string(index);
      }
      return race(key_count, inserting<hyperloglog<std::string>>(keys, as_range));
    });
    add_race("exaloglog/insert/" + call, "hyperloglog", [as_range] {
      const std::vector<std::uint64_t> keys = test::generator(1).words(key_count);
      return race(key_count, inserting<exaloglog<std::uint64_t>>(keys, as_range),
                  inserting<hyperloglog<std::uint64_t>>(keys, as_range));
    });
  }
  add_reading_races<hyperloglog<std::uint64_t>>("hyperloglog");
  add_reading_races<exaloglog<std::uint64_t>>("exaloglog");
}

const registration races(add_races);

}}  // namespace inkling::bench::loglog
