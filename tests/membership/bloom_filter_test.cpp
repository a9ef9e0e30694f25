#include <cmath>
#include <inkling/membership/bloom_filter.hpp>
#include <set>

#include "membership/bloom_cases.hpp"
#include "membership/range_cases.hpp"
#include "support/laws.hpp"

namespace inkling::test { namespace {

using classic_bloom = bloom_filter<std::uint64_t>;

TEST_CASE("bloom_filter obeys the shared laws") {
  check_laws<classic_bloom>("bloom_filter", {.capacity = 2000}, {.items = 2000, .order_free = true});
  check_bloom_options<classic_bloom>();
  check_bloom_merge_rules<classic_bloom>();
}

TEST_CASE("bloom_filter's range calls agree with its single ones") {
  for (const double rate : {0.5, 0.1, 0.01, 0.004, 0.002, 1e-9}) {
    CAPTURE(rate);
    check_range_calls<classic_bloom>({.capacity = 3000, .false_positive_rate = rate});
  }
  check_range_calls<classic_bloom>({.capacity = 500'000}, 500'000);
  check_range_calls<classic_bloom>({.capacity = 200'000, .false_positive_rate = 1e-6}, 300'000);
  check_range_calls<classic_bloom>({.capacity = 10'000'000, .false_positive_rate = 0.5});
}

TEST_CASE("a key's Bloom cells are those that the format defines") {
  generator random(4);
  int wrong = 0;
  for (std::uint64_t probes = 1; probes <= detail::bloom_shape::max_probes; ++probes) {
    const std::uint64_t words = 1 + random.below(detail::bloom_shape::max_words >> probes % 32);
    std::uint64_t rest = random();
    std::uint64_t left = probes;
    detail::bloom_shape(words, probes).for_each_cell(rest, [&](std::uint64_t cell) {
      wrong += cell == detail::multiply_high(rest, 64 * words - 1) ? 0 : 1;
      rest = rest * (64 * words - 1) ^ (left > 7 ? left : 0);
      --left;
    });
    wrong += left == 0 ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("at a low rate, hashes that are a step apart share few cells") {
  const detail::bloom_shape shape = detail::bloom_shape::checked(1'000'000'000, 1e-9);
  generator random(5);
  int shared = 0;
  for (int pair = 0; pair < 100; ++pair) {
    const std::uint64_t hash = random();
    std::set<std::uint64_t> cells;
    shape.for_each_cell(hash, [&](std::uint64_t cell) { cells.insert(cell); });
    shape.for_each_cell(hash * shape.cells, [&](std::uint64_t cell) { shared += cells.contains(cell) ? 1 : 0; });
  }
  CHECK(shared <= 100);  // the one that follows the step; with plain digits throughout, it would be 29 of each 30
}

TEST_CASE("bloom_filter takes the space it states") {
  CHECK(bits_per_key_for<classic_bloom>(1'000'000, 0.01) < 9.6);
  CHECK(bits_per_key_for<classic_bloom>(1'000'000, 0.01) > 9.59);
  CHECK(classic_bloom::bytes_for({.capacity = 5000}) == classic_bloom({.capacity = 5000}).memory_bytes());
  // Shared hashes alone give 5.4e-10 here, so the table is larger than the textbook's 43.1 bits a key.
  CHECK(detail::bloom_shape::checked(10'000'000'000, 1e-9) == detail::bloom_shape{6'995'965'383, 30});
  CHECK(fails_with(errc::parameter, [] { return classic_bloom::bytes_for({10'000'000'000, 1e-10}); }, "5.42e-10"));
}

TEST_CASE("bloom_filter says whether a key was new, and stays finite when overfilled") {
  classic_bloom filter({.capacity = 100});
  CHECK(filter.estimated_size() == 0);
  int wrong = 0;
  for (std::uint64_t key = 0; key < 10'000; ++key) {
    const bool reported = filter.may_contain(key);
    wrong += filter.insert(key) == reported || filter.insert(key) ? 1 : 0;
  }
  CHECK(wrong == 0);
  CHECK(filter.false_positive_rate() == 1);
  CHECK(std::isfinite(filter.estimated_size()));
}

TEST_CASE("a Bloom table of more than 2^32 bits is used evenly by every probe") {
  const detail::bloom_shape shape = detail::bloom_shape::checked(10'000'000'000, 0.01);
  REQUIRE(shape.probes_per_key == 7);
  int counts[7][16] = {};
  generator random(1);
  for (int key = 0; key < 16'000; ++key) {
    std::size_t probe = 0;
    shape.for_each_cell(random(), [&](std::uint64_t cell) { ++counts[probe++][cell * 16 / shape.cells]; });
  }
  int uneven = 0;
  for (const auto& sixteenths : counts) {
    for (const int count : sixteenths) {
      uneven += std::abs(count - 1000) > 184 ? 1 : 0;  // 6 standard errors, 112 times: 4 seeds in 10 million fail
    }
  }
  CHECK(uneven == 0);
}

TEST_CASE("a bloom_filter of more than 2^32 bits keeps its rate", "[.large]") {
  constexpr std::uint64_t capacity = 500'000'000;
  classic_bloom filter({.capacity = capacity});
  REQUIRE(filter.memory_bytes() > std::uint64_t{1} << 29);
  std::vector<std::uint64_t> keys(1'000'000);
  generator random(2);
  for (std::uint64_t done = 0; done <= capacity; done += keys.size()) {
    keys = random.words(keys.size());
    if (done < capacity) {
      filter.insert_range(keys);
    }
  }
  std::vector<std::uint8_t> answers(keys.size());
  CHECK(filter.may_contain_each(keys, answers) < 10'500);  // 5 standard errors: 3 seeds in 10 million fail
  CHECK(filter.may_contain_each(generator(2).words(keys.size()), answers) == keys.size());
}

TEST_CASE("sizing_real agrees with floating point") {
  using detail::sizing_real;
  const auto is_near = [](sizing_real value, double expected) {
    return value > sizing_real::of(expected * (1 - 1e-13)) && value < sizing_real::of(expected * (1 + 1e-13));
  };
  generator random(3);
  int wrong = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const double left = std::ldexp(random.uniform(), -static_cast<int>(random.below(80)));
    const double right = std::ldexp(random.uniform(), static_cast<int>(random.below(160)) - 80);
    const std::uint64_t trials = random() >> random.below(40) | 1;
    const sizing_real chance = sizing_real::of(left);
    const bool agrees =
        is_near(chance + sizing_real::of(right), left + right) &&
        is_near(chance * sizing_real::of(right), left * right) &&
        is_near(chance / sizing_real::of(right), left / right) && is_near(chance.complement(), 1 - left) &&
        is_near(at_least_once(chance, trials), -std::expm1(static_cast<double>(trials) * std::log1p(-left)));
    wrong += agrees ? 0 : 1;
  }
  CHECK(wrong == 0);
}

}}  // namespace inkling::test
