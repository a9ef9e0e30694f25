#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../input.hpp"
#include "csv.hpp"
#include "query.hpp"

namespace group_by {

/// The start of a user's text, for a message.
inline std::string quoted_start(std::string_view text) {
  return '"' + std::string(text.substr(0, 200)) + (text.size() > 200 ? "...\"" : "\"");
}

/// What a file's header says: its delimiter, and where the query's columns are. It turns chunks into batches.
class table_format {
 public:
  /// The delimiter is the one with which the header has the most of the query's columns.
  table_format(std::string file_name, std::string_view file_start, const query& asked, bool has_quotes)
      : file_name_(std::move(file_name)), asked_(&asked) {
    const std::string_view line = header_line(file_start);
    std::ptrdiff_t most_found = -1;
    for (const char delimiter : {'\t', ',', ';', '|'}) {
      std::vector<std::string> names = split_header(file_start, {delimiter, has_quotes});
      const std::ptrdiff_t found = std::ranges::count_if(
          asked.columns(), [&names](const std::string& name) { return std::ranges::find(names, name) != names.end(); });
      if (std::pair(found, names.size()) > std::pair(most_found, header_.size())) {
        most_found = found;
        header_ = std::move(names);
        form_ = {delimiter, has_quotes};
      }
    }
    for (const std::string& name : asked.columns()) {
      if (const std::ptrdiff_t count = std::ranges::count(header_, name); count != 1) {
        throw format_problem(std::string(count == 0 ? "has no column " : "has more than one column ") +
                             quoted_start(name) + "; the first line must name the columns, and is " +
                             quoted_start(line));
      }
      places_.push_back(static_cast<std::size_t>(std::ranges::find(header_, name) - header_.begin()));
    }
  }

  [[nodiscard]] dialect form() const noexcept { return form_; }

  [[nodiscard]] batch parse(chunk records) const try {
    batch rows;
    rows.distinct.resize(asked_->distinct.size());
    rows.percentiles.resize(asked_->percentiles.size());
    rows.top.resize(asked_->top.size());
    const bool starts_file = records.first_line == 1;
    record_parser parser(std::move(records), form_);
    std::vector<std::string_view> fields;
    if (starts_file) {
      parser.next(fields);  // the header
    }
    for (std::uint32_t row = 0; parser.next(fields);) {
      if (fields.size() != header_.size()) {
        parser.fail("the header has " + std::to_string(header_.size()) + " fields, and this row has " +
                    std::to_string(fields.size()));
      }
      if (!is_repeated_header(fields)) {
        add_row(fields, row++, parser, rows);
      }
    }
    return rows;
  } catch (const format_problem& failure) {
    throw std::runtime_error(file_name_ + ": " + failure.what());
  }

 private:
  static std::string_view header_line(std::string_view start) {
    start.remove_prefix(std::min(start.find_first_not_of(" \t\r\n"), start.size()));
    const std::string_view line = example::cleaned(example::take_until(start, '\n'));
    if (line.empty()) {
      throw format_problem("is empty; its first line must name the columns");
    }
    if (line.find('\r') != std::string_view::npos) {
      throw format_problem("has lines that end in CR alone; try: tr '\\r' '\\n' < FILE | group_by ...");
    }
    return line;
  }

  /// No names if the header does not parse with this delimiter.
  static std::vector<std::string> split_header(std::string_view start, dialect form) try {
    record_parser parser({std::string(start)}, form);
    std::vector<std::string_view> fields;
    parser.next(fields);
    return {fields.begin(), fields.end()};
  } catch (const format_problem&) {
    return {};
  }

  /// The header comes again where files were joined, perhaps with a byte-order mark. But a lone field may well be a
  /// key that is spelt like its column.
  [[nodiscard]] bool is_repeated_header(const std::vector<std::string_view>& fields) const {
    return fields.size() > 1 && std::ranges::equal(fields, header_, {}, example::cleaned);
  }

  void add_row(const std::vector<std::string_view>& fields, std::uint32_t row, const record_parser& parser,
               batch& rows) const {
    auto place = places_.begin();
    const auto next_field = [&] {
      const std::string_view field = fields[*place++];
      return field == asked_->null_text ? std::string_view() : field;
    };
    const auto add_to = [&](auto& columns, auto convert) {
      for (auto& each : columns) {
        if (const std::string_view field = next_field(); !field.empty()) {
          each.rows.push_back(row);
          each.values.push_back(convert(field));
        }
      }
    };
    std::string group;
    for (std::size_t index = 0; index < asked_->by.size(); ++index) {
      group.append(index == 0 ? 0 : 1, '\0').append(next_field());
    }
    rows.groups.push_back(group);
    add_to(rows.distinct, std::identity());
    add_to(rows.percentiles, [&parser](std::string_view field) { return number_in(field, parser); });
    add_to(rows.top, std::identity());
  }

  static double number_in(std::string_view field, const record_parser& parser) {
    const std::string text(field);
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (*end != '\0' || !std::isfinite(value)) {
      parser.fail(quoted_start(field) +
                  " is not a number like -1234.5; if it stands for a missing one, give it to --null");
    }
    return value;
  }

  std::string file_name_;
  const query* asked_;
  dialect form_;
  std::vector<std::string> header_;
  std::vector<std::size_t> places_;  // of the query's `columns()`, in that order
};

}  // namespace group_by
