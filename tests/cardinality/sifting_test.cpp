#include <cstddef>
#include <cstdint>
#include <inkling/cardinality/hyperloglog.hpp>
#include <inkling/cardinality/theta_sketch.hpp>
#include <list>
#include <span>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/simd_paths.hpp"

namespace inkling::test::sifting {
namespace {

/// Several parts and an odd tail, and enough for the small sketches below to reject most keys.
constexpr std::size_t key_count = 5003;

template <cardinality_sketch S, std::ranges::forward_range Keys>
void check_range_call(const S& blank, const Keys& keys) {
  S one_by_one = blank;
  for (const auto& key : keys) {
    one_by_one.insert(key);
  }
  on_every_simd_path([&] {
    S at_once = blank;
    at_once.insert_range(keys);
    CHECK(at_once == one_by_one);
  });
}

template <std::copyable Key, std::ranges::forward_range Keys>
void check_range_calls(const Keys& keys) {
  check_range_call(hyperloglog<Key>({.precision = 6}), keys);
  check_range_call(theta_sketch<Key>({.k = 64}), keys);
  check_range_call(theta_sketch<Key>({.k = 2 * key_count}), keys);  // exact, so it shows any key that is lost
}

std::vector<std::string> names(const std::string& prefix) {
  std::vector<std::string> all(key_count, prefix);
  for (std::size_t index = 0; index < key_count; ++index) {
    all[index] += std::to_string(index);
  }
  return all;
}

}  // namespace

TEST_CASE("a distinct count's range call equals its single inserts, for each way of reading keys", "[cardinality]") {
  std::vector<std::int32_t> numbers(key_count);
  for (std::size_t index = 0; index < key_count; ++index) {
    numbers[index] = static_cast<std::int32_t>(index) - 1000;
  }
  check_range_calls<std::int64_t>(numbers);
  check_range_calls<std::int64_t>(std::vector<std::int64_t>(numbers.begin(), numbers.end()));
  check_range_calls<std::int64_t>(std::list<std::int64_t>(numbers.begin(), numbers.end()));
  check_range_calls<std::string>(names("u"));
  check_range_calls<std::string>(names("a prefix that is too long to be held in place, "));
}

TEST_CASE("a distinct count keeps the keys before one that throws", "[cardinality]") {
  const std::vector<std::string> owned = names("u");
  for (const std::size_t bad : {0U, 1023U, 1024U, 3000U}) {
    std::vector<const char*> keys(key_count);
    for (std::size_t index = 0; index < key_count; ++index) {
      keys[index] = index == bad ? nullptr : owned[index].c_str();
    }
    theta_sketch<std::string> sketch;
    CHECK_THROWS_AS(sketch.insert_range(keys), parameter_error);
    theta_sketch<std::string> expected;
    expected.insert_range(std::span(owned).first(bad));
    CHECK(sketch == expected);
    CHECK(sketch.estimate().value == static_cast<double>(bad));
  }
}

}  // namespace inkling::test::sifting
