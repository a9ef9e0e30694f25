#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/simd/hash_blocks.hpp>

// A filter's range call. Keys go through three stages in groups of eight: their places are worked out in vector
// registers, their cache lines are fetched, and some groups later the table is probed. Hashing is arithmetic and
// probing is mostly waiting, so in one loop each hides in the other.

namespace inkling::inline v1::detail {

inline constexpr std::size_t group_keys = 8;

/// What the first stage notes for the others: `Count` words for each key of a group.
template <std::size_t Count>
struct group_notes {
  alignas(64) std::uint64_t rows[Count][group_keys];
};

template <class Keys>
concept piped_keys = std::same_as<Keys, hashed_keys> || std::same_as<Keys, word_keys>;

/// `locate(isa, hashes, notes, lane)` fills in a register of keys. The first `lines` rows of the notes are offsets in
/// `bytes`.
template <class Table>
concept piped_table = requires(const Table& table, typename Table::notes& notes) {
  { Table::lines } -> std::convertible_to<std::size_t>;
  { table.bytes } -> std::convertible_to<const std::byte*>;
  { table.size_bytes() } -> std::same_as<std::uint64_t>;
  table.locate(simd::scalar{}, std::uint64_t{}, notes, std::size_t{});
};

namespace simd {

INKLING_INLINE std::size_t count_of(const word_keys& keys) noexcept { return keys.count; }
INKLING_INLINE std::size_t count_of(const hashed_keys& keys) noexcept { return keys.ready.size(); }

/// Calls `step(lane)` with the first lane of each register that a group takes. Wide registers leave no loop.
template <instruction_set Isa>
INKLING_INLINE void for_each_register_of_group(std::invocable<std::size_t> auto&& step) {
  if constexpr (2 * Isa::lanes == group_keys) {
    step(0);
    step(Isa::lanes);
  } else {
    for (std::size_t lane = 0; lane < group_keys; lane += Isa::lanes) {
      step(lane);
    }
  }
}

/// Calls `use_group(index, notes)` for each whole group of keys, and then `use_one(index, hash)` for the rest.
template <instruction_set Isa, piped_keys Keys, piped_table Table>
INKLING_INLINE void pipe(Isa isa, const Keys& keys, const Table& table,
                         std::invocable<std::size_t, const typename Table::notes&> auto&& use_group,
                         std::invocable<std::size_t, std::uint64_t> auto&& use_one) {
  // With about 128 lines on their way, memory delivers as fast as it can.
  constexpr std::size_t ring_groups = Table::lines == 1 ? 16 : 8;
  typename Table::notes ring[ring_groups];
  const bool fetches = table.size_bytes() > cached_table_bytes;
  const std::size_t lead = fetches ? ring_groups - 1 : 3;
  // With neither wide registers nor cache misses, key by key is faster.
  const std::size_t groups = Isa::lanes >= 4 || fetches ? count_of(keys) / group_keys : 0;
  std::size_t reach = groups;
  if constexpr (std::same_as<Keys, hashed_keys>) {
    reach += keys.upcoming.size() / group_keys;
  }
  // Past the end it locates the last group again: under a condition, GCC would rebuild every constant each time.
  const auto locate = [&](std::size_t step) INKLING_INLINE_LAMBDA {
    const std::size_t first = smaller(step, reach - 1) * group_keys;
    if constexpr (std::same_as<Keys, word_keys>) {
      keys.fetch_after(first);
    }
    for_each_register_of_group<Isa>([&](std::size_t lane) INKLING_INLINE_LAMBDA {
      if constexpr (std::same_as<Keys, word_keys>) {
        table.locate(isa, keys.template hashes_at<Isa>(first + lane), ring[step % ring_groups], lane);
      } else {
        const std::size_t ready = groups * group_keys;
        const std::uint64_t* const hashes = first < ready ? &keys.ready[first] : &keys.upcoming[first - ready];
        table.locate(isa, Isa::load(hashes + lane), ring[step % ring_groups], lane);
      }
    });
    if (fetches && step != 0) {  // a step behind, so that the offsets are read from memory and not from lanes
      INKLING_UNROLL
      for (std::size_t line = 0; line < Table::lines; ++line) {
        prefetch_each<group_keys>(table.bytes, ring[(step - 1) % ring_groups].rows[line]);
      }
    }
  };
  for (std::size_t step = 0; step < lead && reach != 0; ++step) {
    locate(step);
  }
  for (std::size_t step = 0; step < groups; ++step) {
    locate(step + lead);
    use_group(step * group_keys, ring[step % ring_groups]);
  }
  for (std::size_t index = groups * group_keys; index < count_of(keys); ++index) {
    if constexpr (std::same_as<Keys, word_keys>) {
      use_one(index, keys.template hashes_at<scalar>(index));
    } else {
      use_one(index, keys.ready[index]);
    }
  }
}

/// The sum of `count` bytes that are 0 or 1.
INKLING_NOINLINE inline std::size_t count_hits(const std::uint8_t* answers, std::size_t count) noexcept {
  constexpr std::size_t stride = 128;  // its sum fits in a byte
  std::size_t hits = 0;
  std::size_t index = 0;
  for (; index + stride <= count; index += stride) {
    std::uint8_t sum = 0;
    for (std::size_t next = 0; next < stride; ++next) {
      sum = static_cast<std::uint8_t>(sum + answers[index + next]);
    }
    hits += sum;
  }
  for (; index < count; ++index) {
    hits += answers[index];
  }
  return hits;
}

/// What an empty filter answers.
std::size_t answer_no(const piped_keys auto& keys, std::uint8_t* answers) noexcept {
  for (std::size_t index = 0, count = count_of(keys); index < count; ++index) {
    answers[index] = 0;
  }
  return 0;
}

/// Writes 0 or 1 for each key, and returns their sum. The table has `answer(isa, notes, answers)` for a group, and
/// `has(isa, hash)` for a key.
template <piped_keys Keys, piped_table Table>
std::size_t look_up(const Keys& keys, const Table& table, std::uint8_t* answers) noexcept {
  dispatch([=](instruction_set auto isa) INKLING_INLINE_LAMBDA {
    pipe(
        isa, keys, table,
        [&](std::size_t index, const typename Table::notes& notes)
            INKLING_INLINE_LAMBDA { table.answer(isa, notes, answers + index); },
        [&](std::size_t index, std::uint64_t hash)
            INKLING_INLINE_LAMBDA { answers[index] = static_cast<std::uint8_t>(table.has(isa, hash)); });
  });
  return count_hits(answers, count_of(keys));
}

}  // namespace simd
}  // namespace inkling::inline v1::detail
