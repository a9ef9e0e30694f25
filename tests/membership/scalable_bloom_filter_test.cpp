#include <cmath>
#include <inkling/membership/scalable_bloom_filter.hpp>

#include "membership/bloom_cases.hpp"
#include "membership/growing_cases.hpp"
#include "membership/range_cases.hpp"
#include "support/laws.hpp"

namespace inkling::test { namespace {

using scalable_bloom = scalable_bloom_filter<std::uint64_t>;

scalable_bloom scalable_bloom_of(std::uint64_t seed, std::size_t keys, std::uint64_t initial_capacity = 100) {
  scalable_bloom filter({.initial_capacity = initial_capacity});
  filter.insert_range(generator(seed).words(keys));
  return filter;
}

bool scalable_bloom_holds(const scalable_bloom& filter, std::uint64_t seed, std::size_t keys) {
  std::vector<std::uint8_t> answers(keys);
  return filter.may_contain_each(generator(seed).words(keys), answers) == keys;
}

TEST_CASE("scalable_bloom_filter obeys the shared laws") {
  check_laws<scalable_bloom>("scalable_bloom_filter", {.initial_capacity = 50}, {.items = 1500, .order_free = false});
  check_bloom_options<scalable_bloom>();
  check_range_calls<scalable_bloom>({.initial_capacity = 1'000'000});
  check_range_calls<scalable_bloom>({.initial_capacity = 1});
  CHECK(scalable_bloom().empty());
}

TEST_CASE("the first stage takes the initial capacity, in under 13.5 bits a key") {
  const scalable_bloom filter = scalable_bloom_of(1, 10'000, 10'000);
  CHECK(filter.stage_count() == 1);
  CHECK(filter.memory_bytes() * 8 <= 135'000);
}

TEST_CASE("a scalable_bloom_filter keeps its rate at 10,000 times a capacity of 1,000", "[.large]") {
  const scalable_bloom filter = scalable_bloom_of(1, 10'000'000, 1000);
  std::vector<std::uint8_t> answers(1'000'000);
  // Its 14 stages have 0.78% between them, which is 25 standard errors below this.
  CHECK(filter.may_contain_each(generator(2).words(answers.size()), answers) < 10'000);
  CHECK(scalable_bloom_holds(filter, 1, 10'000'000));
}

TEST_CASE("repeated keys never make a scalable_bloom_filter grow") {
  scalable_bloom filter({.initial_capacity = 1});
  CHECK(filter.insert(5U));
  const scalable_bloom before = filter;
  filter.insert_range(std::vector<std::uint64_t>(200, 5));
  CHECK_FALSE(filter.insert(5U));
  CHECK(filter == before);
}

TEST_CASE("merging a scalable_bloom_filter again adds nothing") {
  scalable_bloom filter = scalable_bloom_of(1, 1000);
  const scalable_bloom other = scalable_bloom_of(2, 5000);
  filter.merge(other);
  CHECK(scalable_bloom_holds(filter, 1, 1000));
  CHECK(scalable_bloom_holds(filter, 2, 5000));
  CHECK(filter.false_positive_rate() < 0.02);
  const scalable_bloom once = filter;
  for (int replay = 0; replay < 70; ++replay) {
    filter.merge(other);
    filter.merge(once);
    filter.merge(filter);
  }
  CHECK(filter == once);
  CHECK(fails_with(errc::incompatible, [&] { filter.merge(scalable_bloom_of(1, 1, 101)); }, "capacity 101"));
}

TEST_CASE("replicas of a scalable_bloom_filter share their common stages, and small filters share one") {
  scalable_bloom earlier = scalable_bloom_of(1, 1000);
  const scalable_bloom later = scalable_bloom_of(1, 5000);
  earlier.merge(later);
  CHECK(earlier == later);

  scalable_bloom joined = scalable_bloom_of(0, 0);
  for (std::uint64_t shard = 0; shard < 10; ++shard) {
    joined.merge(scalable_bloom_of(shard, 10));
  }
  CHECK(joined.stage_count() == 1);
}

TEST_CASE("a merge of many scalable_bloom_filters estimates the sum of their sizes") {
  scalable_bloom joined = scalable_bloom_of(0, 0);
  for (std::uint64_t shard = 0; shard < 300; ++shard) {
    joined.merge(growing_filter<scalable_bloom>(0.01 / 300, 300 * shard, 300, 100));
  }
  // A stage's estimate is off by under 3% of its keys, so 600 stages by 0.13%: this is over 7 standard errors.
  CHECK(std::fabs(joined.estimated_size() - 90'000) < 900);
}

TEST_CASE("merges of scalable_bloom_filters keep the target's rate, or are refused") {
  check_merge_limit<scalable_bloom>();
  check_merges_across_rates<scalable_bloom>();
  check_version_1_merges_without_limit<scalable_bloom>("scalable_bloom_filter");
}

TEST_CASE("replicas of a scalable_bloom_filter that exchange their union stay small") {
  for (const std::size_t fresh_keys : {5U, 50U}) {
    CAPTURE(fresh_keys);
    constexpr std::size_t keys = 8000;
    scalable_bloom hub;
    std::vector<scalable_bloom> replicas(4);
    for (std::uint64_t next = 0; next < keys;) {
      for (scalable_bloom& replica : replicas) {
        replica.insert_range(item_run(next, fresh_keys));
        next += fresh_keys;
        hub.merge(replica);
      }
      for (scalable_bloom& replica : replicas) {
        replica.merge(hub);
      }
    }
    replicas.push_back(hub);
    for (const scalable_bloom& filter : replicas) {
      CHECK(hits_among(filter, 0, keys) == keys);
      CHECK(filter.memory_bytes() <= 2 * growing_filter<scalable_bloom>(0.01, 0, keys).memory_bytes());
      CHECK(std::fabs(filter.estimated_size() - keys) < 0.03 * keys);  // the standard error is under 0.5%
      CHECK(filter.false_positive_rate() <= 0.01);
    }
  }
}

TEST_CASE("a scalable_bloom_filter that the hash cannot carry further refuses, and keeps its keys") {
  scalable_bloom filter({.initial_capacity = 1, .false_positive_rate = 1e-15});
  std::size_t taken = 0;
  generator random(1);
  const auto fill = [&] {
    for (; taken < 20'000; ++taken) {
      filter.insert(random());
    }
  };
  CHECK(fails_with(errc::capacity, fill, "64-bit hash"));
  CHECK(taken == 511);
  CHECK(scalable_bloom_holds(filter, 1, taken));
}

TEST_CASE("a frame cannot make a scalable_bloom_filter grow out of proportion") {
  std::vector<std::byte> payload;
  detail::byte_writer out(payload);
  out.varint(std::uint64_t{1} << 36);
  out.fixed(0.01);
  // One share, no exemption, and one stage at level 0 that claims to be full, in one word.
  for (const std::uint64_t field : std::initializer_list<std::uint64_t>{1, 0, 1, 0, std::uint64_t{1} << 36, 1, 9}) {
    out.varint(field);
  }
  out.fixed(std::uint64_t{0});
  detail::byte_reader in(payload);
  CHECK_FALSE(detail::scalable_bloom_state::load(in, std::pmr::get_default_resource()).has_value());
  CHECK(fails_with(errc::format, [&] { in.throw_if_failed(); }, "too small"));
}

}}  // namespace inkling::test
