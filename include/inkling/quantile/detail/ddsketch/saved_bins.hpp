#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/byte_reader.hpp>
#include <inkling/core/detail/byte_writer.hpp>
#include <inkling/quantile/detail/ddsketch/ordered_bins.hpp>
#include <utility>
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
  constexpr std::size_t part_bytes = 512;
  std::byte encoded[part_bytes + 3 * max_varint_bytes];
  std::size_t size = 0;
  for (const auto [index, count] : bins) {
    const auto gap = static_cast<std::uint32_t>(index - next);
    if ((gap | count) < 0x80) [[likely]] {  // with no branch on the gap, which would be a coin toss
      const unsigned gap_bytes = 2 * static_cast<unsigned>(gap != 0);
      store_le(encoded + size, static_cast<std::uint32_t>(gap << 8 | count << 8 * gap_bytes));
      size += gap_bytes + 1;
    } else {
      if (gap != 0) {
        encoded[size++] = std::byte{0};
        size += store_varint(encoded + size, gap);
      }
      size += store_varint(encoded + size, count);
    }
    next = index + 1;
    if (size >= part_bytes) {
      out.bytes({encoded, std::exchange(size, 0)});
    }
  }
  out.bytes({encoded, size});
}

/// Bins that were checked, and are still in the caller's bytes. Version 1 has a count for every bin of the range.
struct saved_bins {
  bin_range range;
  std::int32_t collapsed_through = no_bin;
  std::size_t size = 0;  ///< No more bins than this are occupied.
  const std::byte* varints = nullptr;
  bool skips_gaps = true;

  /// Adds the counts to `total`.
  static saved_bins parse(byte_reader& in, const log_mapping& mapping, std::uint64_t max_bins, std::uint64_t& total) {
    const bool skips_gaps = in.version() != 1;
    const std::uint64_t header = in.varint("the doubled bin count", 0, 2 * max_bins + 1);
    const std::uint64_t size = header / 2;
    const bool collapsed = header % 2 != 0;
    in.require(!collapsed || (skips_gaps ? size != 0 : size == max_bins),
               {"a collapsed store cannot have ", size, " bins"});
    if (size == 0) {
      return {};
    }
    const std::int64_t low = in.signed_varint();
    const std::uint64_t collapsed_above_low = collapsed && skips_gaps ? in.varint() : 0;
    const std::int64_t highest = mapping.highest_index();
    if (!in.holds(size) || !in.require(low >= mapping.lowest_index() && low <= highest,
                                       {"bin ", low, " lies outside the range of a double"})) {
      return {};
    }
    const std::size_t start = in.position();
    std::uint64_t width = size;
    std::uint64_t room = UINT64_MAX - total;
    for (std::uint64_t done = 0; done < size && in.ok(); ++done) {
      std::uint64_t count = in.varint();
      if (count == 0) {
        const bool is_end = done == 0 || (!skips_gaps && done == size - 1);
        if (skips_gaps) {
          const std::uint64_t gap = in.varint();
          count = in.varint();
          width += gap;  // at most 2^30 gaps of 2^30
          if (gap == 0 || gap > max_bins || count == 0) {
            in.refuse({"a gap of ", gap, " bins ends at a count of ", count, "; it must be from 1 to ", max_bins,
                       ", and end at an occupied bin"});
          }
        }
        if (is_end) {
          in.refuse({"a store's first or last bin is empty"});
        }
      }
      if (count > room) {
        in.refuse({"a bin's count is ", count, "; it must be from 0 to ", room});
      }
      room -= count;
    }
    total = UINT64_MAX - room;
    if (!in.require(width <= max_bins && width - 1 <= static_cast<std::uint64_t>(highest - low),
                    {"the ", width, " bins from ", low, " on pass max_bins or the range of a double"}) ||
        !in.require(collapsed_above_low < width, {"a store has collapsed past its highest bin"})) {
      return {};
    }
    const auto above_low = [low](std::uint64_t steps) {
      return static_cast<std::int32_t>(low + static_cast<std::int64_t>(steps));
    };
    return {{above_low(0), above_low(width - 1)},
            collapsed ? above_low(collapsed_above_low) : no_bin,
            to_size(size),
            in.read_since(start).data(),
            skips_gaps};
  }

  /// Visits the bins as they rise. In version 1, some of them are empty.
  template <std::invocable<indexed_count> Visit>
  INKLING_INLINE void for_each(Visit visit) const {
    const std::byte* next = varints;
    std::int32_t index = range.low;
    for (std::size_t left = size; left != 0; --left, ++index) {
      std::uint64_t count = take_varint(next);
      if (count == 0 && skips_gaps) {
        index += static_cast<std::int32_t>(take_varint(next));
        count = take_varint(next);
      }
      visit(indexed_count{index, count});
    }
  }

  /// The occupied bins.
  [[nodiscard]] std::vector<indexed_count> list() const {
    std::vector<indexed_count> bins(size);
    auto end = bins.begin();
    for_each([&end](indexed_count bin) {
      *end = bin;
      end += bin.count != 0 ? 1 : 0;
    });
    bins.erase(end, bins.end());
    return bins;
  }
};

}}}  // namespace inkling::v1::detail
