#include <inkling/adaptors/windowed.hpp>
#include <inkling/cardinality/hyperloglog.hpp>
#include <inkling/membership/tiny_bloom_filter.hpp>
#include <inkling/quantile/ddsketch.hpp>
#include <vector>

#include "support/laws.hpp"

namespace inkling::test {
namespace {

using hourly_count = hyperloglog<std::uint64_t>;

/// A user's type that has nothing but what `mergeable` asks for, and an insert.
struct running_sum {
  int value = 0;
  void insert(int more) { value += more; }
  void merge(const running_sum& other) { value += other.value; }
};

}  // namespace

TEST_CASE("windowed obeys the shared laws") {
  check_laws("windowed", factory([](items ids, std::pmr::memory_resource* resource) {
               windowed window(hourly_count({.precision = 8}, {}, resource), {.buckets = 3});
               window.insert_range(ids);
               return subject_ptr(new subject_of(std::move(window)));
             }),
             {.items = 600, .order_free = true});
}

TEST_CASE("a window holds exactly its last periods") {
  windowed window(hourly_count({.precision = 8}), {.buckets = 5});
  std::vector<hourly_count> periods;
  std::size_t wrong = 0;
  for (std::uint64_t period = 0; period < 13; ++period) {
    window.insert_range(item_run(10 * period, 30));
    periods.emplace_back(hourly_count::options{.precision = 8}).insert_range(item_run(10 * period, 30));
    for (std::size_t count = 1; count <= 5 && count <= periods.size(); ++count) {
      wrong += window.merged(count) == merge_all(std::span(periods).last(count)) ? 0U : 1U;
    }
    window = deserialize<windowed<hourly_count>>(serialize(window));
    window.advance();
  }
  CHECK(wrong == 0);
  CHECK(window.bucket(0).empty());
  CHECK(window.bucket(1) == periods.back());
  window.advance(INT64_MAX);
  CHECK(window.empty());
}

TEST_CASE("late data goes into its own bucket, and a coarsened bucket is renewed") {
  windowed window(hourly_count(), {.buckets = 2});
  hourly_count late({.precision = 6});
  late.insert(1);
  window.bucket(1).merge(late);
  CHECK(window.merged(1).empty());
  CHECK(window.merged().parameters().precision == 6);
  window.advance();
  CHECK(window.merged().parameters().precision == 14);
}

TEST_CASE("windows merge age by age, and save structures that have no hasher") {
  ddsketch<> first;
  first.insert(5);
  windowed left(first, {.buckets = 3});
  windowed right = left;
  left.advance();
  right.insert(7, 2);
  left.merge(right);
  CHECK(left.bucket(0).count() == 3);
  CHECK(left.bucket(1).count() == 1);
  CHECK(deserialize<windowed<ddsketch<>>>(serialize(left)) == left);
  CHECK(inspect(serialize(left)).inner_kind == structure_kind::ddsketch);
  CHECK(fails_with(errc::incompatible, [&] { return deserialize<windowed<hourly_count>>(serialize(left)); }));

  const windowed before = left;
  right.bucket(2) = ddsketch<>({.relative_accuracy = 0.1});
  right.bucket(2).insert(1);
  CHECK(fails_with(errc::incompatible, [&] { left.merge(right); }));
  CHECK(fails_with(errc::incompatible, [&] { left.merge(windowed(first, {.buckets = 4})); }));
  CHECK(left == before);
}

TEST_CASE("a window of tiny filters takes braces, and saves under its buckets' hasher") {
  using cell_filter = tiny_bloom_filter<std::pair<int, int>>;
  windowed window(cell_filter(), {.buckets = 2});
  window.insert({1, 2});
  window.advance();
  window.insert_range({{3, 4}, {5, 6}});
  cell_filter expected;
  expected.insert_range({{1, 2}, {3, 4}, {5, 6}});
  CHECK(merge_all({window.bucket(0), window.bucket(1)}) == expected);
  CHECK(deserialize<windowed<cell_filter>>(serialize(window)).merged() == expected);
  CHECK(inspect(serialize(window)).hasher_fingerprint == default_hasher().fingerprint());
}

TEST_CASE("a bucket with another hasher is not saved under the window's") {
  windowed window(hourly_count(), {.buckets = 2});
  window.bucket(1) = hourly_count({}, {.seed = 7});
  CHECK(fails_with(errc::incompatible, [&] { return serialize(window); }));
}

TEST_CASE("a window takes a user's own mergeable type") {
  windowed window(running_sum{}, {.buckets = 2});
  for (const int value : {1, 20, 300}) {
    window.advance();
    window.insert(value);
  }
  CHECK(window.merged().value == 320);
}

TEST_CASE("a window refuses counts outside its range") {
  windowed window(hourly_count(), {.buckets = 1});
  CHECK(fails_with(errc::parameter, [] { return windowed(hourly_count(), {.buckets = 0}); }, "buckets is 0"));
  CHECK(fails_with(errc::parameter, [] { return windowed(hourly_count(), {.buckets = UINT64_MAX}); }));
  CHECK(fails_with(errc::parameter, [&] { return window.bucket(1); }));
  CHECK(fails_with(errc::parameter, [&] { return window.merged(0); }));
  CHECK(fails_with(errc::parameter, [&] { return window.merged(2); }));
  CHECK(fails_with(errc::parameter, [&] { window.advance(-1); }));
}

TEST_CASE("a window refuses the difference of unsigned times that stepped back") {
  windowed window(hourly_count(), {.buckets = 3});
  window.insert(1);
  CHECK(fails_with(errc::parameter, [&] { window.advance(std::uint64_t{99} - std::uint64_t{100}); }, "top bit"));
  CHECK(fails_with(errc::parameter, [&] { window.advance(std::uint32_t{99} - std::uint32_t{100}); }, "top bit"));
  CHECK(fails_with(errc::parameter, [&] { window.advance(std::uint32_t{1} << 31); }));
  CHECK_FALSE(window.bucket(0).empty());
  window.advance(std::uint64_t{1} << 31);
  CHECK(window.empty());
  CHECK_NOTHROW(window.advance(std::uint8_t{200}));
}

}  // namespace inkling::test
