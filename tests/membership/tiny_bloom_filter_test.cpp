#include <inkling/membership/tiny_bloom_filter.hpp>
#include <string>
#include <type_traits>

#include "support/frames.hpp"
#include "support/laws.hpp"

namespace inkling::test { namespace {

using tiny_bloom = tiny_bloom_filter<std::uint64_t>;

static_assert(sizeof(tiny_bloom) == 8 && sizeof(tiny_bloom_filter<std::string>) == 8);
static_assert(std::is_trivially_copyable_v<tiny_bloom> && membership_filter<tiny_bloom> && mergeable<tiny_bloom>);

constexpr auto tiny_bloom_ports = [] {
  tiny_bloom_filter<int> ports;
  ports.insert_range({22, 80, 443});
  return ports;
}();
static_assert(tiny_bloom_ports.may_contain(443) && !tiny_bloom_ports.may_contain(8080));

TEST_CASE("tiny_bloom_filter obeys the shared laws") {
  check_laws<tiny_bloom>("tiny_bloom_filter", {}, {.items = 10, .order_free = true});
}

TEST_CASE("tiny_bloom_filter is its word, at compile time as at run time") {
  tiny_bloom filter;
  CHECK(filter.insert(22U));
  CHECK_FALSE(filter.insert(22U));
  filter.insert_range(std::vector<int>{80, 443});
  CHECK(filter.word() == tiny_bloom_ports.word());
  CHECK(tiny_bloom::from_word(filter.word()) == filter);

  filter.clear();
  filter.insert(hashed{1 | 2 << 6 | 3 << 12 | 63 << 18});
  CHECK(filter.word() == 0x800000000000000E);
  CHECK(filter.false_positive_rate() == 0x1p-16);
}

TEST_CASE("tiny_bloom_filter takes strings") {
  tiny_bloom_filter<std::string> tags;
  tags.insert("red");
  CHECK(tags.may_contain(std::string("red")));
  CHECK(!tags.may_contain(std::string_view("green")));
}

TEST_CASE("tiny_bloom_filter refuses a seed that it could not keep") {
  const default_hasher seeded{.seed = 1};
  const std::vector<std::byte> frame =
      wrap_payload(detail::header_of<tiny_bloom>(seeded), payload_of(serialize(tiny_bloom())));
  CHECK(fails_with(errc::incompatible, [&] { return deserialize<tiny_bloom>(frame, seeded); }, "no room for a seed"));
}

}}  // namespace inkling::test
