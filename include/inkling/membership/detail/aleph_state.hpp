#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/core/frame.hpp>
#include <inkling/core/math.hpp>
#include <inkling/membership/detail/aleph_table.hpp>
#include <inkling/simd/hash_blocks.hpp>
#include <optional>
#include <string>
#include <utility>

namespace inkling::inline v1 {

struct aleph_filter_options {
  std::uint64_t initial_capacity = 1024;  ///< The keys it holds before it first doubles.
  double false_positive_rate = 0.01;

  friend bool operator==(const aleph_filter_options&, const aleph_filter_options&) = default;
};

namespace detail {

/// Decides how wide the slots are and when the table doubles. A key is kept as a prefix of its address, as long as the
/// table can hold when it is inserted; each doubling then spends one bit of every slot on the larger home number.
class aleph_state {
 public:
  using options = aleph_filter_options;
  static constexpr structure_kind kind = structure_kind::aleph_filter;

  /// The table doubles at this mean load, when 3 entries in 1,000 have spilled from their blocks.
  static constexpr std::uint64_t entries_per_block = 52;
  static constexpr unsigned max_block_bits = 31;
  static constexpr std::uint64_t max_blocks = (std::uint64_t{1} << max_block_bits) - 1;
  /// With fewer bits, so many prefixes turn void that the annex costs more than the slots save.
  static constexpr unsigned min_slot_bits = 9;

  aleph_state(const options& goal, resource_ptr resource) : goal_(goal), table_(first_table(goal, resource)) {}
  aleph_state(const aleph_state& other, resource_ptr resource)
      : goal_(other.goal_), size_(other.size_), table_(other.table_, resource) {}

  [[nodiscard]] options parameters() const noexcept { return goal_; }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return table_.heap_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return table_.resource(); }
  [[nodiscard]] std::string describe() const { return concat({size_, " keys, ", describe_options()}); }
  [[nodiscard]] double false_positive_rate() const noexcept { return table_.covered_share(); }

  [[nodiscard]] INKLING_INLINE bool may_contain(std::uint64_t hash) const noexcept {
    return table_.covers(table_.address_of(hash));
  }

  std::size_t may_contain_each(std::same_as<hashed_keys> auto keys, std::uint8_t* answers) const noexcept {
    const std::size_t ahead = start_fetching(keys.ready.size(), keys.upcoming);
    return simd::dispatch_narrow([=, this](simd::instruction_set auto /*isa*/) INKLING_INLINE_LAMBDA {
      std::size_t hits = 0;
      for (std::size_t index = 0; index < keys.ready.size(); ++index) {
        if (index < ahead) {
          table_.prefetch(table_.address_of(keys.upcoming[index]));
        }
        const auto hit = static_cast<std::uint8_t>(may_contain(keys.ready[index]));
        answers[index] = hit;
        hits += hit;
      }
      return hits;
    });
  }

  void insert(std::uint64_t hash) {
    const std::uint64_t size = checked_total(size_, 1);
    const std::uint64_t address = table_.address_of(hash);
    if (table_.entries() < table_.block_count() * entries_per_block) [[likely]] {
      table_.add(prefix_of(address, table_.full_length()));
    } else {
      double_and_add(address);
    }
    size_ = size;
  }

  void insert_block(std::same_as<hash_block> auto ready, hash_block upcoming) {
    const std::size_t ahead = start_fetching(ready.size(), upcoming);
    for (std::size_t index = 0; index < ready.size(); ++index) {
      if (index < ahead) {
        table_.prefetch(table_.address_of(upcoming[index]));
      }
      insert(ready[index]);
    }
  }

  bool erase(std::uint64_t hash) noexcept {
    const bool found = table_.remove_longest(table_.address_of(hash));
    size_ -= found ? 1 : 0;
    return found;
  }

  /// Goes back to the first size.
  void clear() {
    table_ = aleph_table(first_blocks(goal_), table_.slot_bits(), resource());
    size_ = 0;
  }

  void merge(const aleph_state& other) {
    if (goal_ != other.goal_ || table_.slot_bits() != other.table_.slot_bits()) {
      fail_to_merge(describe_options(), other.describe_options());
    }
    const std::uint64_t size = checked_total(size_, other.size_);
    std::uint64_t blocks = table_.block_count();
    while (blocks < other.table_.block_count() ||
           blocks * entries_per_block < table_.entries() + other.table_.entries()) {
      blocks = doubled(blocks);
    }
    if (this != &other && blocks == table_.block_count() && other.table_.entries() < blocks) {
      // A small filter goes in without a copy of this one: with room for all of it in the annex, nothing can fail.
      table_.reserve(other.table_.entries());
      table_.absorb(other.table_);
    } else {
      aleph_table merged = resized(blocks);
      merged.absorb(other.table_);
      table_ = std::move(merged);
    }
    size_ = size;
  }

  void save(byte_writer& out) const {
    out.varint(goal_.initial_capacity);
    out.fixed(goal_.false_positive_rate);
    out.varint(table_.slot_bits());
    out.varint(table_.block_count());
    out.align_table(aleph_table::bytes_for(table_.block_count(), table_.slot_bits()));
    table_.save(out);
  }

