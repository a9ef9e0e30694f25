#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/interop/detail/datasketches/datasketches_common.hpp>
#include <inkling/quantile/detail/kll/kll_state.hpp>
#include <optional>
#include <span>
#include <vector>

// DataSketches' KLL. Its levels lie at the end of an array of their summed capacities, and it stores where each starts.

namespace inkling { inline namespace v1 { namespace detail::datasketches::kll {

inline constexpr unsigned empty_flag = 1;
inline constexpr unsigned sorted_flag = 2;  // of level 0
inline constexpr unsigned single_flag = 4;
inline constexpr unsigned doubles_flag = 8;  // only some releases of Java set it

inline constexpr unsigned short_words = 2;
inline constexpr unsigned full_words = 5;
inline constexpr unsigned max_levels = 61;

constexpr std::uint32_t total_capacity(std::uint64_t k, std::size_t height) noexcept {
  std::size_t total = 0;
  for (unsigned depth = 0; depth < height; ++depth) {
    total += kll_level_capacity(k, depth);
  }
  return static_cast<std::uint32_t>(total);
}

struct header {
  unsigned k = kll_min_k;
  std::uint64_t count = 0;
  unsigned height = 1;
  std::uint32_t starts[max_levels + 1] = {};
  bool has_extremes = false;
};

inline header read_fields(byte_reader& in) {
  const preamble start = read_preamble(in, family::kll, 1, 2);
  const unsigned flags = read_flags(in, empty_flag | sorted_flag | single_flag | doubles_flag);
  header head;
  head.k = read_within<std::uint16_t>(in, "k", kll_min_k, kll_max_k);
  read_within<std::uint8_t>(in, "the least level width", kll_min_k, kll_min_k);
  in.bytes(1);
  head.has_extremes = (flags & (empty_flag | single_flag)) == 0;
  require_words(in, start, head.has_extremes ? full_words : short_words);
  if (!head.has_extremes) {
    head.count = head.starts[1] = (flags & empty_flag) != 0 ? 0 : 1;
    return head;
  }
  head.count = in.fixed<std::uint64_t>();
  // The error is that of the coarsest sketch that was merged in, so our bounds must come from its k.
  const unsigned least_k = read_within<std::uint16_t>(in, "the least k merged in", kll_min_k, head.k);
  head.height = read_within<std::uint8_t>(in, "the number of levels", 1, max_levels);
  in.bytes(1);
  in.array(std::span(head.starts, head.height));
  head.starts[head.height] = total_capacity(head.k, head.height);
  for (unsigned level = 0; level < head.height; ++level) {
    in.require(head.starts[level] <= head.starts[level + 1],
               {"level ", level, " starts at ", head.starts[level], ", after its end at ", head.starts[level + 1]});
  }
  head.k = least_k;
  return head;
}

template <item T, std::move_constructible State>
std::optional<State> read(byte_reader& in, resource_ptr resource) {
  const header head = read_fields(in);
  const std::size_t extremes = head.has_extremes ? 2 : 0;
  const std::size_t count = extremes + head.starts[head.height] - head.starts[0];
  if (!require_items<T>(in, count)) {
    return std::nullopt;
  }
  if (count == 0) {
    return State(head.k, 0, {}, resource);
  }
  std::vector<T> items;
  items.reserve(count);
  while (items.size() < count) {
    items.push_back(read_item<T>(in));
  }
  std::span<const T> levels[max_levels];
  for (unsigned level = 0; level < head.height; ++level) {
    levels[level] = {items.data() + extremes + (head.starts[level] - head.starts[0]),
                     head.starts[level + 1] - head.starts[level]};
  }
  std::optional<State> state =
      State::from_levels(in, head.k, items[0], items[extremes / 2], {levels, head.height}, resource);
  if (state) {
    in.require(state->count() == head.count, {"the levels weigh ", state->count(), "; the header says ", head.count});
  }
  return state;
}

template <item T, std::predicate<const T&, const T&> Compare>
void write(byte_writer& out, const kll_state<T, Compare>& state) {
  const auto k = static_cast<std::uint16_t>(state.k());
  const bool single = state.count() == 1;
  write_preamble(out, family::kll, {state.count() > 1 ? full_words : short_words, single ? 2U : 1U});
  write_bytes(out, {state.empty() ? empty_flag : (single ? single_flag : 0)});
  out.fixed(k);
  write_bytes(out, {kll_min_k, 0});
  if (single) {
    write_item(out, state.lowest());
  }
  if (state.count() <= 1) {
    return;
  }
  const std::vector<std::vector<T>> levels = state.plain_levels();
  if (levels.size() > max_levels) {
    fail(errc::incompatible, {"the sketch has ", levels.size(), " levels; DataSketches takes at most ", max_levels});
  }
  out.fixed(state.count());
  out.fixed(k);
  write_bytes(out, {static_cast<unsigned>(levels.size()), 0});
  std::size_t start = total_capacity(k, levels.size());
  for (const std::vector<T>& level : levels) {
    start -= level.size();
  }
  for (const std::vector<T>& level : levels) {
    out.fixed(static_cast<std::uint32_t>(start));
    start += level.size();
  }
  write_item(out, state.lowest());
  write_item(out, state.highest());
  for (const std::vector<T>& level : levels) {
    for (const T& value : level) {
      write_item(out, value);
    }
  }
}

}}}  // namespace inkling::v1::detail::datasketches::kll
