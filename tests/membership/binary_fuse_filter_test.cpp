#include <cmath>
#include <inkling/membership/binary_fuse_filter.hpp>
#include <iterator>
#include <sstream>
#include <string>

#include "membership/static_cases.hpp"
#include "support/laws.hpp"
#include "support/resources.hpp"

namespace inkling::test { namespace {

using fuse8_of_words = binary_fuse8<std::uint64_t>;
using fuse16_of_text = binary_fuse16<std::string>;

/// Keys that can be read only once, and do not tell their number.
template <std::default_initializable Key>
struct fuse_streamed_keys {
  std::istream* in;
  [[nodiscard]] std::istream_iterator<Key> begin() const { return std::istream_iterator<Key>(*in); }
  [[nodiscard]] static std::istream_iterator<Key> end() { return {}; }
};

/// Claims more keys than any filter takes.
struct fuse_endless_keys : fuse_streamed_keys<std::uint64_t> {
  [[nodiscard]] static std::uint64_t size() { return 3'000'000'001; }
};

TEST_CASE("binary_fuse_filter keeps the shared laws") {
  check_laws<fuse8_of_words>("binary_fuse8", {}, {.order_free = true});
  check_laws<fuse16_of_text>("binary_fuse16_arity4", {.arity = 4}, {.items = 1000, .order_free = true});
}

TEST_CASE("binary_fuse_filter builds from few, repeated and poorly hashed keys") {
  check_static_cases<fuse8_of_words>({});
  check_static_cases<fuse8_of_words>({.arity = 4});
}

TEST_CASE("binary_fuse_filter builds where the paper's sizes are tightest") {
  generator random(1);
  std::size_t wrong = 0;
  const auto build = [&](std::size_t size, std::uint64_t arity) {
    const std::vector<std::uint64_t> keys = random.words(size);
    wrong += holds_exactly(fuse8_of_words(keys, {.arity = arity}), keys) ? 0U : 1U;
  };
  for (int set = 0; set < 30; ++set) {
    build(11'510, 3);
  }
  for (int bits = 7; bits <= 10; ++bits) {  // around each doubling of the segment length
    for (std::size_t step = 0; step < 5; ++step) {
      build(static_cast<std::size_t>(std::pow(3.33, bits - 2.25)) + step - 2, 3);
      build(static_cast<std::size_t>(std::pow(2.91, bits - 0.5)) + step - 2, 4);
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("binary_fuse_filter takes lists, hashes and ranges that are read once") {
  const fuse16_of_text listed{"ant", "bee"};
  CHECK(listed.size() == 2);
  CHECK(listed.may_contain("bee"));
  CHECK(fuse16_of_text({"bee", "ant"}, {.arity = 3}) == listed);
  CHECK(fuse16_of_text({listed.hash_of("ant"), listed.hash_of("bee")}) == listed);
  CHECK(fuse16_of_text({}) == fuse16_of_text());

  const std::vector<std::uint64_t> keys = generator(2).words(1500);
  std::stringstream text;
  for (const std::uint64_t key : keys) {
    text << key << ' ';
  }
  CHECK(fuse8_of_words(fuse_streamed_keys<std::uint64_t>{&text}) == fuse8_of_words(keys));
}

TEST_CASE("binary_fuse_filter refuses bad input before it reads a key") {
  std::istringstream text("1 2 3");
  for (const std::uint64_t arity : {std::uint64_t{0}, std::uint64_t{2}, std::uint64_t{5}, UINT64_MAX}) {
    const auto build = [&] { return fuse8_of_words(fuse_streamed_keys<std::uint64_t>{&text}, {.arity = arity}); };
    CHECK(fails_with(errc::parameter, build, "from 3 to 4"));
  }
  CHECK(fails_with(errc::capacity, [&] { return fuse8_of_words(fuse_endless_keys{{&text}}); }, "3000000000"));
  CHECK(text.tellg() == 0);
  CHECK(fails_with(errc::incompatible,
                   [] { return deserialize<binary_fuse8<std::string>>(serialize(fuse16_of_text{"ant"})); }));
}

TEST_CASE("binary_fuse_filter has the promised size and fixed bytes") {
  CHECK(static_bits_per_key<fuse8_of_words>(1'000'000, {}) < 8 * 1.135);
  CHECK(static_frame_checksum<fuse8_of_words>(50'000, {}) == 0xFB1F23AA);
  CHECK(static_frame_checksum<fuse8_of_words>(50'000, {.arity = 4}) == 0xEA595D8A);
}

TEST_CASE("binary_fuse_filter at scale", "[.large]") {
  CHECK(static_bits_per_key<fuse8_of_words>(1'000'000, {.arity = 4}) < 8 * 1.08);
  CHECK(static_bits_per_key<fuse8_of_words>(10'000'000, {}) < 8 * 1.13);

  // The steps of a build, with their working memory in view.
  watched_resource scratch;
  const std::vector<std::uint64_t> hashes = generator(1).words(1'000'000);
  detail::hash_list list(hashes.size(), &scratch);
  list.append(hashes);
  list.sort_distinct();
  const detail::fuse_layout layout = detail::fuse_layout::for_keys(hashes.size(), 3, 0);
  const detail::peeler graph(layout, list.hashes(), 0, &scratch);
  CHECK(scratch.peak_bytes() + layout.cell_count() < 20 * hashes.size());
}

}}  // namespace inkling::test
