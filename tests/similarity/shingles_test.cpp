#include <cstddef>
#include <cstdint>
#include <inkling/similarity/minhash.hpp>  // whose helpers must not take the place of those of shingles
#include <inkling/similarity/shingles.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/catch.hpp"

namespace inkling::test { namespace {

using shingle_list = std::vector<std::string_view>;

template <std::ranges::input_range Range>
shingle_list list_shingles(const Range& range) {
  return {range.begin(), range.end()};
}

static_assert(std::ranges::random_access_range<shingles> && std::ranges::borrowed_range<shingles>);
static_assert(std::ranges::forward_range<word_shingles> && std::ranges::borrowed_range<word_shingles>);

template <class Range>
concept refuses_owning_temporaries =
    std::constructible_from<Range, std::string&, int> && std::constructible_from<Range, std::string_view, int> &&
    std::constructible_from<Range, const char*, std::size_t> && !std::constructible_from<Range, std::string, int> &&
    !std::constructible_from<Range, const std::string, int> && !std::constructible_from<Range, std::vector<char>, int>;
static_assert(refuses_owning_temporaries<shingles> && refuses_owning_temporaries<word_shingles>);

TEST_CASE("shingles are the runs of so many bytes", "[shingles]") {
  CHECK(list_shingles(shingles("abcde", 3)) == shingle_list{"abc", "bcd", "cde"});
  CHECK(list_shingles(shingles("abc", 3)) == shingle_list{"abc"});
  CHECK(list_shingles(shingles("ab", SIZE_MAX)) == shingle_list{"ab"});
  CHECK(list_shingles(shingles(std::string_view(), 3)).empty());

  CHECK(list_shingles(shingles(std::as_bytes(std::span("abc", 3)), 2)) == shingle_list{"ab", "bc"});

  const std::vector<std::uint8_t> bytes = {0, 255, 0};
  const shingles pairs(bytes, 2);
  CHECK(pairs.size() == 2);
  CHECK(pairs.begin()[1] == std::string_view("\xFF\0", 2));
  CHECK(pairs.end() - pairs.begin() == 2);
}

TEST_CASE("word shingles are the runs of so many words", "[shingles]") {
  CHECK(list_shingles(word_shingles(" to be\r\nor  not\t", 2)) == shingle_list{"to be", "be\r\nor", "or  not"});
  CHECK(list_shingles(word_shingles("a b \xC3\xA9", 1)) == shingle_list{"a", "b", "\xC3\xA9"});
  CHECK(list_shingles(word_shingles(" a b ", SIZE_MAX)) == shingle_list{"a b"});
  CHECK(word_shingles(" \n ", 2).empty());
  CHECK(word_shingles(std::string_view(), 2).empty());
}

TEST_CASE("shingles refuse a width below 1 and a null text", "[shingles]") {
  CHECK(fails_with(errc::parameter, [] { return shingles("text", 0); }, "width is 0"));
  CHECK(fails_with(errc::parameter, [] { return word_shingles("text", -1); }, "width is -1"));
  CHECK(fails_with(errc::parameter, [] { return shingles(static_cast<const char*>(nullptr), 1); }));
}

}}  // namespace inkling::test
