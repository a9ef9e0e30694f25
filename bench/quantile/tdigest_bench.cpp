#include <cmath>
#include <cstdint>
#include <inkling/adaptors/insert_grouped.hpp>
#include <inkling/quantile/tdigest.hpp>
#include <span>
#include <string>
#include <vector>

#include "support/generator.hpp"
#include "support/race.hpp"

// A t-digest's whole life: one for each group, saved, merged and asked.

namespace inkling::bench { namespace {

std::vector<double> digest_latencies(std::size_t count) {
  test::generator random(1);
  std::vector<double> values(count);
  for (double& value : values) {
    value = std::exp(static_cast<double>(random() >> 11) * 0x1p-53 * 14);
  }
  return values;
}

/// Makes the digests, fills them, asks each once and destroys them.
outcome race_grouped_digests(std::size_t group_count, bool as_batch) {
  const std::vector<double> values = digest_latencies(4'000'000);
  test::generator random(2);
  std::vector<std::size_t> groups(values.size());
  for (std::size_t& group : groups) {
    group = detail::to_size(random.below(group_count));
  }
  return race(static_cast<double>(values.size()), {[&] {
                std::vector<tdigest<>> digests(group_count);
                if (as_batch) {
                  insert_grouped(digests, groups, values);
                } else {
                  for (std::size_t row = 0; row < values.size(); ++row) {
                    digests[groups[row]].insert(values[row]);
                  }
                }
                for (const tdigest<>& digest : digests) {
                  keep(digest.try_quantile(0.99));
                }
              }});
}

std::vector<tdigest<>> filled_digests(std::size_t size) {
  std::vector<tdigest<>> digests(200);
  const std::vector<double> values = digest_latencies(digests.size() * size);
  for (std::size_t index = 0; index < digests.size(); ++index) {
    digests[index].insert_range(std::span(values).subspan(index * size, size));
  }
  return digests;
}

outcome race_saved_digests(std::size_t size, bool is_shrunk) {
  std::vector<std::vector<std::byte>> frames;
  for (tdigest<>& digest : filled_digests(size)) {
    if (is_shrunk) {
      digest.shrink_to_fit();
    }
    frames.push_back(serialize(digest));
  }
  return race(static_cast<double>(frames.size()), {[&] {
                tdigest<> total;
                for (const std::vector<std::byte>& frame : frames) {
                  merge_saved(total, frame);
                }
                keep(total.count());
              }});
}

/// An insert and 100 quantiles.
outcome race_sorted_digests(std::size_t size) {
  std::vector<tdigest<>> digests = filled_digests(size);
  double value = 1;
  return race(static_cast<double>(digests.size()), {[&] {
                for (tdigest<>& digest : digests) {
                  digest.insert(++value);
                  const auto sorted = digest.sorted();
                  for (int percent = 0; percent < 100; ++percent) {
                    keep(sorted.quantile((percent + 0.5) / 100));
                  }
                }
              }});
}

void add_tdigest_races() {
  for (const int exponent : {3, 5, 6}) {
    const auto groups = static_cast<std::size_t>(std::pow(10.0, exponent));
    const std::string size = "/1e" + std::to_string(exponent);
    add_race("tdigest/grouped/loop" + size, "", [groups] { return race_grouped_digests(groups, false); });
    add_race("tdigest/grouped/batch" + size, "", [groups] { return race_grouped_digests(groups, true); });
  }
  for (const std::size_t count : {100U, 2000U, 100'000U}) {
    const std::string size = "/" + std::to_string(count);
    add_race("tdigest/merge_saved/plain" + size, "", [count] { return race_saved_digests(count, false); });
    add_race("tdigest/merge_saved/shrunk" + size, "", [count] { return race_saved_digests(count, true); });
    add_race("tdigest/100 quantiles/sorted" + size, "", [count] { return race_sorted_digests(count); });
  }
}

const registration tdigest_races(add_tdigest_races);

}}  // namespace inkling::bench
