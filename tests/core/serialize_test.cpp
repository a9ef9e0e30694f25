#include <inkling/core/siphash_hasher.hpp>
#include <inkling/membership/blocked_bloom_filter.hpp>
#include <inkling/membership/bloom_filter.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"

namespace inkling::test {
namespace {

using saved_filter = blocked_bloom_filter<std::uint64_t>;

saved_filter filter_to_save(std::uint64_t capacity = 100) {
  saved_filter filter({.capacity = capacity});
  filter.insert(capacity);
  return filter;
}

static_assert(!std::constructible_from<view<saved_filter>, std::vector<std::byte>>);

}  // namespace

TEST_CASE("every way to save gives the same frame") {
  for (const std::uint64_t capacity : {1U, 30U, 3000U, 4000U, 12'000U, 13'000U, 100'000U}) {  // the size's varint grows
    const saved_filter filter = filter_to_save(capacity);
    const std::vector<std::byte> frame = serialize(filter);
    CHECK(serialized_size(filter) == frame.size());

    std::vector<std::byte> buffer(frame.size() - 1);
    CHECK(fails_with(errc::capacity, [&] { return serialize(filter, buffer); }));
    buffer.emplace_back();
    CHECK(serialize(filter, buffer) == frame.size());
    CHECK(buffer == frame);

    std::stringstream stream;
    serialize(filter, stream);
    const std::string text = stream.str();
    CHECK(deserialize<saved_filter>(text) == filter);
    CHECK(deserialize<saved_filter>(std::vector<std::uint8_t>(text.begin(), text.end())) == filter);
    CHECK(deserialize<saved_filter>(stream) == filter);
    const std::size_t table_bytes = detail::access::state(filter).heap_bytes();
    const std::size_t table_start = frame.size() - detail::checksum_bytes - table_bytes;
    if (table_bytes >= 4096) {
      CHECK(table_start == 64);
    } else {
      CHECK(table_start <= 17);
    }
  }
}

TEST_CASE("frames follow each other in a stream") {
  std::stringstream stream;
  serialize(filter_to_save(5), stream);
  serialize(filter_to_save(500), stream);
  CHECK(deserialize<saved_filter>(stream) == filter_to_save(5));
  CHECK(deserialize<saved_filter>(stream) == filter_to_save(500));
  CHECK(fails_with(errc::format, [&] { return deserialize<saved_filter>(stream); }));
  CHECK(fails_with(errc::stream, [&] { serialize(filter_to_save(), stream); }));
}

TEST_CASE("every truncation of a stream is refused") {
  std::ostringstream whole;
  serialize(filter_to_save(), whole);
  std::size_t accepted = 0;
  for (std::size_t size = 0; size < whole.str().size(); ++size) {
    std::istringstream cut(whole.str().substr(0, size));
    const result<saved_filter> filter = try_deserialize<saved_filter>(cut);
    accepted += filter || filter.error().code() != errc::format ? 1U : 0U;
  }
  CHECK(accepted == 0);
}

TEST_CASE("inspect names the type, and a sound frame of another type is incompatible") {
  const std::vector<std::byte> frame = serialize(filter_to_save());
  const frame_info expected{.size = frame.size(),
                            .version = 2,
                            .kind = structure_kind::blocked_bloom_filter,
                            .keys = key_class::integer,
                            .hasher_fingerprint = default_hasher{}.fingerprint(),
                            .hasher = hasher_kind::default_hasher,
                            .innermost_kind = structure_kind::blocked_bloom_filter,
                            .key_shape = "uint64"};
  CHECK(inspect(frame) == expected);
  CHECK(fails_with(errc::format, [] { return inspect(std::string("GET / HTTP/1.1")); }, "not an inkling frame"));

  CHECK(deserialize<blocked_bloom_filter<std::int64_t>>(frame).may_contain(100));
  CHECK(fails_with(errc::incompatible, [&] { return deserialize<bloom_filter<std::uint64_t>>(frame); }, "structure"));
  CHECK(fails_with(errc::incompatible, [&] { return deserialize<blocked_bloom_filter<double>>(frame); }, "key type"));
  CHECK(fails_with(errc::incompatible, [&] { return deserialize<saved_filter>(frame, {.seed = 1}); }, "hasher"));

  std::vector<std::byte> future = frame;
  future[1] = std::byte{3};
  detail::seal(future);
  CHECK(fails_with(errc::format, [&] { return inspect(future); }, "format version 3"));
}

TEST_CASE("a keyed hasher's secret is not in the frame, and is needed to load it") {
  using keyed_filter = blocked_bloom_filter<std::uint64_t, siphash_hasher>;
  const siphash_hasher secret(0x4141414141414141, 0x4242424242424242);
  keyed_filter filter({.capacity = 10}, secret);
  std::ostringstream out;
  serialize(filter, out);
  CHECK(out.str().find("AAAA") == std::string::npos);
  CHECK(out.str().find("BBBB") == std::string::npos);
  CHECK(deserialize<keyed_filter>(out.str(), secret) == filter);
  CHECK(!try_deserialize<keyed_filter>(out.str(), {1, 2}));
  CHECK(fails_with(errc::incompatible, [&] { filter.merge(keyed_filter({.capacity = 10}, {1, 2})); }));
}

TEST_CASE("tables are aligned to cache lines, and large ones to huge pages") {
  const auto address = [](const detail::table<std::byte>& table) {
    return reinterpret_cast<std::uintptr_t>(table.data());
  };
  CHECK(address(detail::table<std::byte>(64, std::pmr::new_delete_resource())) % 64 == 0);
  CHECK(address(detail::table<std::byte>(3 << 20, std::pmr::new_delete_resource())) % (2 << 20) == 0);
  CHECK(fails_with(errc::parameter, [] { return detail::table<double>(UINT64_MAX, std::pmr::new_delete_resource()); }));
  CHECK(fails_with(errc::parameter, [] { return saved_filter({.capacity = 1}, {}, nullptr); }, "resource is null"));
}

TEST_CASE("merge_all merges in order and refuses an empty range") {
  std::vector parts(2, filter_to_save());
  parts[1].insert(7);
  CHECK(merge_all(parts) == parts[1]);
  parts.clear();
  CHECK(fails_with(errc::empty, [&] { return merge_all(parts); }));
}

}  // namespace inkling::test
