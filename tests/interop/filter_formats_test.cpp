#include <inkling/interop/guava.hpp>
#include <inkling/interop/parquet.hpp>
#include <string>
#include <vector>

#include "interop/fixture.hpp"
#include "support/laws.hpp"

// The keys here are those of live/parquet.sh and live/guava.sh.

namespace inkling::test::filter_format_cases {
namespace {

namespace guava = interop::guava;
namespace parquet = interop::parquet;

template <std::regular Key>
using parquet_filter = blocked_bloom_filter<Key, parquet::hasher>;
using guava_strings = guava::bloom_filter<std::string>;

template <class S>
concept parquet_encodable = requires(const S& filter) { parquet::encode(filter); };
static_assert(parquet_encodable<parquet_filter<int>> && !parquet_encodable<blocked_bloom_filter<int>>);

std::vector<std::string> users_and_odd_keys(int users) {
  std::vector<std::string> keys = {"",
                                   "\xC3\xA9",
                                   "\xE6\x97\xA5\xE6\x9C\xAC\xE8\xAA\x9E",
                                   "\xF0\x9F\x99\x82",
                                   "a",
                                   "ab",
                                   "abc",
                                   "abcd",
                                   "abcde",
                                   "abcdef",
                                   "abcdefg",
                                   "abcdefgh",
                                   "abcdefghijklmnopq"};
  for (int user = 0; user < users; ++user) {
    keys.push_back("user-" + std::to_string(user));  // NOLINT(performance-inefficient-vector-operation)
  }
  return keys;
}

template <membership_filter Filter>
Filter with_run(Filter filter, double first, int count) {
  for (int step = 0; step < count; ++step) {
    filter.insert(static_cast<typename Filter::key_type>(first + step));
  }
  return filter;
}

template <std::regular Key>
bool is_arrows(const parquet_filter<Key>& filter, const std::string& name) {
  const std::string theirs = read_fixture("parquet/" + name + ".bin");
  return as_string(parquet::encode(filter)) == theirs &&
         as_string(parquet::encode(parquet::decode<parquet_filter<Key>>(theirs + "the rest of the file"))) == theirs;
}

template <guava::filter Filter>
bool is_guavas(const Filter& filter, const std::string& name) {
  const std::string theirs = read_fixture("guava/" + name + ".bin");
  return as_string(guava::encode(filter)) == theirs && guava::decode<Filter>(theirs) == filter;
}

}  // namespace

TEST_CASE("our Parquet filters are Arrow's, byte for byte") {
  constexpr blocked_bloom_filter_options goal{1500, 0.01};
  parquet_filter<std::string> strings = parquet::make_filter<std::string>(goal);
  strings.insert_range(users_and_odd_keys(1490));
  CHECK(is_arrows(strings, "string"));
  CHECK(is_arrows(with_run(parquet::make_filter<std::int32_t>(goal), -750, 1500), "int32"));
  CHECK(is_arrows(with_run(parquet::make_filter<std::int64_t>(goal), -750, 1500), "int64"));
  parquet_filter<double> doubles = with_run(parquet::make_filter<double>(goal), 0.5, 1499);
  doubles.insert(-0.0);
  CHECK(is_arrows(doubles, "double"));
  parquet_filter<float> floats = with_run(parquet::make_filter<float>(goal), 0.5, 1499);
  floats.insert(-0.0F);
  CHECK(is_arrows(floats, "float"));
}

TEST_CASE("Parquet hashes the physical value") {
  constexpr parquet::hasher hash;
  CHECK((hash(std::int8_t{5}) == hash(std::int32_t{5}) && hash(std::int16_t{-5}) == hash(std::int32_t{-5})));
  CHECK(hash(std::int32_t{5}) != hash(std::int64_t{5}));
  CHECK(hash(0.0) != hash(-0.0));
  const std::vector<std::byte> frame = serialize(parquet::make_filter<std::int32_t>({.capacity = 1}));
  CHECK(fails_with(errc::incompatible, [&] { return deserialize<parquet_filter<std::int64_t>>(frame); }));
  CHECK(deserialize<parquet_filter<std::int32_t>>(frame).empty());
}

TEST_CASE("bad Parquet filters are refused with their cause") {
  const std::string sound = read_fixture("parquet/int32.bin");
  const auto refused = [](const std::string& bytes, std::string_view words) {
    return fails_with(errc::format, [&] { return parquet::decode<parquet_filter<std::int32_t>>(bytes); }, words);
  };
  std::size_t accepted = 0;
  for (std::size_t size = 0; size < sound.size(); ++size) {
    accepted += parquet::try_decode<parquet_filter<std::int32_t>>(sound.substr(0, size)) ? 1U : 0U;
  }
  for (std::size_t bit = 0; bit < 8 * 16; ++bit) {
    const unsigned flipped = static_cast<unsigned char>(sound[bit / 8]) ^ 1U << bit % 8;
    accepted += refused(with_byte_at(sound, bit / 8, flipped), "") ? 0U : 1U;
  }
  CHECK(accepted == 0);
  CHECK(refused("PAR1", "BloomFilterHeader"));
  CHECK(refused(with_byte_at(sound, 8, 0x2C), "XXHASH"));
  CHECK(refused("\x15\xC0\xFF\xFF\xFF\x0F" + sound.substr(3), "cut short"));
  CHECK(fails_with(
      errc::incompatible, [] { return parquet::encode(parquet_filter<int>({.capacity = 1000})); }, "make_filter"));
  CHECK(fails_with(errc::parameter, [] { return parquet::make_filter<int>({.capacity = 200'000'000}); }, "128 MiB"));
}

TEST_CASE("guava::bloom_filter obeys the shared laws") {
  check_laws<guava_strings>("guava_bloom_filter", {.capacity = 500}, {.items = 500, .order_free = true});
}

TEST_CASE("our Guava filters are Guava's, byte for byte") {
  guava_strings strings({1000, 0.01});
  strings.insert_range(users_and_odd_keys(990));
  CHECK(is_guavas(strings, "string"));
  CHECK(is_guavas(guava_strings({100, 0.03}), "empty"));
  CHECK(is_guavas(with_run(guava::bloom_filter<std::int32_t>({1000, 0.03}), -500, 1000), "int32"));
  auto longs = with_run(guava::bloom_filter<std::int64_t>({202, 0.0001}), -100, 200);
  longs.insert_range({INT64_MIN, INT64_MAX});
  CHECK(is_guavas(longs, "int64"));
  guava::bloom_filter<double> doubles({10, 0.01});
  doubles.insert_range({0, 5, -1.5, 0.1, 0.0001, 100000, 3.141592653589793, 1e-7, 1e300, -0.0});
  CHECK(is_guavas(doubles, "double"));

  auto old = guava::decode<guava_strings>(with_byte_at(read_fixture("guava/empty.bin"), 0, 0));
  for (int user = 0; user < 100; ++user) {
    old.insert("user-" + std::to_string(user));
  }
  CHECK(is_guavas(old, "old_strategy"));
  CHECK(fails_with(errc::incompatible, [&] { old.merge(guava_strings({100, 0.03})); }));
}

TEST_CASE("bad Guava filters are refused with their cause") {
  const std::string sound = read_fixture("guava/empty.bin");
  const auto refused = [](const std::string& bytes, std::string_view words) {
    return fails_with(errc::format, [&] { return guava::decode<guava_strings>(bytes); }, words);
  };
  std::size_t accepted = 0;
  for (std::size_t size = 0; size < sound.size(); ++size) {
    accepted += refused(sound.substr(0, size), "cut short") ? 0U : 1U;
  }
  CHECK(accepted == 0);
  CHECK(refused(with_byte_at(sound, 0, 2), "strategy is 2"));
  CHECK(refused(with_byte_at(sound, 1, 0), "no hash functions"));
  CHECK(refused(with_byte_at(sound, 2, 0x80), "words"));
  CHECK(refused(with_byte_at(sound, 2, 0x7F), "cut short"));
  for (const bloom_filter_options goal :
       {bloom_filter_options{0}, {UINT64_MAX}, {INT64_MAX}, {1, 0}, {1, 1}, {1, 1e-300}}) {
    CHECK(fails_with(errc::parameter, [goal] { return guava_strings(goal); }));
  }
}

}  // namespace inkling::test::filter_format_cases
