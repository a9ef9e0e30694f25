#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/byte_reader.hpp>
#include <inkling/core/detail/byte_writer.hpp>
#include <inkling/quantile/detail/ddsketch/bin_store.hpp>
#include <vector>

// One sign's bins in a frame. docs/formats/ddsketch.md has the layout.

namespace inkling { inline namespace v1 { namespace detail {

inline void save_bins(byte_writer& out, const ordered_bins& ordered) {
  const std::vector<indexed_count> bins = ordered.list();
  const bool collapsed = ordered.collapsed_through() != no_bin;
  out.varint(2 * std::uint64_t{bins.size()} + (collapsed ? 1 : 0));
  if (bins.empty()) {
    return;
  }
  std::int32_t next = bins.front().index;
  out.signed_varint(next);
  if (collapsed) {
    out.varint(static_cast<std::uint64_t>(ordered.collapsed_through() - next));
  }
  for (const auto [index, count] : bins) {
    if (index != next) {
      out.varint(0);
      out.varint(static_cast<std::uint64_t>(index - next));
    }
    out.varint(count);
    next = index + 1;
  }
}

struct loaded_bins {
  std::vector<indexed_count> bins;
  std::int32_t collapsed_through = no_bin;
};

/// Adds the counts to `total_count`. Version 1 has a count for every bin from the lowest to the highest.
inline loaded_bins load_bins(byte_reader& in, bin_rules rules, std::uint64_t& total_count) {
  const bool skips_gaps = in.version() != 1;
  const auto limit = static_cast<std::uint64_t>(rules.max_bins);
  const std::uint64_t header = in.varint("the doubled bin count", 0, 2 * limit + 1);
  const std::uint64_t size = header / 2;
  const bool collapsed = header % 2 != 0;
  in.require(!collapsed || (skips_gaps ? size != 0 : size == limit), {"a collapsed store cannot have ", size, " bins"});
  if (size == 0) {
    return {};
  }
  const std::int64_t low = in.signed_varint();
  const std::uint64_t collapsed_above_low = collapsed && skips_gaps ? in.varint() : 0;
  const std::int64_t highest = rules.mapping.highest_index();
  if (!in.holds(size) || !in.require(low >= rules.mapping.lowest_index() && low <= highest,
                                     {"bin ", low, " lies outside the range of a double"})) {
    return {};
  }
  loaded_bins loaded;
  loaded.bins.reserve(to_size(size));
  std::int64_t high = low - 1;
  for (std::uint64_t done = 0; done < size && in.ok(); ++done) {
    std::uint64_t count = in.varint("a bin's count", 0, UINT64_MAX - total_count);
    if (count == 0 && skips_gaps) {
      high += static_cast<std::int64_t>(in.varint("a gap between bins", 1, limit));
      count = in.varint("a bin's count", 1, UINT64_MAX - total_count);
    }
    ++high;
    if (high > highest || high - low >= rules.max_bins) {
      in.refuse({"the bins from ", low, " to ", high, " pass max_bins or the range of a double"});
    } else if (count != 0) {
      loaded.bins.push_back({static_cast<std::int32_t>(high), count});
      total_count += count;
    }
  }
  in.require(!loaded.bins.empty() && loaded.bins.front().index == low && loaded.bins.back().index == high,
             {"a store's first or last bin is empty"});
  if (!in.require(collapsed_above_low <= static_cast<std::uint64_t>(high - low),
                  {"a store has collapsed past its highest bin"})) {
    return {};
  }
  if (collapsed) {
    loaded.collapsed_through = static_cast<std::int32_t>(low + static_cast<std::int64_t>(collapsed_above_low));
  }
  return loaded;
}

}}}  // namespace inkling::v1::detail
