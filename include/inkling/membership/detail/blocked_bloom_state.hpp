#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <inkling/core/bit_array.hpp>
#include <inkling/core/frame.hpp>
#include <inkling/simd/hash_blocks.hpp>
#include <inkling/simd/merge.hpp>
#include <inkling/simd/split_block.hpp>
#include <optional>
#include <string>

namespace inkling::inline v1 {

struct blocked_bloom_filter_options {
  std::uint64_t capacity = 0;  ///< The most distinct keys it will hold. It has no default.
  double false_positive_rate = 0.01;

  friend bool operator==(const blocked_bloom_filter_options&, const blocked_bloom_filter_options&) = default;
};

namespace detail {

inline constexpr std::uint64_t max_split_blocks = (std::uint64_t{1} << 32) - 1;

/// Reads a table of split blocks that lies anywhere.
class blocked_bloom_probe {
 public:
  blocked_bloom_probe(const blocked_bloom_filter_options& goal, bit_span bits) noexcept : goal_(goal), bits_(bits) {}

  static std::optional<blocked_bloom_probe> parse(byte_reader& in) {
    const blocked_bloom_filter_options goal{in.varint("capacity", 1, UINT64_MAX),
                                            in.probability("false_positive_rate")};
    const std::uint64_t blocks = in.varint("the block count", 1, max_split_blocks);
    in.align_table();
    const bit_span bits(in.bytes(blocks, simd::split_block_bytes));
    return in.ok() ? std::optional(blocked_bloom_probe(goal, bits)) : std::nullopt;
  }

  [[nodiscard]] const blocked_bloom_filter_options& parameters() const noexcept { return goal_; }
  [[nodiscard]] bit_span bits() const noexcept { return bits_; }
  [[nodiscard]] bool empty() const noexcept { return bits_.none(); }
  [[nodiscard]] std::uint64_t block_count() const noexcept { return bits_.bytes().size() / simd::split_block_bytes; }
  [[nodiscard]] bool is_cached() const noexcept { return bits_.bytes().size() <= simd::cached_table_bytes; }

  /// Where the key's block starts, in bytes.
  [[nodiscard]] INKLING_INLINE std::size_t offset_of(std::uint64_t hash) const noexcept {
    return to_size((hash >> 32) * block_count() >> 32) * simd::split_block_bytes;
  }
  [[nodiscard]] INKLING_INLINE const std::byte* block_of(std::uint64_t hash) const noexcept {
    return bits_.bytes().data() + offset_of(hash);
  }

  [[nodiscard]] INKLING_INLINE bool may_contain(std::uint64_t hash) const noexcept {
    return simd::split_block_has(simd::baseline{}, block_of(hash), static_cast<std::uint32_t>(hash));
  }

  std::size_t may_contain_block(std::same_as<hash_block> auto ready, hash_block upcoming,
                                std::uint8_t* answers) const noexcept {
    return simd::dispatch([=, table = *this](simd::instruction_set auto isa) INKLING_INLINE_LAMBDA {
      std::size_t hits = 0;
      interleave(
          ready.size(),
          [&](std::size_t index) INKLING_INLINE_LAMBDA {
            const bool hit =
                simd::split_block_has(isa, table.block_of(ready[index]), static_cast<std::uint32_t>(ready[index]));
            answers[index] = hit ? 1 : 0;
            hits += hit ? 1 : 0;
          },
          table.is_cached() ? 0 : upcoming.size(),
          [&](std::size_t index) INKLING_INLINE_LAMBDA { simd::prefetch(table.block_of(upcoming[index])); });
      return hits;
    });
  }

  [[nodiscard]] double false_positive_rate() const noexcept {
    double sum = 0;
    for (std::size_t first = 0; first < bits_.word_count(); first += 4) {
      double chance = 1;
      for (std::size_t pair = 0; pair < 4; ++pair) {
        const std::uint64_t word = bits_.word(first + pair);
        chance *= std::popcount(word >> 32) * std::popcount(word << 32) / (32.0 * 32.0);
      }
      sum += chance;
    }
    return sum / static_cast<double>(block_count());
  }

  [[nodiscard]] double estimated_size() const noexcept {
    const auto bit_count = static_cast<double>(bits_.bit_count());
    return std::log1p(-static_cast<double>(bits_.ones()) / bit_count) / std::log1p(-8 / bit_count);
  }

 private:
  blocked_bloom_filter_options goal_;
  bit_span bits_;
};

class blocked_bloom_state {
 public:
  using options = blocked_bloom_filter_options;
  using probe_type = blocked_bloom_probe;
  static constexpr structure_kind kind = structure_kind::blocked_bloom_filter;
  static constexpr bool needs_options = true;

