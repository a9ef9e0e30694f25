#include <cmath>
#include <cstdint>
#include <fstream>
#include <inkling/adaptors/windowed.hpp>
#include <inkling/membership/aleph_filter.hpp>
#include <inkling/membership/blocked_bloom_filter.hpp>
#include <inkling/membership/bloom_filter.hpp>
#include <inkling/membership/counting_bloom_filter.hpp>
#include <inkling/membership/cuckoo_filter.hpp>
#include <inkling/membership/scalable_bloom_filter.hpp>
#include <string>
#include <vector>

#include "membership/growing_cases.hpp"
#include "support/laws.hpp"

namespace inkling::test { namespace {

/// Each bucket gets `keys` of its own, counting from `first`.
template <mergeable S>
windowed<S> filled_window(const S& blank, std::uint64_t buckets, std::size_t keys, std::uint64_t first = 0) {
  windowed<S> window(blank, {.buckets = buckets});
  for (std::uint64_t period = 0; period < buckets; ++period) {
    window.advance();
    window.insert_range(item_run(first + period * keys, keys));
  }
  return window;
}

template <membership_filter Filter>
void check_window_keeps_rate(std::uint64_t buckets, std::size_t keys) {
  CAPTURE(buckets, keys);
  const windowed<Filter> window = filled_window(Filter(), buckets, keys);
  const Filter all = window.merged();
  CHECK(all.parameters() == Filter().parameters());
  CHECK(all.false_positive_rate() <= 0.01);
  CHECK(hits_among(all, 0, detail::to_size(buckets) * keys) == buckets * keys);
  // Both filters have under 0.6% here, which is 7 standard errors below this.
  CHECK(hits_among(all, absent_from, 20'000) <= 200);
}

template <membership_filter Filter>
void check_growing_window() {
  SECTION("with few buckets or many") {
    check_window_keeps_rate<Filter>(24, 10'000);
    check_window_keeps_rate<Filter>(720, 100);
  }

  SECTION("a bucket takes a filter of the window's rate, but the window does not take one in every bucket") {
    windowed<Filter> window = filled_window(Filter(), 24, 100);
    const Filter late = growing_filter<Filter>(0.01, 1'000'000, 7000);
    window.bucket(3).merge(late);
    window.bucket(3).insert_range(item_run(2'000'000, 9000));
    CHECK(window.merged().false_positive_rate() <= late.false_positive_rate() + 0.01 / 24 * 2);
    CHECK(hits_among(window.merged(), 1'000'000, 7000) == 7000);
    for (std::uint64_t age = 0; age < 24; ++age) {
      window.bucket(age).merge(growing_filter<Filter>(0.01, 7000 * age, 7000));
    }
    CHECK(fails_with(errc::capacity, [&] { return window.merged(); }, "twice"));
  }

  SECTION("the first bucket keeps its keys, and later ones are sized for the window") {
    windowed window(growing_filter<Filter>(0.01, 0, 10), {.buckets = 100});
    window.insert_range(item_run(10, 5000));
    CHECK(hits_among(window.merged(), 0, 5010) == 5010);
    CHECK(window.merged().false_positive_rate() <= 0.01 / 100);
  }

  SECTION("a saved window goes on as it would have") {
    windowed<Filter> window = filled_window(Filter(), 5, 1500);
    auto loaded = deserialize<windowed<Filter>>(serialize(window));
    for (windowed<Filter>* const twin : {&window, &loaded}) {
      twin->advance();
      twin->insert_range(item_run(50'000, 3000));
    }
    CHECK(loaded == window);
  }

  SECTION("windows merge until their union would pass twice the rate") {
    windowed<Filter> window = filled_window(Filter(), 4, 3000);
    windowed<Filter> before = window;
    std::uint64_t merges = 0;
    const auto merge_many = [&] {
      for (; merges < 100; ++merges) {
        before = window;
        window.merge(filled_window(Filter(), 4, 3000, 12'000 * (merges + 1)));
      }
    };
    CHECK(fails_with(errc::capacity, merge_many, "twice"));
    CHECK(merges >= 1);
    CHECK(window == before);
    CHECK(window.merged().false_positive_rate() <= 0.02);
  }

  SECTION("nested windows share one rate") {
    windowed days(windowed(Filter(), {.buckets = 6}), {.buckets = 10});
    for (std::uint64_t period = 0; period < 60; ++period) {
      days.advance(period % 6 == 0 ? 1 : 0);
      days.bucket(0).advance();
      days.insert_range(item_run(3000 * period, 3000));
    }
    const Filter all = days.merged().merged();
    CHECK(all.false_positive_rate() <= 0.01);
    CHECK(hits_among(all, 0, 180'000) == 180'000);
  }
}

/// `hits` is what the release that wrote the frame reported of 10,000 absent keys.
template <membership_filter Filter>
void check_version_1_window(const std::string& name, const typename Filter::options& goal, std::size_t keys,
                            std::size_t hits) {
  std::ifstream file(INKLING_TEST_DIR "/golden/" + name + ".inkl", std::ios::binary);
  const auto old = deserialize<windowed<Filter>>(file);
  CHECK(hits_among(old.merged(), 1'000'000, 10'000) == hits);
  CHECK(old.merged().false_positive_rate() > 1.5 * goal.false_positive_rate);
  CHECK(deserialize<windowed<Filter>>(serialize(old)).merged() == old.merged());

  windowed fresh(Filter(goal), old.parameters());
  fresh.insert(absent_from);
  fresh.merge(old);
  CHECK(fresh.merged().may_contain(absent_from));
  CHECK(hits_among(fresh.merged(), 0, keys) == keys);
}

template <membership_filter Filter>
void check_fixed_window() {
  CHECK(hits_among(filled_window(Filter({.capacity = 2400}), 24, 100).merged(), 0, 2400) == 2400);
  const windowed<Filter> overfull = filled_window(Filter({.capacity = 1000}), 24, 1000);
  CHECK(fails_with(errc::capacity, [&] { return overfull.merged(); }, "capacity"));
  CHECK(hits_among(overfull.merged(1), 23'000, 1000) == 1000);

  // No luck makes a window that holds its capacity fail.
  for (const double rate : {0.3, 0.01, 1e-6}) {
    for (const std::size_t half : {1U, 3U, 20U}) {
      const Filter blank({2 * half, rate});
      for (std::uint64_t trial = 0; trial < 100; ++trial) {
        REQUIRE_NOTHROW(filled_window(blank, 2, half, 100 * trial).merged());
      }
    }
  }
}

TEST_CASE("a window of scalable Bloom filters keeps their rate") {
  check_growing_window<scalable_bloom_filter<std::uint64_t>>();
}

TEST_CASE("a window of Aleph filters keeps their rate") { check_growing_window<aleph_filter<std::uint64_t>>(); }

TEST_CASE("a window of 720 buckets of 10,000 keys keeps its rate", "[.large]") {
  check_window_keeps_rate<aleph_filter<std::uint64_t>>(720, 10'000);
  const auto all = filled_window(scalable_bloom_filter<std::uint64_t>(), 720, 10'000).merged();
  CHECK(all.false_positive_rate() <= 0.01);
  CHECK(hits_among(all, 0, 1000) == 1000);
  CHECK(hits_among(all, absent_from, 20'000) <= 200);
}

TEST_CASE("version 1 windows of filters answer as they did, and merge with new ones") {
  check_version_1_window<scalable_bloom_filter<std::uint64_t>>("windowed_scalable_bloom", {16, 0.01}, 24 * 48, 626);
  check_version_1_window<aleph_filter<std::uint64_t>>("windowed_aleph", {52, 0.05}, 40 * 104, 869);
  check_version_1_window<bloom_filter<std::uint64_t>>("windowed_overfull_bloom", {100, 0.01}, 400, 4991);
}

TEST_CASE("a window of fixed filters refuses a merge that is far past their capacity") {
  check_fixed_window<bloom_filter<std::uint64_t>>();
  check_fixed_window<blocked_bloom_filter<std::uint64_t>>();
  check_fixed_window<counting_bloom_filter<std::uint64_t>>();
  check_fixed_window<cuckoo_filter<std::uint64_t>>();
}

TEST_CASE("a window of cuckoo filters holds keys that come in every period") {
  using cuckoo = cuckoo_filter<std::uint64_t>;
  for (const std::size_t keys : {1U, 1000U}) {
    CAPTURE(keys);
    windowed window(cuckoo({.capacity = 1000}), {.buckets = 24});
    windowed nested(windowed(cuckoo({.capacity = 1000}), {.buckets = 2}), {.buckets = 24});
    for (int period = 0; period < 24; ++period) {
      window.advance();
      window.insert_range(item_run(0, keys));
      nested.advance();
      nested.insert_range(item_run(0, keys));
    }
    CHECK(hits_among(window.merged(9), 0, keys) == keys);
    CHECK(hits_among(nested.merged().merged(), 0, keys) == keys);

    auto all = deserialize<cuckoo>(serialize(window.merged()));
    CHECK(hits_among(all, 0, keys) == keys);
    CHECK(all.size() <= keys);
    CHECK(fails_with(errc::incompatible, [&] { return all.erase(0U); }, "buckets"));
    all.clear();
    CHECK(all == cuckoo({.capacity = 1000}));
  }
}

TEST_CASE("a window of cuckoo filters keeps the copies that fit") {
  windowed window(cuckoo_filter<int>({.capacity = 100}), {.buckets = 8});
  for (int period = 0; period < 8; ++period) {
    window.advance();
    window.insert(7);
  }
  cuckoo_filter<int> all = window.merged();
  CHECK(all.size() == 8);
  CHECK(all.erase(7));
  CHECK(all.may_contain(7));
}

}}  // namespace inkling::test
