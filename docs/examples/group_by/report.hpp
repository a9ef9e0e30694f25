#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iostream>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "../common.hpp"
#include "aggregation.hpp"

// The answers as tab-separated lines. Tabs and line breaks in users' text are escaped, as all control characters are.

namespace group_by {

inline void print_header(const query& asked) {
  for (const std::string& name : asked.by) {
    std::cout << example::printable(name) << '\t';
  }
  std::cout << "rows";
  for (const std::string& name : asked.distinct) {
    std::cout << "\tdistinct(" << example::printable(name) << ')';
  }
  for (const std::string& name : asked.percentiles) {
    for (const double percent : asked.percents) {
      std::cout << "\tp" << percent << '(' << example::printable(name) << ')';
    }
  }
  for (const std::string& name : asked.top) {
    std::cout << "\ttop(" << example::printable(name) << ')';
  }
  std::cout << '\n';
}

template <class Number>
  requires std::is_arithmetic_v<Number>
void print_estimate(Number value, Number lower, Number upper, bool with_bounds) {
  std::cout << value;
  if (with_bounds) {
    std::cout << " [" << lower << ", " << upper << ']';
  }
}

/// A count that is not exact is always printed as a range, since that may be wide.
inline void print_top(const std::vector<top_sketch::entry>& entries) {
  for (const top_sketch::entry& entry : entries) {
    std::cout << (&entry == entries.data() ? "" : ", ") << example::printable(entry.key) << " (";
    if (entry.count.lower != entry.count.upper) {
      std::cout << entry.count.lower << " to ";
    }
    std::cout << entry.count.upper << ')';
  }
}

inline void print_group(const query& asked, const group_answers& found, bool with_bounds) {
  std::string_view by_fields = found.group;
  for (std::size_t index = 0; index < asked.by.size(); ++index) {
    std::cout << example::printable(example::take_until(by_fields, '\0')) << '\t';
  }
  std::cout << found.row_count;
  for (const inkling::bounded<double>& count : found.distinct) {
    std::cout << '\t';
    print_estimate(std::llround(count.value), std::llround(count.lower), std::llround(count.upper), with_bounds);
  }
  for (const std::vector<inkling::bounded<double>>& values : found.percentiles) {
    for (std::size_t index = 0; index < asked.percents.size(); ++index) {
      std::cout << '\t';
      if (!values.empty()) {
        print_estimate(values[index].value, values[index].lower, values[index].upper, with_bounds);
      }
    }
  }
  for (const std::vector<top_sketch::entry>& entries : found.top) {
    std::cout << '\t';
    print_top(entries);
  }
  std::cout << '\n';
}

inline void print_report(const query& asked, std::vector<group_answers> groups, bool with_bounds) {
  std::ranges::sort(groups, {}, &group_answers::group);
  if (groups.empty() && asked.by.empty()) {  // as in SQL, a table with no rows is still one group
    groups.push_back({.group = "", .row_count = 0});
    groups[0].distinct.resize(asked.distinct.size());
    groups[0].percentiles.resize(asked.percentiles.size());
    groups[0].top.resize(asked.top.size());
  }
  print_header(asked);
  for (const group_answers& found : groups) {
    print_group(asked, found, with_bounds);
  }
}

}  // namespace group_by
