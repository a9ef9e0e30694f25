#pragma once

#include <concepts>
#include <cstddef>
#include <inkling/core/config.hpp>
#include <span>

namespace inkling { inline namespace v1 { namespace detail {

/// How many elements pass a test that the first ones pass and the others fail. Unlike `std::partition_point` it does
/// not branch on the test, whose outcome no CPU can predict.
template <class Element, std::predicate<const Element&> Test>
INKLING_INLINE std::size_t count_leading(std::span<const Element> elements, Test passes) {
  if (elements.empty()) {
    return 0;
  }
  const Element* first = elements.data();
  for (std::size_t left = elements.size(); left > 1; left -= left / 2) {
    first += (left / 2) & (0 - std::size_t{passes(first[left / 2])});  // GCC would make a branch of a ternary
  }
  return static_cast<std::size_t>(first - elements.data()) + (passes(*first) ? 1 : 0);
}

}}}  // namespace inkling::v1::detail
