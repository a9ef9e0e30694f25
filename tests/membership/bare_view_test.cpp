#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <inkling/core/detail/math.hpp>
#include <iterator>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>

#include "membership/viewable_filters.hpp"

// Each law here is run on every viewable filter.

namespace inkling::test { namespace {

using bare_bloom = bare_view<bloom_filter<std::uint64_t>>;

static_assert(membership_filter<bare_bloom> && std::is_trivially_copyable_v<bare_bloom>);
static_assert(std::is_constructible_v<bare_bloom, std::string_view>);
static_assert(!std::is_constructible_v<bare_bloom, std::vector<std::byte>>);

/// If the file is missing and INKLING_WRITE_GOLDEN is set, `fresh` becomes it.
std::string golden_bare_bytes(const std::string& name, const std::string& fresh) {
  const std::string path = INKLING_TEST_DIR "/golden/bare/" + name + ".bare";
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs
  if (std::getenv("INKLING_WRITE_GOLDEN") != nullptr && !std::ifstream(path)) {
    std::ofstream(path, std::ios::binary) << fresh;
  }
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

TEST_CASE("a bare view answers as its filter does, at any alignment, from little more than the table") {
  const default_hasher hash{.seed = 3};
  for (const std::size_t count : {0U, 1U, 36U, 5000U}) {
    for_each_viewable_filter(count, hash, [&]<viewable S>(std::string_view name, const S& filter) {
      INFO(name << " of " << count);
      const std::vector<std::byte> raw = serialize_bare(filter);
      CHECK(raw.size() == bare_size(filter));
      CHECK(raw.size() <= filter.memory_bytes() - sizeof(S) + (name.ends_with("bloom_filter") ? 2 : 21));

      std::vector<std::byte> buffer(raw.size() + 1);
      const std::span<std::byte> place = std::span(buffer).subspan(1);
      CHECK(fails_with(errc::capacity, [&] { return serialize_bare(filter, place.subspan(1)); }, "needs"));
      CHECK(buffer == std::vector<std::byte>(buffer.size()));
      CHECK(serialize_bare(filter, place) == raw.size());
      CHECK(std::ranges::equal(place, raw));

      const bare_view<S> seen(place, hash);
      CHECK(answers_up_to(seen, count + 1000) == answers_up_to(filter, count + 1000));
      CHECK(seen.empty() == (count == 0));
      CHECK(detail::math::stored(seen.false_positive_rate()) == detail::math::stored(filter.false_positive_rate()));
      if constexpr (detail::counts_keys<S>) {
        CHECK(seen.size() == count);
      }
    });
  }
}

TEST_CASE("bare bytes never change") {
  for_each_viewable_filter(100, {}, []<viewable S>(const std::string& name, const S& filter) {
    INFO(name);
    const std::vector<std::byte> raw = serialize_bare(filter);
    const std::string fresh(reinterpret_cast<const char*>(raw.data()), raw.size());
    const std::string golden = golden_bare_bytes(name, fresh);
    CHECK(golden == fresh);
    CHECK(answers_up_to(bare_view<S>(golden), 100) == std::vector<std::uint8_t>(100, 1));
  });
}

TEST_CASE("a bare view refuses frames, other filters' bytes, and a table of the wrong size") {
  std::vector<std::vector<std::byte>> all;
  for_each_viewable_filter(36, {}, [&](auto /*name*/, const auto& filter) { all.push_back(serialize_bare(filter)); });
  for_each_viewable_filter(36, {}, [&]<viewable S>(std::string_view name, const S& filter) {
    INFO(name);
    const std::vector<std::byte> raw = serialize_bare(filter);
    std::vector<std::vector<std::byte>> bad = {{}, {raw.back()}, serialize(filter), raw, raw, raw};
    bad[3].pop_back();
    bad[4].erase(bad[4].end() - 2);
    bad[5].push_back(raw.back());
    std::ranges::remove_copy(all, std::back_inserter(bad), raw);
    for (const std::vector<std::byte>& bytes : bad) {
      CHECK(fails_with(errc::format, [&] { return bare_view<S>(bytes); }));
      CHECK(try_bare_view<S>(bytes).error().code() == errc::format);
    }
  });
}

TEST_CASE("a bare view of damaged bytes is refused, or still answers") {
  for_each_viewable_filter(36, {}, []<viewable S>(std::string_view name, const S& filter) {
    INFO(name);
    std::vector<std::byte> raw = serialize_bare(filter);
    for (std::byte& place : raw) {
      for (const std::byte flips : {std::byte{0x01}, std::byte{0xC2}}) {
        place ^= flips;
        if (const result<bare_view<S>> seen = try_bare_view<S>(raw)) {
          answers_up_to(*seen, 40);
          CHECK(seen->false_positive_rate() <= 1);
        } else {
          CHECK(seen.error().code() == errc::format);
        }
        place ^= flips;
      }
    }
  });
}

TEST_CASE("a bare Bloom filter has from 1 to 64 probes") {
  std::vector<std::byte> raw = serialize_bare(bloom_filter<std::uint64_t>({.capacity = 36}));
  for (const std::byte probes : {std::byte{0}, std::byte{65}}) {
    raw.front() = probes;
    CHECK(fails_with(errc::format, [&] { return bare_bloom(raw); }, "probes"));
  }
}

}}  // namespace inkling::test