  static std::optional<aleph_state> load(byte_reader& in, resource_ptr resource) {
    const options goal{in.varint("initial_capacity", 1, max_blocks * entries_per_block),
                       in.probability("false_positive_rate")};
    const auto slot_bits = static_cast<unsigned>(in.varint("the slot width", min_slot_bits, max_field_bits));
    const std::uint64_t blocks = in.varint("the block count", 1, low_mask(most_block_bits(slot_bits)));
    in.require(blocks % first_blocks(goal) == 0 && std::has_single_bit(blocks / first_blocks(goal)),
               {"the block count is ", blocks, "; it must be ", first_blocks(goal), " times a power of two"});
    in.align_table(aleph_table::bytes_for(blocks, slot_bits));
    if (!in.holds(aleph_table::bytes_for(blocks, slot_bits))) {
      return std::nullopt;
    }
    aleph_state loaded(goal, aleph_table(blocks, slot_bits, resource));
    loaded.size_ = loaded.table_.load(in);
    return in.ok() ? std::optional(std::move(loaded)) : std::nullopt;
  }

  friend bool operator==(const aleph_state&, const aleph_state&) = default;

 private:
  aleph_state(const options& goal, aleph_table&& entries) noexcept : goal_(goal), table_(std::move(entries)) {}

  static std::uint64_t first_blocks(const options& goal) noexcept {
    return divide_rounding_up(goal.initial_capacity, entries_per_block);
  }

  /// The block number, the home and a slot share the 64 bits of an address.
  static unsigned most_block_bits(unsigned slot_bits) noexcept {
    const unsigned left = 64 - aleph_blocks::home_bits - slot_bits;
    return left < max_block_bits ? left : max_block_bits;
  }

  /// The first keys add 52/64 x 2^-(slot_bits - 1) to the rate, and those of each doubling half as much; erasing only
  /// trades short prefixes for longer ones. The slots are wide enough for every doubling that is possible.
  /// 56 in place of 52 allows for the longest prefixes, among which the hashes do not divide evenly.
  static aleph_table first_table(const options& goal, resource_ptr resource) {
    checked_count("initial_capacity", goal.initial_capacity, 1, max_blocks * entries_per_block);
    checked_probability("false_positive_rate", goal.false_positive_rate);
    const unsigned block_bits = aleph_table::home_bits_for(first_blocks(goal)) - aleph_blocks::home_bits;
    double rate = 1;
    for (unsigned slot_bits = min_slot_bits; most_block_bits(slot_bits) >= block_bits; ++slot_bits) {
      const unsigned doublings = most_block_bits(slot_bits) - block_bits;
      rate = math::ldexp(56.0 / 64 * (2 + doublings), -static_cast<int>(slot_bits));
      if (rate <= goal.false_positive_rate) {
        return {first_blocks(goal), slot_bits, resource};
      }
    }
    fail(errc::parameter, {"false_positive_rate is ", goal.false_positive_rate, "; at an initial_capacity of ",
                           goal.initial_capacity, " it must be above ", rounded{rate}, ", as a hash has only 64 bits"});
  }

  /// How many of `upcoming` are worth fetching. The caller fetches one for each of its `turns`, and this the rest.
  [[nodiscard]] INKLING_INLINE std::size_t start_fetching(std::size_t turns, hash_block upcoming) const noexcept {
    const std::size_t count = heap_bytes() <= simd::cached_table_bytes ? 0 : upcoming.size();
    for (std::size_t index = turns; index < count; ++index) {
      table_.prefetch(table_.address_of(upcoming[index]));
    }
    return count;
  }

  [[nodiscard]] std::uint64_t doubled(std::uint64_t blocks) const {
    if (2 * blocks > low_mask(most_block_bits(table_.slot_bits())) ||
        aleph_table::bytes_for(2 * blocks, table_.slot_bits()) > max_table_bytes) {
      fail(errc::capacity, {"an aleph_filter of ", describe_options(), " cannot grow past ", blocks * entries_per_block,
                            " keys; split the keys among several filters, or raise the rate"});
    }
    return 2 * blocks;
  }

  [[nodiscard]] aleph_table resized(std::uint64_t blocks) const {
    if (blocks == table_.block_count()) {
      return {table_, resource()};
    }
    aleph_table larger(blocks, table_.slot_bits(), resource());
    larger.absorb(table_);
    return larger;
  }

  INKLING_NOINLINE void double_and_add(std::uint64_t address) {
    aleph_table larger(doubled(table_.block_count()), table_.slot_bits(), resource());
    larger.absorb(table_);
    larger.add(prefix_of(address, larger.full_length()));
    table_ = std::move(larger);
  }

  [[nodiscard]] std::string describe_options() const {
    return concat({"initial capacity ", goal_.initial_capacity, ", rate ", goal_.false_positive_rate});
  }

  options goal_;
  std::uint64_t size_ = 0;
  aleph_table table_;
};

}  // namespace detail
}  // namespace inkling::inline v1
