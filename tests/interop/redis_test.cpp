#include <cmath>
#include <cstdint>
#include <fstream>
#include <inkling/interop/redis.hpp>
#include <limits>
#include <string>
#include <vector>

#include "interop/fixture.hpp"
#include "support/catch.hpp"
#include "support/resources.hpp"

// The fixtures, and the PFCOUNT of each in counts.txt, come from `live/run.sh --fixtures redis`.

namespace inkling::test::redis_cases {
namespace {

namespace redis = interop::redis;
using sketch = hyperloglog<std::string, redis::hasher>;

std::string fixture(const std::string& name) { return read_fixture("redis/" + name + ".bin"); }

std::uint64_t pfcount(const std::string& wanted) {
  std::ifstream in(INKLING_TEST_DIR "/interop/fixtures/redis/counts.txt");
  std::string name;
  std::uint64_t count = 0;
  while (name != wanted && in >> name >> count) {
  }
  REQUIRE(name == wanted);
  return count;
}

sketch users(int count, std::uint64_t precision = 14) { return with_users(sketch({.precision = precision}), count); }

std::string encoded(const sketch& source) { return as_string(redis::encode(source)); }

bool refused(const std::string& bytes, std::string_view words = "") {
  return fails_with(errc::format, [&] { return redis::decode<sketch>(bytes); }, words);
}

template <class S>
concept encodes = requires(const S& source) { redis::encode(source); };
static_assert(encodes<sketch> && !encodes<hyperloglog<std::string>> && !encodes<int>);
static_assert(hasher<redis::hasher, std::int8_t> && !hasher<redis::hasher, char> && !hasher<redis::hasher, bool>);

TEST_CASE("redis: the same keys give Redis's bytes and its count", "[redis]") {
  for (const int count : {0, 100, 1000, 20000}) {
    const std::string name = count == 0 ? "empty" : "users_" + std::to_string(count);
    INFO(name);
    const sketch ours = users(count);
    const auto theirs = redis::decode<sketch>(fixture(name));
    CHECK(encoded(ours) == fixture(name));
    CHECK(encoded(theirs) == fixture(name));
    CHECK(redis::count(ours) == pfcount(name));
    CHECK(redis::count(theirs) == pfcount(name));
    CHECK(std::abs(theirs.estimate().value - static_cast<double>(pfcount(name))) <= 0.5 + count / 16384.0);
    CHECK(theirs.empty() == (count == 0));
  }
  for (const int count : {1, 1683, 1684, 3073}) {
    CHECK(redis::count(users(count)) == pfcount("users_" + std::to_string(count)));
  }
}

TEST_CASE("redis: empty, non-ASCII and numeric keys hash as PFADD does", "[redis]") {
  sketch odd;
  odd.insert_range(odd_keys());
  odd.insert("\xFF\xFE");
  CHECK(encoded(odd) == fixture("odd_keys"));

  const redis::hasher hash;
  sketch integers;
  for (int key = -100; key < 100; ++key) {
    integers.insert(hashed{hash(static_cast<std::int8_t>(key))});
  }
  integers.insert(hashed{hash(INT64_MIN)});
  integers.insert(hashed{hash(INT64_MAX)});
  CHECK(encoded(integers) == fixture("integers"));

  sketch doubles;
  for (const double key : {-0.0, 5.0, -1.5, 0.1, 1e-4, 1e5, 3.141592653589793, 1e-7, 1e300}) {
    doubles.insert(hashed{hash(key)});
  }
  CHECK(encoded(doubles) == fixture("doubles"));
  CHECK(hash(0.1F) == hash("0.1"));
  CHECK(hash(UINT64_MAX) == hash("18446744073709551615"));
  CHECK(hash(-std::numeric_limits<double>::min()) == hash("-2.2250738585072014e-308"));
  CHECK(hash(-std::numeric_limits<double>::quiet_NaN()) == hash("nan"));
}

TEST_CASE("redis: a key added on both sides counts once", "[redis]") {
  auto theirs = redis::decode<sketch>(fixture("users_100"));
  CHECK_FALSE(theirs.insert("user-7"));
  theirs.merge(users(1000));
  CHECK(encoded(theirs) == fixture("users_1000"));
  CHECK(deserialize<sketch>(serialize(theirs)) == theirs);
}

TEST_CASE("redis: a cached count is neither believed nor written", "[redis]") {
  const auto planted = redis::decode<sketch>(with_byte_at(fixture("cached"), 8, 7));
  CHECK(redis::count(planted) == pfcount("cached"));
  CHECK(encoded(planted) == fixture("users_100"));
}

TEST_CASE("redis: a higher precision folds, and a lower one is refused", "[redis]") {
  CHECK(encoded(users(20000, 16)) == fixture("users_20000"));
  CHECK(encoded(users(20000, 21)) == fixture("users_20000"));
  CHECK(fails_with(errc::incompatible, [] { return redis::encode(users(1, 13)); }, "precision 13"));
  CHECK(fails_with(errc::incompatible, [] { return redis::count(users(1, 4)); }, "precision 4"));
}

TEST_CASE("redis: ranks that no run can hold are written dense", "[redis]") {
  for (const unsigned rank : {32U, 33U, 51U}) {
    sketch one;
    one.insert(hashed{detail::hash_with(16383, 14, rank - 1)});
    const std::string bytes = encoded(one);
    CHECK(bytes.size() == (rank == 32 ? 19U : 12304U));
    CHECK(encoded(redis::decode<sketch>(bytes)) == bytes);
  }
  sketch full;
  for (std::uint64_t index = 0; index < 16384; ++index) {
    full.insert(hashed{index});
  }
  CHECK(redis::count(full) == std::uint64_t{INT64_MAX});
}

TEST_CASE("redis: damage is refused, with its cause", "[redis]") {
  const std::string sparse = fixture("users_100");
  const std::string dense = fixture("users_20000");
  int accepted = 0;
  for (const std::string& whole : {sparse, dense}) {
    accepted += truncations_accepted(whole, [](std::string_view cut) { return redis::try_decode<sketch>(cut); });
    for (std::size_t bit = 0; bit < 64; ++bit) {
      accepted += refused(with_bit_flipped(whole, bit)) ? 0 : 1;
    }
  }
  CHECK(accepted == 0);
  CHECK(refused("", "header"));
  CHECK(refused("just a string of some length", "HYLL"));
  CHECK(refused(with_byte_at(sparse, 4, 2), "encoding is 2"));
  CHECK(refused(sparse.substr(0, 16), "cover 0 registers"));
  CHECK(refused(sparse + "\n", "ends at register 16395"));
  CHECK(refused(dense + "\n", "12305 bytes"));
  CHECK(refused(with_byte_at(dense, 16, 52), "register 0 holds 52"));
  CHECK(refused(sparse.substr(0, 16) + std::string(600'000, '\x7F'), "offset 18"));  // would overflow a 32-bit sum
}

TEST_CASE("redis: a decoded sketch lives on the resource it was given", "[redis]") {
  watched_resource resource;
  const auto decoded = redis::decode<sketch>(fixture("users_100"), &resource);
  CHECK(resource.bytes_in_use() == decoded.memory_bytes() - sizeof decoded);
}

}  // namespace
TEST_CASE("a frame with Redis's hasher loads only where each key keeps its text") {
  const auto loads = []<std::integral Saved, std::integral Wanted>(Saved key, Wanted same_key) {
    hyperloglog<Saved, redis::hasher> saved;
    saved.insert(key);
    auto loaded = try_deserialize<hyperloglog<Wanted, redis::hasher>>(serialize(saved));
    if (loaded) {
      CHECK_FALSE(loaded->insert(same_key));
    } else {
      CHECK(loaded.error().code() == errc::incompatible);
    }
    return static_cast<bool>(loaded);
  };
  CHECK(loads(std::int32_t{-1}, std::int64_t{-1}));
  CHECK(loads(UINT32_MAX, std::int64_t{UINT32_MAX}));
  CHECK(loads(UINT32_MAX, std::uint64_t{UINT32_MAX}));
  CHECK_FALSE(loads(std::int32_t{-1}, UINT64_MAX));
  CHECK_FALSE(loads(std::int64_t{-1}, UINT64_MAX));
  CHECK_FALSE(loads(UINT64_MAX, std::int64_t{-1}));
}

}  // namespace inkling::test::redis_cases
