#include <algorithm>
#include <cstdint>
#include <inkling/core/detail/merge_sort.hpp>
#include <numeric>
#include <vector>

#include "support/catch.hpp"
#include "support/generator.hpp"

namespace inkling::test { namespace {

TEST_CASE("merge_sort sorts, and keeps equivalent values in their order", "[core]") {
  const auto by_top_bits = [](std::uint64_t left, std::uint64_t right) { return left >> 59 < right >> 59; };
  for (std::size_t count = 0; count <= 130; ++count) {
    std::vector<std::uint64_t> values = generator(count).words(count);
    for (std::size_t index = 0; index < count; ++index) {
      values[index] = values[index] >> 59 << 59 | index;
    }
    std::vector<std::uint64_t> expected = values;
    std::vector<std::uint64_t> scratch(count);
    std::sort(expected.begin(), expected.end());
    detail::merge_sort(values.data(), count, scratch.data(), by_top_bits);
    CHECK(values == expected);
  }
}

TEST_CASE("merge_sort is linear on values that are in order", "[core]") {
  std::vector<int> values(1000);
  std::vector<int> scratch(values.size());
  std::iota(values.begin(), values.end(), 0);
  std::size_t comparisons = 0;
  detail::merge_sort(values.data(), values.size(), scratch.data(), [&](int left, int right) {
    ++comparisons;
    return left < right;
  });
  CHECK(comparisons == values.size() - 1);
}

}}  // namespace inkling::test
