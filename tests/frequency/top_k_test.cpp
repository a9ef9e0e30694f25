#include <algorithm>
#include <cstdint>
#include <functional>
#include <inkling/adaptors/insert_grouped.hpp>
#include <inkling/frequency/top_k.hpp>
#include <limits>
#include <list>
#include <memory_resource>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "frequency/frequency_laws.hpp"
#include "support/laws.hpp"
#include "support/resources.hpp"

namespace inkling::test {

TEST_CASE("top_k obeys the shared laws", "[top_k]") {
  check_laws<top_k<std::uint64_t>>("top_k", {.epsilon = 0.02});
  check_laws<top_k<std::string>>("top_k_strings", {.epsilon = 0.02});
}

TEST_CASE("top_k keeps its bounds through weights and decay", "[top_k]") {
  const top_k<std::uint64_t> fresh({.epsilon = 0.05});
  check_weight_laws(fresh);
  check_bounds_through_decay(fresh);
  check_old_keys_vanish(fresh);
}

TEST_CASE("top_k lists the heaviest first, and ties by key", "[top_k]") {
  top_k<std::string> sketch;
  CHECK(sketch.top(3).empty());
  sketch.insert_range(std::list<const char*>{"pear", "fig", "", "fig", "apple"});
  sketch.insert(std::string_view("plum"), 5);
  std::string listed;
  for (const auto& [key, count] : sketch.top(4)) {
    listed += key + ':' + detail::to_text(count) + ' ';
  }
  CHECK(listed == "plum:5 fig:2 :1 apple:1 ");
  CHECK(sketch.top().size() == 5);
  CHECK(sketch.top(0).empty());
  sketch.decay(0.5);
  CHECK(sketch.top().size() == 5);
  CHECK(sketch.top().back().count.lower == 0);
}

TEST_CASE("top_k follows a slow decay", "[top_k]") {
  check_slow_decay(top_k<std::uint64_t>());
  check_decay_keeps_the_limit(top_k<std::uint64_t>(), UINT64_MAX);

  // Among passing keys, which are evicted in turn.
  top_k<std::uint64_t> sketch;
  for (std::uint64_t step = 0; step < 3600; ++step) {
    sketch.insert(step % 2 == 0 ? 1 : 1000 + step);
    sketch.decay(0.999);
  }
  const auto [key, count] = sketch.top().at(0);
  CHECK(key == 1);
  CHECK(count.lower <= 485);
  CHECK(count.upper >= 486);
  CHECK(count.upper - count.lower <= sketch.total_weight() / 100);
}

TEST_CASE("the median of counts with fractions is the one that sorting gives", "[top_k]") {
  generator random(1);
  for (std::uint64_t trial = 0; trial < 500; ++trial) {
    std::vector<std::uint64_t> counts(31);
    for (std::uint64_t& count : counts) {
      count = 1 + random.below(std::uint64_t{1} << random.below(1 + trial % 63));
    }
    const std::uint64_t found = detail::count_at_rank(counts, 16, std::uint64_t{1} << trial % 33);
    std::ranges::sort(counts, std::greater());
    REQUIRE(found == counts[15]);
  }
}

TEST_CASE("a decayed top_k of version 1 keeps its answers", "[top_k]") {
  check_decayed_version_1<top_k<std::uint64_t>>("top_k_decayed", {820, 809, 820});
}

TEST_CASE("top_k finds no key that its type cannot hold", "[top_k]") {
  check_keys_that_do_not_fit<top_k<std::int32_t>>();
}

TEST_CASE("merges into a top_k take no scratch memory from its resource", "[top_k]") {
  const auto check_arena = []<class Key>(Key (*key_of)(std::uint64_t)) {
    watched_resource upstream;
    watched_resource elsewhere;
    top_k<Key> total({}, {}, &upstream);
    std::size_t allocations_when_full = 0;
    for (std::uint64_t round = 0; round < 40; ++round) {
      top_k<Key> part;
      for (const std::uint64_t key : zipf_stream(round, 250, 100'000)) {
        part.insert(key_of(key));
      }
      const default_resource_scope scope(&elsewhere);
      total.merge(part);
      allocations_when_full = round == 10 ? upstream.allocations() : allocations_when_full;
    }
    CHECK(upstream.allocations() == allocations_when_full);
    CHECK(elsewhere.allocations() == 0);
    CHECK(total.top(1).at(0).key == key_of(0));
  };
  check_arena(+[](std::uint64_t key) { return key; });
  check_arena(+[](std::uint64_t key) { return std::to_string(key); });
}

TEST_CASE("top_k remembers the total when it has evicted every key", "[top_k]") {
  top_k<std::uint64_t> sketch;
  sketch.insert_range(item_run(0, 301));
  const auto loaded = deserialize<top_k<std::uint64_t>>(serialize(sketch));
  CHECK(loaded.top().empty());
  CHECK(!loaded.empty());
  CHECK(loaded.total_weight() == 301);
  CHECK(loaded.estimate(5).value == 1);
}

TEST_CASE("top_k stays within 6 KiB and its keys, and merges to the coarser", "[top_k]") {
  top_k<std::uint64_t> fine({.epsilon = 1e-4});  // large enough for 32-bit entry numbers
  top_k<std::uint64_t> sketch;
  const std::vector<std::uint64_t> keys = item_run(0, 20'000);
  fine.insert_range(keys);
  fine.insert_range(keys);
  CHECK(fine.estimate(19'999).lower == 2);
  sketch.insert_range(zipf_stream(1, 5000, 5000));
  fine.merge(sketch);
  CHECK(fine.parameters().epsilon == 0.01);
  CHECK(fine.estimate(0).upper - fine.estimate(0).lower <= fine.total_weight() / 100);
  CHECK(sketch.memory_bytes() <= 6144 + 301 * sizeof(std::uint64_t));
  CHECK(fine.memory_bytes() <= 6144 + 301 * sizeof(std::uint64_t));
}

TEST_CASE("a top_k takes 128 bytes when empty, and 320 with ten numbers", "[top_k]") {
  watched_resource own;
  top_k<std::uint64_t> sketch({}, {}, &own);
  CHECK(sketch.memory_bytes() <= 128);
  CHECK(top_k<std::string>().memory_bytes() <= 128);
  CHECK(own.allocations() == 0);
  sketch.insert_range(item_run(0, 10));
  sketch.insert_range(item_run(0, 10));
  CHECK(sketch.estimate(9).lower == 2);
  CHECK(sketch.memory_bytes() <= 320);
  top_k<std::uint64_t> merged;
  merged.merge(sketch);
  merge_saved(merged, serialize(sketch));
  CHECK(merged.memory_bytes() <= 320);
  merged.insert(10);  // the first key that needs an index
  CHECK(merged.estimate(9).lower == 4);
  CHECK(merged.estimate(10).lower == 1);
}

TEST_CASE("top_k makes no string for a key that it holds", "[top_k]") {
  watched_resource own;
  watched_resource elsewhere;
  const default_resource_scope scope(&elsewhere);
  const std::string text(200, 'x');
  std::vector<std::string_view> keys;
  for (std::size_t length = 100; length < 140; ++length) {
    keys.emplace_back(text.data(), length);
  }
  top_k<std::pmr::string> sketch({}, {}, &own);
  sketch.insert_range(keys);

  own.fail_after(0);
  sketch.insert_range(keys);
  sketch.insert_range(std::list<std::string_view>(keys.begin(), keys.end()));
  CHECK(sketch.estimate(keys[3]).lower == 3);
  CHECK_THROWS_AS(sketch.insert(text), std::bad_alloc);
  CHECK(sketch.total_weight() == 120);
  CHECK(elsewhere.allocations() == 0);

  // The table has room for both new keys, but the second one cannot be copied.
  top_k<std::pmr::string> other;
  other.insert_range(std::vector<std::string_view>{keys[0], "short", text});
  own.never_fail();
  sketch.insert("grows the table");
  const std::vector<std::byte> before = serialize(sketch);
  own.fail_after(0);
  CHECK_THROWS_AS(sketch.merge(other), std::bad_alloc);
  CHECK(serialize(sketch) == before);
}

TEST_CASE("insert_grouped hashes each key of a top_k once", "[top_k]") {
  struct counting_hasher {
    int* calls = nullptr;
    std::uint64_t operator()(const std::string& key) const {
      ++*calls;
      return default_hasher()(key);
    }
    bool operator==(const counting_hasher&) const = default;
  };
  int calls = 0;
  std::vector sketches(2, top_k<std::string, counting_hasher>({}, {&calls}));
  calls = 0;
  insert_grouped(sketches, std::vector{0, 1, 0}, std::vector<std::string>{"fig", "pear", "fig"});
  CHECK(calls == 3);
  CHECK(sketches[0].estimate("fig").lower == 2);
  CHECK(sketches[1].estimate("pear").lower == 1);
}

TEST_CASE("top_k compares keys as the hasher does", "[top_k]") {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  top_k<std::pair<double, int>> sketch;
  sketch.insert_range({{0.0, 1}, {-0.0, 1}, {nan, 1}, {-nan, 1}, {nan, 2}});
  CHECK(sketch.top().size() == 3);
  CHECK(sketch.estimate({nan, 1}).value == 2);
}

TEST_CASE("top_k refuses bad options, and frames whose keys were picked to collide", "[top_k]") {
  for (const double bad : {0.0, 1.0, -0.5, 9e-8, std::numeric_limits<double>::quiet_NaN()}) {
    CHECK(fails_with(errc::parameter, [&] { return top_k<std::uint64_t>({.epsilon = bad}); }, "epsilon"));
  }
  CHECK(top_k<std::uint64_t>({.epsilon = 1e-7}).memory_bytes() < 256);

  detail::top_k_summary summary = detail::top_k_summary::of(1e-6);
  summary.ledger.total = 100'000;
  const std::vector<std::byte> input(2 * 100'000UL);
  detail::byte_reader in(input);
  auto colliding = [key = std::uint64_t{0}]() mutable { return std::pair(++key << 32, std::uint64_t{1}); };
  detail::key_counts<std::uint64_t> entries(std::pmr::get_default_resource());
  const detail::key_hashing<std::uint64_t, prehashed> hashing({});
  CHECK(!detail::read_entries(in, summary, 100'000, hashing, entries, colliding));
  CHECK(fails_with(errc::format, [&] { in.throw_if_failed(); }, "collide"));
}

}  // namespace inkling::test
