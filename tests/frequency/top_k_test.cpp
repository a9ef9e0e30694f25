#include <cstdint>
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
  CHECK(sketch.top().size() == 2);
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

  detail::top_k_summary summary = detail::top_k_summary::of({.epsilon = 1e-6});
  summary.total = 100'000;
  const std::vector<std::byte> input(2 * 100'000UL);
  detail::byte_reader in(input);
  auto colliding = [key = std::uint64_t{0}]() mutable { return std::pair(++key << 32, std::uint64_t{1}); };
  CHECK(!detail::top_k_state<std::uint64_t>::from_parts(in, summary, 100'000, prehashed{},
                                                        std::pmr::get_default_resource(), colliding));
  CHECK(fails_with(errc::format, [&] { in.throw_if_failed(); }, "collide"));
}

}  // namespace inkling::test
