#pragma once

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <inkling/core/concepts.hpp>
#include <string>
#include <vector>

#include "support/laws.hpp"

// What the filters that grow have in common: their rates add in a merge.

namespace inkling::test {

/// No test inserts a key this large.
inline constexpr std::uint64_t absent_from = std::uint64_t{1} << 40;

template <membership_filter Filter>
std::size_t hits_among(const Filter& filter, std::uint64_t first, std::size_t count) {
  std::vector<std::uint8_t> answers(count);
  return filter.may_contain_each(item_run(first, count), answers);
}

template <membership_filter Filter>
Filter growing_filter(double rate, std::uint64_t first, std::size_t count, std::uint64_t initial_capacity = 1024) {
  Filter filter({initial_capacity, rate});
  filter.insert_range(item_run(first, count));
  return filter;
}

template <membership_filter Filter>
void check_merge_limit() {
  Filter total;
  Filter part;
  std::uint64_t parts = 0;
  const auto merge_many = [&] {
    for (; parts < 1000; ++parts) {
      part = growing_filter<Filter>(0.01, 500 * parts, 500);
      total.merge(part);
    }
  };
  CHECK(fails_with(errc::capacity, merge_many, "0.01 / n"));
  CHECK(total.false_positive_rate() <= 0.02);
  CHECK(total.false_positive_rate() > 0.018);  // no part adds more than 0.002
  CHECK(hits_among(total, 0, detail::to_size(500 * parts)) == 500 * parts);

  const Filter before = total;
  auto loaded = deserialize<Filter>(serialize(total));
  CHECK(fails_with(errc::capacity, [&] { total.merge(part); }));
  CHECK(fails_with(errc::capacity, [&] { loaded.merge(part); }));
  CHECK(total == before);

  total.insert_range(item_run(1'000'000, 20'000));  // past the limit, which a merge that adds nothing does not mind
  CHECK_NOTHROW(total.merge(Filter()));
}

template <membership_filter Filter>
void check_merges_across_rates() {
  Filter total;
  for (std::uint64_t part = 0; part < 1000; ++part) {
    total.merge(growing_filter<Filter>(0.01 / 1000, 500 * part, 500));
  }
  total = deserialize<Filter>(serialize(total));
  CHECK(total.parameters() == Filter().parameters());
  CHECK(total.false_positive_rate() <= 0.01);
  CHECK(hits_among(total, 499'000, 1000) == 1000);
  CHECK(hits_among(total, 0, 1000) == 1000);
  CHECK(hits_among(total, absent_from, 10'000) <= 100);  // under 0.1% is expected
  total.clear();
  CHECK(total == Filter());

  // A few keys at a high rate do not spoil a low one, nor do the inserts after them. Many keys would.
  Filter strict({.false_positive_rate = 1e-4});
  strict.merge(growing_filter<Filter>(0.1, 0, 5));
  strict = deserialize<Filter>(serialize(strict));
  strict.insert_range(item_run(5, 5000));
  CHECK(strict.false_positive_rate() <= 1e-4);
  CHECK(hits_among(strict, 0, 5005) == 5005);
  CHECK(fails_with(errc::capacity, [&] { strict.merge(growing_filter<Filter>(0.1, 10'000, 1000)); }));
}

/// The first frame of the file is empty, and has the options of the rest.
template <membership_filter Filter>
void check_version_1_merges_without_limit(const std::string& name) {
  std::ifstream file(INKLING_TEST_DIR "/golden/" + name + ".inkl", std::ios::binary);
  const auto old = deserialize<Filter>(file);
  Filter total(old.parameters());
  total.merge(old);
  total = deserialize<Filter>(serialize(total));
  for (std::uint64_t part = 0; part < 100; ++part) {
    total.merge(growing_filter<Filter>(0.01, 400 * part, 400, old.parameters().initial_capacity));
  }
  CHECK(total.false_positive_rate() > 0.02);
}

}  // namespace inkling::test
