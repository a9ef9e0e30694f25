// The keys that SQL has: 128-bit integers, times, optionals, variants and structs.

#include <chrono>
#include <cmath>
#include <inkling/core/siphash_hasher.hpp>
#include <inkling/frequency/top_k.hpp>
#include <inkling/quantile/kll.hpp>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "support/catch.hpp"
#include "support/laws.hpp"

namespace inkling::test {
namespace {

using namespace std::chrono_literals;
using microseconds = std::chrono::duration<std::int64_t, std::micro>;
using seconds = std::chrono::duration<std::int64_t>;
using timestamp = std::chrono::time_point<std::chrono::system_clock, microseconds>;
using cell = std::variant<std::monostate, std::int64_t, std::uint64_t, std::string>;

struct sql_row {
  std::uint32_t source = 0;
  std::optional<std::string> host;
  cell value;
  timestamp seen;

  friend bool operator==(const sql_row&, const sql_row&) = default;
  friend bool operator<(const sql_row& left, const sql_row& right) { return left.source < right.source; }
};

auto inkling_fields(same_type<sql_row> auto& row) { return std::tie(row.source, row.host, row.value, row.seen); }

static_assert(!hasher<default_hasher, std::optional<int*>> && !hasher<default_hasher, std::variant<int, void*>>);
static_assert(serializable<top_k<sql_row>> && !serializable<top_k<std::optional<std::string_view>>>);

/// The keys hash apart under both hashers, and come back whole from a saved Top-K and a saved KLL.
template <std::copyable Key>
void check_hashed_and_saved(const std::vector<Key>& keys, std::string_view shape) {
  std::set<std::uint64_t> hashes;
  top_k<Key> counts;
  kll<Key> order;
  for (const Key& key : keys) {
    hashes.insert({default_hasher{}(key), siphash_hasher(1, 2)(key)});
    counts.insert(key, hashes.size());
    order.insert(key);
  }
  CHECK(hashes.size() == 2 * keys.size());
  CHECK(inspect(serialize(counts)).key_shape == shape);

  const auto loaded = deserialize<top_k<Key>>(serialize(counts));
  for (std::size_t index = 0; index < keys.size(); ++index) {
    CHECK(loaded.estimate(keys[index]).value == 2 * index + 2);
  }
  const bool same_order = deserialize<kll<Key>>(serialize(order)) == order;
  CHECK(same_order);
}

}  // namespace

TEST_CASE("a struct hashes and saves as the tuple of its fields") {
  const sql_row row{7, "example.org", std::int64_t{-1}, timestamp(5s)};
  CHECK(default_hasher{}(row) == default_hasher{}(std::tuple(row.source, row.host, row.value, row.seen)));
  check_hashed_and_saved<sql_row>(
      {row, {7, {}, {}, {}}, {8, "", "", {}}},
      "(uint32, variant((), string), variant((), int64, uint64, string), time_point[1/1000000 s](int64))");

  top_k<sql_row> counts;
  counts.insert_range({row, {}, row, {8, "", "text", {}}});
  check_frame_laws("top_k_rows", counts);
}

TEST_CASE("a missing value, and each alternative, is a key of its own") {
  check_hashed_and_saved<std::optional<int>>({std::nullopt, 0, 1, -1}, "variant((), int32)");
  check_hashed_and_saved<cell>({{}, std::int64_t{0}, std::uint64_t{0}, std::int64_t{1}, std::uint64_t{1}, ""},
                               "variant((), int64, uint64, string)");

  top_k<std::optional<double>> reals;
  reals.insert_range({std::nan("1"), std::nan("2"), std::nullopt});
  CHECK(reals.estimate(std::nan("")).value == 2);

  top_k<std::optional<int>> narrow;
  CHECK(fails_with(errc::parameter, [&] { narrow.insert(std::optional(INT64_MAX)); }));
  CHECK(fails_with(errc::parameter, [&] { narrow.insert(0.5); }));
}

TEST_CASE("a time is a key in its own unit") {
  check_hashed_and_saved<microseconds>({0s, 1us, 1s, -1s}, "duration[1/1000000 s](int64)");
  top_k<microseconds> waits;
  waits.insert(2s);
  CHECK(waits.estimate(2000ms).value == 1);
  CHECK(fails_with(errc::parameter, [&] { waits.insert(seconds(INT64_MAX / 1000)); }));
  CHECK(fails_with(errc::incompatible, [&] { return deserialize<top_k<seconds>>(serialize(waits)); }, "key type"));
}

#if defined(__SIZEOF_INT128__)
TEST_CASE("all 128 bits of an integer count") {
  using detail::int128;
  using detail::uint128;
  const int128 two_to_the_64 = int128{1} << 64;
  check_hashed_and_saved<int128>({0, 1, -1, two_to_the_64 - 1, two_to_the_64, -two_to_the_64, two_to_the_64 + 1},
                                 "int128");
  check_hashed_and_saved<uint128>({0, UINT64_MAX, ~uint128{0}, uint128{1} << 127}, "uint128");
  CHECK(default_hasher{}(int128{-5}) == default_hasher{}(-5));
  CHECK(default_hasher{}(uint128{UINT64_MAX}) == default_hasher{}(UINT64_MAX));
  CHECK(detail::key_loads_as(detail::shape_of<std::int64_t>, detail::shape_of<int128>));
  CHECK_FALSE(detail::key_loads_as(detail::shape_of<std::uint64_t>, detail::shape_of<int128>));
  CHECK(fails_with(errc::parameter, [&] { top_k<std::int64_t>().insert(two_to_the_64); }));
}
#endif

}  // namespace inkling::test
