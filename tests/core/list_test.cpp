#include <cstdint>
#include <inkling/core/detail/list.hpp>
#include <memory_resource>
#include <new>
#include <string>
#include <utility>

#include "support/catch.hpp"
#include "support/resources.hpp"

namespace inkling::test { namespace {

/// Grows a list of `value_at(index)`, and lets every allocation fail once before it succeeds.
template <std::invocable<std::size_t> ValueAt>
void check_list_growth(ValueAt value_at) {
  using value = std::invoke_result_t<ValueAt, std::size_t>;
  watched_resource resource;
  {
    detail::list<value> values(&resource);
    for (std::size_t index = 0; index < 70; ++index) {
      if (values.size() == values.capacity()) {
        resource.fail_after(0);
        CHECK_THROWS_AS(values.emplace_back(value_at(index)), std::bad_alloc);
        resource.never_fail();
      }
      values.emplace_back(value_at(index));
    }
    REQUIRE(values.size() == 70);
    CHECK(values.capacity() == 128);
    for (std::size_t index = 0; index < values.size(); ++index) {
      CHECK(values[index] == value_at(index));
    }

    detail::list<value> copy(values, &resource);
    CHECK(copy == values);
    copy.pop_back();
    CHECK(copy != values);
    values.truncate(69);
    CHECK(copy == values);

    const detail::list<value> taken(std::move(copy));
    CHECK(taken == values);
    values.clear();
    CHECK(values.empty());
    CHECK(resource.bytes_in_use() == taken.heap_bytes());
  }
  CHECK(resource.bytes_in_use() == 0);
}

TEST_CASE("a list keeps its elements as it grows, and when it cannot", "[core]") {
  check_list_growth([](std::size_t index) { return index * index; });
  check_list_growth([](std::size_t index) { return std::string(index, 'x'); });
}

TEST_CASE("a list passes its resource on to elements that take one", "[core]") {
  watched_resource first;
  watched_resource second;
  const std::pmr::string text(100, 'x');

  detail::list<std::pmr::string> texts(&first);
  texts.emplace_back(text);
  texts.emplace_back(text);
  CHECK(texts[0].get_allocator().resource() == &first);
  CHECK(detail::list<std::pmr::string>(texts, &second)[1].get_allocator().resource() == &second);

  detail::list<std::pair<int, std::pmr::string>> pairs(&first);
  pairs.emplace_back(std::pair(1, text));
  CHECK(pairs[0].second.get_allocator().resource() == &first);

  detail::list<detail::table<int>> tables(&first);
  tables.emplace_back(std::uint64_t{3}, &first);
  CHECK(detail::list<detail::table<int>>(tables, &second)[0].resource() == &second);
}

TEST_CASE("a list refuses a size that no table can have", "[core]") {
  detail::list<std::uint64_t> values(std::pmr::new_delete_resource());
  CHECK_THROWS_AS(values.reserve(UINT64_MAX / 4), parameter_error);
}

}}  // namespace inkling::test
