#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/core/text_column.hpp>
#include <string>
#include <string_view>
#include <vector>

// What is asked, and the rows that it is asked of, in columns as a database engine holds them.

namespace group_by {

struct query {
  std::vector<std::string> by;  ///< This and the next three are names of columns.
  std::vector<std::string> distinct;
  std::vector<std::string> percentiles;
  std::vector<std::string> top;
  std::vector<double> percents = {50, 90, 99};
  std::size_t top_count = 3;
  std::string null_text;  ///< A field with this text is missing, as an empty one is.

  [[nodiscard]] std::vector<std::string> columns() const {
    std::vector<std::string> all;
    for (const std::vector<std::string>* const names : {&by, &distinct, &percentiles, &top}) {
      all.insert(all.end(), names->begin(), names->end());
    }
    return all;
  }
};

/// Strings in Arrow's layout.
class text_array {
 public:
  void push_back(std::string_view text) {
    bytes_ += text;
    offsets_.push_back(bytes_.size());
  }

  [[nodiscard]] inkling::text_column<std::uint64_t> view() const { return {offsets_, bytes_}; }

 private:
  std::vector<std::uint64_t> offsets_ = {0};
  std::string bytes_;
};

/// The values that are not missing, and the row of each.
template <std::movable Values>
struct column {
  std::vector<std::uint32_t> rows;
  Values values;
};

/// Some thousands of rows, with a column for each that the query names.
struct batch {
  text_array groups;  ///< Each row's `by` fields, with a NUL between them.
  std::vector<column<text_array>> distinct;
  std::vector<column<std::vector<double>>> percentiles;
  std::vector<column<text_array>> top;
};

}  // namespace group_by
