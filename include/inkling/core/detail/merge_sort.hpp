#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <inkling/core/detail/bits.hpp>
#include <inkling/core/detail/table.hpp>

namespace inkling { inline namespace v1 { namespace detail {

/// A stable sort, which compiles in a fraction of the time of `std::sort`. It is linear on values that are in order or
/// all equal. `scratch` has room for `count` values.
template <table_element T, std::predicate<const T&, const T&> Less>
void merge_sort(T* values, std::size_t count, T* scratch, Less less) {
  for (std::size_t width = 1; width < count; width *= 2) {
    for (std::size_t middle = width; middle < count; middle += 2 * width) {
      if (!less(values[middle], values[middle - 1])) {
        continue;
      }
      const std::size_t right_count = (std::min)(width, count - middle);
      for (std::size_t index = 0; index < right_count; ++index) {
        scratch[index] = values[middle + index];
      }
      // From the back, so that the left half stays where it is until it has to move.
      T* const first = values + (middle - width);
      for (std::size_t left = width, right = right_count; right != 0;) {
        T& target = first[left + right - 1];
        target = left != 0 && less(scratch[right - 1], first[left - 1]) ? first[--left] : scratch[--right];
      }
    }
  }
}

}}}  // namespace inkling::v1::detail