  blocked_bloom_state(const options& goal, resource_ptr resource)
      : goal_(goal), bits_(4 * blocks_for(goal), resource) {}
  blocked_bloom_state(const probe_type& saved, resource_ptr resource)
      : goal_(saved.parameters()), bits_(saved.bits(), resource) {}
  blocked_bloom_state(const blocked_bloom_state& other, resource_ptr resource)
      : blocked_bloom_state(other.probe(), resource) {}

  static std::size_t heap_bytes_for(const options& goal) {
    return checked_table_bytes(blocks_for(goal), simd::split_block_bytes);
  }

  [[nodiscard]] INKLING_INLINE probe_type probe() const noexcept { return {goal_, bits_.bits()}; }
  [[nodiscard]] options parameters() const noexcept { return goal_; }
  [[nodiscard]] bool empty() const noexcept { return probe().empty(); }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return bits_.size_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return bits_.resource(); }
  [[nodiscard]] bit_array& bits() noexcept { return bits_; }
  [[nodiscard]] std::string describe() const {
    return concat({"capacity ", goal_.capacity, ", rate ", goal_.false_positive_rate});
  }

  INKLING_INLINE bool insert(std::uint64_t hash) noexcept {
    return simd::split_block_add(simd::baseline{}, bits_.bytes().data() + probe().offset_of(hash),
                                 static_cast<std::uint32_t>(hash));
  }

  void insert_block(std::same_as<hash_block> auto ready, hash_block upcoming) noexcept {
    simd::dispatch(
        [=, table = probe(), blocks = bits_.bytes().data()](simd::instruction_set auto isa) INKLING_INLINE_LAMBDA {
          interleave(
              ready.size(),
              [&](std::size_t index) INKLING_INLINE_LAMBDA {
                simd::split_block_add(isa, blocks + table.offset_of(ready[index]),
                                      static_cast<std::uint32_t>(ready[index]));
              },
              table.is_cached() ? 0 : upcoming.size(),
              [&](std::size_t index) INKLING_INLINE_LAMBDA { simd::prefetch(table.block_of(upcoming[index])); });
        });
  }

  void clear() noexcept { bits_.clear(); }

  void merge(const blocked_bloom_state& other) {
    if (goal_ != other.goal_ || heap_bytes() != other.heap_bytes()) {
      fail(errc::incompatible,
           {"cannot merge filters of ", describe(), " and ", other.describe(), "; both need the same options"});
    }
    simd::merge_words(bits_.bytes().data(), other.bits_.bits().bytes().data(), bits_.words().size(), simd::bitwise_or);
  }

  void save(byte_writer& out) const {
    out.varint(goal_.capacity);
    out.fixed(goal_.false_positive_rate);
    out.varint(probe().block_count());
    out.align_table();
    out.bytes(bits_.bits().bytes());
  }

  static std::optional<blocked_bloom_state> load(byte_reader& in, resource_ptr resource) {
    const std::optional<probe_type> saved = probe_type::parse(in);
    return saved ? std::optional(blocked_bloom_state(*saved, resource)) : std::nullopt;
  }

  friend bool operator==(const blocked_bloom_state&, const blocked_bloom_state&) = default;

 private:
  /// A block's load is binomial, and each of its eight words fills on its own.
  static double expected_rate(std::uint64_t key_count, std::uint64_t blocks) noexcept {
    const auto keys = static_cast<double>(key_count);
    const auto rate_at = [](double load) { return std::pow(1 - std::pow(31.0 / 32, load), 8); };
    const auto others = static_cast<double>(blocks - 1);
    if (blocks == 1 || keys > 512 * others) {
      return rate_at(keys / static_cast<double>(blocks));  // concave here, so this errs on the safe side
    }
    double chance = std::exp(keys * std::log1p(-1 / static_cast<double>(blocks)));
    double rate = 0;
    for (int load = 1; load <= 1024; ++load) {
      chance *= (keys - load + 1) / (load * others);
      rate += chance * rate_at(load);
    }
    return rate;
  }

  static std::uint64_t blocks_for(const options& goal) {
    checked_count("capacity", goal.capacity, 1, UINT64_MAX);
    checked_probability("false_positive_rate", goal.false_positive_rate);
    std::uint64_t too_few = 0;
    std::uint64_t enough = max_split_blocks;
    if (expected_rate(goal.capacity, enough) > goal.false_positive_rate) {
      fail(errc::parameter,
           {"a capacity of ", goal.capacity, " at a rate of ", goal.false_positive_rate, " needs more than ",
            max_split_blocks, " blocks; lower the capacity, raise the rate, or use bloom_filter"});
    }
    while (enough - too_few > 1) {
      const std::uint64_t middle = too_few + (enough - too_few) / 2;
      (expected_rate(goal.capacity, middle) > goal.false_positive_rate ? too_few : enough) = middle;
    }
    return enough;
  }

  options goal_;
  bit_array bits_;
};

}  // namespace detail
}  // namespace inkling::inline v1
