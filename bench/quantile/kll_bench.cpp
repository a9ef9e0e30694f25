#include <cmath>
#include <cstdint>
#include <inkling/adaptors/insert_grouped.hpp>
#include <inkling/quantile/kll.hpp>
#include <span>
#include <string>
#include <vector>

#include "support/generator.hpp"
#include "support/race.hpp"

// A KLL sketch's whole life: one for each group, saved, merged and asked.

namespace inkling::bench { namespace {

std::vector<double> kll_latencies(std::size_t count) {
  test::generator random(1);
  std::vector<double> values(count);
  for (double& value : values) {
    value = std::exp(static_cast<double>(random() >> 11) * 0x1p-53 * 14);
  }
  return values;
}

/// Makes the sketches, fills them, asks each once and destroys them.
outcome race_grouped_klls(std::size_t group_count, bool as_batch) {
  const std::vector<double> values = kll_latencies(4'000'000);
  test::generator random(2);
  std::vector<std::size_t> groups(values.size());
  for (std::size_t& group : groups) {
    group = detail::to_size(random.below(group_count));
  }
  return race(static_cast<double>(values.size()), {[&] {
                std::vector<kll<>> sketches(group_count);
                if (as_batch) {
                  insert_grouped(sketches, groups, values);
                } else {
                  for (std::size_t row = 0; row < values.size(); ++row) {
                    sketches[groups[row]].insert(values[row]);
                  }
                }
                for (const kll<>& sketch : sketches) {
                  keep(sketch.try_quantile(0.99));
                }
              }});
}

std::vector<kll<>> filled_klls(std::size_t size) {
  std::vector<kll<>> sketches(200);
  const std::vector<double> values = kll_latencies(sketches.size() * size);
  for (std::size_t index = 0; index < sketches.size(); ++index) {
    sketches[index].insert_range(std::span(values).subspan(index * size, size));
  }
  return sketches;
}

outcome race_saved_klls(std::size_t size) {
  std::vector<std::vector<std::byte>> frames;
  for (const kll<>& sketch : filled_klls(size)) {
    frames.push_back(serialize(sketch));
  }
  return race(static_cast<double>(frames.size()), {[&] {
                kll<> total;
                for (const std::vector<std::byte>& frame : frames) {
                  merge_saved(total, frame);
                }
                keep(total.count());
              }});
}

/// An insert into each sketch, and then either 3 quantiles, or 100 ranks through `sorted()`.
outcome race_asked_klls(std::size_t size, bool is_sorted) {
  std::vector<kll<>> sketches = filled_klls(size);
  const std::vector<double> points = kll_latencies(100);
  double value = 1;
  return race(static_cast<double>(sketches.size()), {[&] {
                for (kll<>& sketch : sketches) {
                  sketch.insert(++value);
                  if (is_sorted) {
                    const auto sorted = sketch.sorted();
                    for (const double point : points) {
                      keep(sorted.rank(point));
                    }
                  } else {
                    for (const double q : {0.5, 0.9, 0.99}) {
                      keep(sketch.quantile(q));
                    }
                  }
                }
              }});
}

void add_kll_races() {
  for (const int exponent : {3, 5, 6}) {
    const auto groups = static_cast<std::size_t>(std::pow(10.0, exponent));
    const std::string size = "/1e" + std::to_string(exponent);
    add_race("kll/grouped/loop" + size, "", [groups] { return race_grouped_klls(groups, false); });
    add_race("kll/grouped/batch" + size, "", [groups] { return race_grouped_klls(groups, true); });
  }
  for (const std::size_t count : {100U, 2000U, 100'000U}) {
    const std::string size = "/" + std::to_string(count);
    add_race("kll/merge_saved/single" + size, "", [count] { return race_saved_klls(count); });
    add_race("kll/3 quantiles/single" + size, "", [count] { return race_asked_klls(count, false); });
    add_race("kll/100 ranks/sorted" + size, "", [count] { return race_asked_klls(count, true); });
  }
}

const registration kll_races(add_kll_races);

}}  // namespace inkling::bench
