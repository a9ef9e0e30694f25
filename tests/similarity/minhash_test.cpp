#include <cmath>
#include <cstdint>
#include <inkling/similarity/minhash.hpp>
#include <string>

#include "support/laws.hpp"

namespace inkling::test { namespace {

using text_minhash = minhash<std::string>;

/// The exact chance that bounds from `trials` draws hold a true `share`.
double minhash_coverage(std::uint32_t trials, double share, confidence wanted) {
  const double score = detail::standard_scores(wanted);
  double covered = 0;
  double log_chance = trials * std::log1p(-share);
  for (std::uint32_t hits = 0; hits <= trials; ++hits) {
    if (1 - detail::largest_share(trials - hits, hits, score) <= share &&
        share <= detail::largest_share(hits, trials - hits, score)) {
      covered += std::exp(log_chance);
    }
    log_chance += std::log((trials - hits) * share / ((hits + 1) * (1 - share)));
  }
  return covered;
}

TEST_CASE("minhash obeys the shared laws", "[minhash]") {
  check_laws<text_minhash>("minhash", {.slots = 100}, {.order_free = true});
}

TEST_CASE("minhash compares small texts exactly", "[minhash]") {
  text_minhash first({.slots = 65536});
  text_minhash second({.slots = 65536});
  first.insert_range(shingles("abcdef", 3));
  second.insert_range({"bcd", "cde", "def", "efg"});
  CHECK(first.jaccard(second).value == 3.0 / 5);
  CHECK(first.jaccard(first).value == 1);
  CHECK(first.jaccard(first).upper == 1);
  CHECK(first.jaccard(second, confidence{0.5}).lower > first.jaccard(second).lower);
}

TEST_CASE("an empty minhash matches nothing", "[minhash]") {
  const text_minhash nothing;
  text_minhash something;
  something.insert("");
  CHECK(nothing.jaccard(nothing).upper == 0);
  CHECK(nothing.jaccard(something).upper == 0);
  CHECK(something.jaccard(nothing).upper == 0);
}

TEST_CASE("minhash keeps the extreme hashes, and tells tiny ones apart", "[minhash]") {
  const auto holding = [](std::uint64_t hash) {
    text_minhash sketch({.slots = 1});
    sketch.insert(hashed{hash});
    return deserialize<text_minhash>(serialize(sketch));
  };
  CHECK(!holding(0).empty());
  CHECK(!holding(UINT64_MAX).empty());
  CHECK(holding(1 << 20).jaccard(holding(1 << 21)).value == 0);

  int disorders = 0;
  for (int bit = 8; bit < 64; ++bit) {
    const std::uint64_t power = std::uint64_t{1} << bit;
    disorders += detail::slot_rank(power - 1) + 1 == detail::slot_rank(power) ? 0 : 1;
  }
  CHECK(disorders == 0);
}

TEST_CASE("minhash bounds hold as often as they say, by exact calculation", "[minhash]") {
  int shortfalls = 0;
  for (const double level : {0.5, 0.8, 0.95, 0.99, 0.9999}) {
    for (const std::uint32_t trials : {1U, 2U, 3U, 5U, 10U, 30U, 128U}) {
      for (int thousandths = 1; thousandths <= 500; thousandths += 1 + thousandths / 50) {
        shortfalls += minhash_coverage(trials, thousandths / 1000.0, confidence{level}) >= level ? 0 : 1;
      }
    }
  }
  CHECK(shortfalls == 0);
}

TEST_CASE("minhash states its size, and refuses what does not fit", "[minhash]") {
  text_minhash sketch;
  CHECK(serialized_size(sketch) <= 540);
  CHECK(sketch.memory_bytes() == text_minhash::bytes_for({}));
  CHECK(fails_with(errc::parameter, [] { return text_minhash({.slots = 0}); }, "slots is 0"));
  CHECK(fails_with(errc::parameter, [] { return text_minhash({.slots = 65537}); }));
  CHECK(fails_with(errc::parameter, [] { return text_minhash::bytes_for({.slots = UINT64_MAX}); }));
  CHECK(fails_with(errc::incompatible, [&] { sketch.merge(text_minhash({.slots = 64})); }, "64"));
  CHECK(fails_with(errc::incompatible, [&] { return sketch.jaccard(text_minhash({.slots = 64})); }));
  CHECK(fails_with(errc::incompatible, [&] { return sketch.jaccard(text_minhash({}, {.seed = 1})); }, "hasher"));
}

}}  // namespace inkling::test
