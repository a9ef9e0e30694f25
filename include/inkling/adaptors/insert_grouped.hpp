#pragma once

#include <concepts>
#include <cstddef>
#include <inkling/adaptors/detail/grouped/grouped_rows.hpp>
#include <inkling/core/error.hpp>
#include <inkling/core/text_column.hpp>
#include <ranges>
#include <vector>

namespace inkling { inline namespace v1 {

/// A random-access range of one structure, or of pointers to it, that takes the elements of `Keys`.
template <class Sketches, class Keys>
concept group_sketches =
    std::ranges::random_access_range<Sketches> && std::ranges::sized_range<Sketches> &&
    requires(detail::sketch_in<Sketches>& sketch, const std::ranges::range_value_t<Keys>& key) { sketch.insert(key); };

/// The same as `sketches[groups[i]].insert(keys[i])` for each row i, but faster: it hashes many keys at once, and
/// fetches each sketch from memory while earlier rows are inserted.
/// Ranges of different lengths, a group past the end and a null pointer are each a parameter_error, and then nothing is
/// inserted. If an insert throws, the rows before it are inside.
///
///     std::vector<inkling::hyperloglog<std::string>> visitors(pages);
///     inkling::insert_grouped(visitors, page_of_row, inkling::text_column(offsets, bytes));
template <std::ranges::forward_range Keys, group_sketches<Keys> Sketches, std::ranges::forward_range Groups>
  requires std::integral<std::ranges::range_value_t<Groups>>
void insert_grouped(Sketches&& sketches, Groups&& groups, Keys&& keys) {
  if constexpr (std::ranges::random_access_range<Groups>) {
    const detail::grouped_rows rows(sketches, groups);
    if (const auto key_count = static_cast<std::size_t>(std::ranges::distance(keys)); key_count != rows.size()) {
      detail::fail(errc::parameter,
                   {"there are ", rows.size(), " groups and ", key_count, " keys; a row needs one of each"});
    }
    detail::insert_rows(rows, keys);
  } else {
    std::vector<std::ranges::range_value_t<Groups>> listed(static_cast<std::size_t>(std::ranges::distance(groups)));
    std::ranges::copy(groups, listed.begin());
    insert_grouped(sketches, listed, keys);
  }
}

}}  // namespace inkling::v1
