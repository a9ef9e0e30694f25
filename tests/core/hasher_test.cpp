#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <inkling/core/siphash_hasher.hpp>
#include <inkling/simd/hash_blocks.hpp>
#include <limits>
#include <list>
#include <numeric>
#include <string>
#include <tuple>
#include <vector>

#include "support/catch.hpp"
#include "support/simd_paths.hpp"

namespace inkling::test {
namespace {

/// The hashing that every keyed structure inherits.
template <class Key, hasher<Key> Hash = default_hasher>
struct bare_hashing : detail::key_hashing<Key, Hash> {
  explicit bare_hashing(Hash hash = {}) : detail::key_hashing<Key, Hash>(hash) {}
};

/// Hashes strings but not views, and counts on being handed a whole key.
struct whole_string_hasher {
  std::uint32_t operator()(const std::string& key) const { return static_cast<std::uint32_t>(key.size()); }
};

struct throws_at_300 {
  std::uint64_t operator()(std::uint64_t key) const { return detail::checked_count("key", key, 0, 299); }
};

template <class Key, hasher<Key> Hash, key_range<Key> Range>
void collect_hashes(const bare_hashing<Key, Hash>& hashing, const Range& keys, std::vector<std::uint64_t>& out) {
  detail::for_each_hash_block(hashing, keys, [&out](detail::hash_block ready, detail::hash_block) {
    out.insert(out.end(), ready.begin(), ready.end());
  });
}

template <class Key, key_range<Key> Range>
bool blocks_match_single_keys(const Range& keys) {
  const bare_hashing<Key> hashing({.seed = 3});
  std::vector<std::uint64_t> expected;
  for (const auto& key : keys) {
    expected.push_back(default_hasher{3}(static_cast<Key>(key)));  // NOLINT(performance-inefficient-vector-operation)
  }
  std::vector<std::uint64_t> found;
  collect_hashes(hashing, keys, found);
  return found == expected;
}

static_assert(!hasher<default_hasher, int*> && hasher<default_hasher, const char*>);
static_assert(!hasher<prehashed, std::uint32_t> && !std::default_initializable<siphash_hasher>);

}  // namespace

TEST_CASE("the default hasher takes numbers by value") {
  constexpr default_hasher hash;
  enum class colour : std::int16_t { red = -1 };
  CHECK(hash(std::int8_t{-1}) == hash(std::int64_t{-1}));
  CHECK(hash(colour::red) == hash(-1));
  CHECK(hash('\xFF') == hash(255));
  CHECK(hash(-0.0) == hash(0.0));
  CHECK(hash(1.5F) == hash(1.5));
  CHECK(hash(std::nan("1")) == hash(-std::numeric_limits<float>::quiet_NaN()));
  CHECK(hash(1) != default_hasher{1}(1));
}

TEST_CASE("the default hasher takes strings by their bytes, and tuples by their members") {
  constexpr default_hasher hash;
  CHECK(hash("") == 0x2D06800538D394C2);  // XXH3's published value for no bytes
  CHECK(hash("abc") == hash(std::string("abc")));
  CHECK(hash("abc") == hash(std::vector<std::uint8_t>{97, 98, 99}));
  CHECK(hash(std::pair(1, "a")) == hash(std::tuple(1L, std::string("a"))));
  CHECK(hash(std::array{1, 2}) == hash(std::pair(1, 2)));
  CHECK(hash(std::pair(1, 2)) != hash(std::pair(2, 1)));
  CHECK(hash(std::pair("ab", "c")) != hash(std::pair("a", "bc")));
  CHECK(fails_with(errc::parameter, [&] { return hash(static_cast<const char*>(nullptr)); }));
}

TEST_CASE("each input bit flips each output bit half of the time") {
  // 5.5 standard errors on 4,096 cells: correct code fails for about 2 seeds in 10,000.
  constexpr int trials = 2048;
  std::size_t biased = 0;
  for (int input = 0; input < 64; ++input) {
    std::array<int, 64> flips{};
    for (std::uint64_t key = 0; key < trials; ++key) {
      const std::uint64_t base = std::rotl(key << 1, input);  // small patterns, with the flipped bit clear
      const std::uint64_t change = default_hasher{}(base) ^ default_hasher {}(base | std::uint64_t{1} << input);
      for (std::size_t output = 0; output < 64; ++output) {
        flips[output] += static_cast<int>(change >> output & 1);
      }
    }
    for (const int count : flips) {
      biased += std::abs(count - trials / 2) > 5.5 * std::sqrt(trials / 4.0) ? 1U : 0U;
    }
  }
  CHECK(biased == 0);
}

TEST_CASE("siphash_hasher gives the published SipHash-2-4 vectors") {
  // The key is bytes 0 to 15, and the message of length n is bytes 0 to n - 1.
  constexpr siphash_hasher hash(0x0706050403020100, 0x0F0E0D0C0B0A0908);
  constexpr std::pair<std::size_t, std::uint64_t> vectors[] = {
      {0, 0x726FDB47DD0E0E31}, {1, 0x74F839C593DC67FD},  {2, 0x0D6C8009D9A94F5A}, {3, 0x85676696D7FB7E2D},
      {4, 0xCF2794E0277187B7}, {5, 0x18765564CD99A68D},  {6, 0xCBC9466E58FEE3CE}, {7, 0xAB0200F58B01D137},
      {8, 0x93F5F5799A932462}, {15, 0xA129CA6149BE45E5}, {63, 0x958A324CEB064572}};
  for (const auto& [length, expected] : vectors) {
    std::vector<std::uint8_t> message(length);
    std::iota(message.begin(), message.end(), 0);
    const bool matches = hash(message) == expected;
    CHECK(matches);
  }
  CHECK(hash(std::uint64_t{0x0706050403020100}) == 0x93F5F5799A932462);
  CHECK(hash.fingerprint() != siphash_hasher(1, 2).fingerprint());
}

TEST_CASE("arguments become the key type before they are hashed") {
  CHECK(bare_hashing<double>().hash_of(1) == bare_hashing<double>().hash_of(1.0));
  CHECK(fails_with(errc::parameter, [] { return bare_hashing<std::uint8_t>().hash_of(257); }));
  CHECK(bare_hashing<std::string>().hash_of("a").value == default_hasher{}(std::string("a")));
  const bare_hashing<std::string, whole_string_hasher> by_length;
  CHECK(by_length.hash_of(std::string_view("ab")) == by_length.hash_of("cd"));
  CHECK(bare_hashing<std::uint64_t, prehashed>().hash_of(5).value == 5);
  CHECK(std::popcount(bare_hashing<int, std::hash<int>>().hash_of(1).value) > 16);  // remixed
}

TEST_CASE("blocks of hashes equal single hashes on every path") {
  on_every_simd_path([] {
    for (const std::size_t count : {0U, 1U, 7U, 255U, 256U, 257U, 1031U}) {
      const std::vector<std::uint64_t> words = generator(count).words(count);
      CHECK(blocks_match_single_keys<std::uint64_t>(words));
      const std::vector<std::int32_t> halves(words.begin(), words.end());
      CHECK(blocks_match_single_keys<std::int32_t>(std::vector<std::int64_t>(halves.begin(), halves.end())));
      CHECK(blocks_match_single_keys<double>(std::list(words.begin(), words.end())));
    }
  });
}

TEST_CASE("a hasher that throws leaves the keys before the offending one consumed") {
  std::vector<std::uint64_t> keys(600);
  std::iota(keys.begin(), keys.end(), 0);
  std::vector<std::uint64_t> consumed;
  CHECK(fails_with(errc::parameter,
                   [&] { collect_hashes(bare_hashing<std::uint64_t, throws_at_300>(), keys, consumed); }));
  CHECK(consumed.size() == 300);
}

}  // namespace inkling::test
