#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <inkling/core/detail/byte_reader.hpp>
#include <inkling/core/detail/merge_sort.hpp>
#include <inkling/core/detail/table.hpp>
#include <inkling/membership/detail/aleph/aleph_annex.hpp>
#include <inkling/membership/detail/aleph/aleph_block.hpp>
#include <inkling/simd/dispatch.hpp>
#include <span>

namespace inkling { inline namespace v1 { namespace detail {

/// A multiset of prefixes, of any length up to `full_length()`, that says whether an address starts with one.
/// The leading bits of an address name a block and a home in it; a slot holds the rest of the prefix.
/// A prefix too short to name one home is void: it sets the void bit of every home under it, so that a lookup need not
/// look for it, and waits in the annex for an erase. Any other prefix is in the annex only while its block is full.
class aleph_table {
 public:
  INKLING_NOINLINE aleph_table(std::uint64_t block_count, unsigned slot_bits, resource_ptr resource)
      : blocks_(slot_bits),
        block_count_(block_count),
        home_bits_(home_bits_for(block_count)),
        bytes_(bytes_for(block_count, slot_bits), resource),
        annex_(home_bits_, resource) {}
  aleph_table(const aleph_table& other, resource_ptr resource)
      : blocks_(other.blocks_),
        block_count_(other.block_count_),
        home_bits_(other.home_bits_),
        used_slots_(other.used_slots_),
        bytes_(other.bytes_, resource),
        annex_(other.annex_, resource) {}

  static unsigned home_bits_for(std::uint64_t block_count) noexcept {
    return 64 - static_cast<unsigned>(std::countl_zero(block_count)) + aleph_blocks::home_bits;
  }
  static std::uint64_t bytes_for(std::uint64_t block_count, unsigned slot_bits) noexcept {
    return packed_bytes(8 * block_count * aleph_blocks(slot_bits).block_bytes());
  }

  [[nodiscard]] std::uint64_t block_count() const noexcept { return block_count_; }
  [[nodiscard]] unsigned slot_bits() const noexcept { return blocks_.slot_bits(); }
  [[nodiscard]] unsigned full_length() const noexcept { return home_bits_ + slot_bits() - 1; }
  /// Copies that the annex counts take no room, so they are left out.
  [[nodiscard]] std::uint64_t entries() const noexcept { return used_slots_ + annex_.size(); }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return bytes_.size_bytes() + annex_.heap_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return bytes_.resource(); }

  [[nodiscard]] bool has_shape(std::uint64_t block_count, unsigned slot_bits) const noexcept {
    return bytes_.size() != 0 && block_count_ == block_count && blocks_.slot_bits() == slot_bits;
  }
  /// The share of all addresses that a prefix of full length covers.
  [[nodiscard]] double share_of_one() const noexcept {
    return std::ldexp(1 / static_cast<double>(block_count_ * aleph_blocks::homes), 1 - static_cast<int>(slot_bits()));
  }

  /// Scales a hash down to the addresses that there are blocks for. Doubling the blocks changes no address.
  [[nodiscard]] INKLING_INLINE std::uint64_t address_of(std::uint64_t hash) const noexcept {
    return multiply_high(hash, block_count_ << block_shift());
  }

  INKLING_INLINE void prefetch(std::uint64_t address) const noexcept {
    const std::byte* const block = block_of(address);
    simd::prefetch(block);
    simd::prefetch(block + blocks_.block_bytes() / 2);
    simd::prefetch(block + blocks_.block_bytes() - 1);
  }

  [[nodiscard]] INKLING_INLINE bool covers(std::uint64_t address) const noexcept {
    const std::byte* const block = block_of(address);
    const unsigned home = home_of(address);
    simd::prefetch(block + blocks_.block_bytes() / 2);  // with the two ends, read next, all its lines come at once
    if (blocks_.is_full(block) && longest_spilled(address) != 0) [[unlikely]] {
      return true;
    }
    const std::uint64_t in_slots = blocks_.has(block, home, rest_of(address)) ? 1 : 0;
    return ((in_slots | aleph_blocks::voids(block) >> home) & 1) != 0;
  }

  /// The prefix must not be void.
  INKLING_INLINE void add(std::uint64_t prefix) {
    if (blocks_.is_full(block_of(prefix))) [[unlikely]] {
      add_to_annex({prefix, 1});
    } else {
      add_to_block(prefix);
    }
  }

  /// Removes the longest prefix that `address` starts with. If that was another key's, then this key's own prefix,
  /// being as short or shorter, covers the other key from now on.
  bool remove_longest(std::uint64_t address) noexcept {
    std::byte* const block = block_of(address);
    const unsigned home = home_of(address);
    std::uint64_t longest = 0;
    aleph_blocks::cursor found{};
    for (auto at = aleph_blocks::start_of(block, home); aleph_blocks::is_entry(block, at); ++at.bit, ++at.slot) {
      const std::uint64_t prefix = join(address >> (64 - home_bits_), blocks_.entry(block, at.slot));
      if (starts_with_prefix(address, prefix) && prefix_tail(prefix) < prefix_tail(longest)) {
        longest = prefix;
        found = at;
      }
    }
    const bool was_full = blocks_.is_full(block);
    const std::uint64_t spilled = was_full ? longest_spilled(address) : 0;
    if (prefix_tail(spilled) < prefix_tail(longest)) {
      annex_.remove(spilled);
    } else if (longest != 0) {
      blocks_.remove(block, found);
      --used_slots_;
      if (was_full) {
        refill(address);
      }
    } else if ((aleph_blocks::voids(block) >> home & 1) != 0) {
      remove_void(address);
    } else {
      return false;
    }
    return true;
  }

  /// After this, absorbing `entries` allocates nothing.
  void reserve(std::uint64_t entries) { annex_.reserve(entries); }

  /// Takes the contents of a table of the same shape, and keeps its own memory. A failure changes nothing.
  void assign(const aleph_table& other) {
    annex_.assign(other.annex_);
    std::memcpy(bytes_.data(), other.bytes_.data(), bytes_.size());
    used_slots_ = other.used_slots_;
  }

  /// Adds all of another table, which has as many blocks as this one or a power of two times fewer, and no longer
  /// prefixes.
  void absorb(const aleph_table& other) {
    other.for_each_in_blocks([this](std::uint64_t prefix) INKLING_INLINE_LAMBDA {
      if (annex_.is_void(prefix)) [[unlikely]] {
        add_to_annex({prefix, 1});
      } else {
        add(prefix);
      }
    });
    // All go in before any moves to a block, so the result does not depend on the order of the annex.
    other.annex_.for_each([this](counted_prefix item) { add_to_annex(item); });
    other.annex_.for_each([this](counted_prefix item) { refill(item.prefix); });
  }

  /// Void bits count exactly; the other prefixes are taken to overlap at random.
  [[nodiscard]] double covered_share() const noexcept {
    double tails = 0;
    std::uint64_t previous = 0;
    for_each_in_blocks([&](std::uint64_t prefix) {
      tails += prefix != previous ? static_cast<double>(prefix_tail(prefix)) + 1 : 0;
      previous = prefix;
    });
    annex_.for_each([&](counted_prefix item) {
      tails += annex_.is_void(item.prefix) ? 0 : static_cast<double>(prefix_tail(item.prefix)) + 1;
    });
    double voids = 0;
    for (std::uint64_t index = 0; index < block_count_; ++index) {
      voids += std::popcount(aleph_blocks::voids(block_at(index)));
    }
    voids /= static_cast<double>(block_count_ * aleph_blocks::homes);
    return voids - (1 - voids) * std::expm1(-tails / static_cast<double>(block_count_ << block_shift()));
  }

  void save(byte_writer& out) const {
    out.bytes(bytes_.span());
    table<std::uint64_t> prefixes(annex_.size(), uninitialized, std::pmr::new_delete_resource());
    table<std::uint64_t> scratch(annex_.size(), uninitialized, prefixes.resource());
    std::uint64_t* next = prefixes.data();
    annex_.for_each([&](counted_prefix item) { *next++ = item.prefix; });
    merge_sort(prefixes.data(), prefixes.size(), scratch.data(),
               [](std::uint64_t left, std::uint64_t right) { return left < right; });
    out.varint(prefixes.size());
    for (const std::uint64_t prefix : prefixes) {
      out.fixed(prefix);
      out.varint(annex_.copies_of(prefix));
    }
  }

  /// Fills a new table with what `save` wrote, and returns the number of copies of all prefixes.
  std::uint64_t load(byte_reader& in) {
    const std::span<const std::byte> saved = in.bytes(bytes_.size());
    std::memcpy(bytes_.data(), saved.data(), saved.size() - 8);
    bool sound = true;
    for (std::uint64_t index = 0; index < block_count_; ++index) {
      sound &= blocks_.is_sound(block_at(index));
      used_slots_ += aleph_blocks::used(block_at(index));
      aleph_blocks::set_voids(block_at(index), 0);  // the annex sets them again, to be compared
    }
    in.require(sound, {"a block's directory does not agree with its slots"});
    const std::uint64_t copies = load_annex(in);
    in.require(std::memcmp(bytes_.data(), saved.data(), saved.size()) == 0,
               {"the void bits do not agree with the void prefixes, or the padding after the blocks is not zero"});
    return copies;
  }

  friend bool operator==(const aleph_table& left, const aleph_table& right) noexcept {
    return left.block_count_ == right.block_count_ && left.bytes_ == right.bytes_ && left.annex_ == right.annex_;
  }

 private:
  [[nodiscard]] unsigned block_shift() const noexcept { return 64 - home_bits_ + aleph_blocks::home_bits; }
  [[nodiscard]] const std::byte* block_at(std::uint64_t index) const noexcept {
    return bytes_.data() + to_size(index) * blocks_.block_bytes();
  }
  [[nodiscard]] std::byte* block_at(std::uint64_t index) noexcept {
    return bytes_.data() + to_size(index) * blocks_.block_bytes();
  }
  [[nodiscard]] const std::byte* block_of(std::uint64_t address) const noexcept {
    return block_at(address >> block_shift());
  }
  [[nodiscard]] std::byte* block_of(std::uint64_t address) noexcept { return block_at(address >> block_shift()); }
  [[nodiscard]] unsigned home_of(std::uint64_t address) const noexcept {
    return static_cast<unsigned>(address >> (64 - home_bits_)) % aleph_blocks::homes;
  }
  /// The bits that a slot holds.
  [[nodiscard]] std::uint64_t rest_of(std::uint64_t address) const noexcept {
    return address << home_bits_ >> (64 - slot_bits());
  }
  /// The whole prefix, from the number of its home in the table and its slot.
  [[nodiscard]] std::uint64_t join(std::uint64_t home, std::uint64_t rest) const noexcept {
    return (home << slot_bits() | rest) << (63 - full_length());
  }

  template <std::invocable<std::uint64_t> Visit>
  void for_each_in_blocks(Visit&& visit) const {
    for (std::uint64_t index = 0; index < block_count_; ++index) {
      blocks_.for_each(block_at(index), [&](unsigned home, std::uint64_t rest) INKLING_INLINE_LAMBDA {
        visit(join(index * aleph_blocks::homes + home, rest));
      });
    }
  }

  INKLING_NOINLINE void add_to_block(std::uint64_t prefix) noexcept {
    blocks_.add(block_of(prefix), home_of(prefix), rest_of(prefix));
    ++used_slots_;
  }

  INKLING_NOINLINE void add_to_annex(counted_prefix item) {
    annex_.add(item);
    if (annex_.is_void(item.prefix)) {
      const std::uint64_t first = item.prefix & ~prefix_tail(item.prefix);
      const std::uint64_t last = item.prefix | prefix_tail(item.prefix);
      const std::uint64_t homes = UINT64_MAX >> (63 - home_of(last)) & UINT64_MAX << home_of(first);
      for (std::uint64_t index = first >> block_shift(); index <= last >> block_shift(); ++index) {
        aleph_blocks::set_voids(block_at(index), aleph_blocks::voids(block_at(index)) | homes);
      }
    }
  }

  /// Zero if there is none.
  [[nodiscard]] INKLING_NOINLINE std::uint64_t longest_spilled(std::uint64_t address) const noexcept {
    std::uint64_t longest = 0;
    annex_.for_each_spilled(address, [&](std::uint64_t prefix) {
      if (starts_with_prefix(address, prefix) && prefix_tail(prefix) < prefix_tail(longest)) {
        longest = prefix;
      }
    });
    return longest;
  }

  /// Moves spilled prefixes, smallest first, into the free slots of the block of `address`.
  void refill(std::uint64_t address) noexcept {
    while (!blocks_.is_full(block_of(address))) {
      std::uint64_t smallest = 0;
      annex_.for_each_spilled(
          address, [&](std::uint64_t prefix) { smallest = smallest == 0 || prefix < smallest ? prefix : smallest; });
      if (smallest == 0) {
        return;
      }
      annex_.remove(smallest);
      add_to_block(smallest);
    }
  }

  /// The length of the longest void prefix that `address` starts with, or zero.
  [[nodiscard]] unsigned longest_void(std::uint64_t address) const noexcept {
    unsigned length = home_bits_ - 1;
    while (length != 0 && annex_.copies_of(prefix_of(address, length)) == 0) {
      --length;
    }
    return length;
  }

  void remove_void(std::uint64_t address) noexcept {
    const std::uint64_t prefix = prefix_of(address, longest_void(address));
    annex_.remove(prefix);
    if (longest_void(address) == 0) {
      clear_voids(prefix);
    }
  }

  /// Clears the void bits under `prefix`, but for those that longer void prefixes need.
  void clear_voids(std::uint64_t prefix) noexcept {  // NOLINT(misc-no-recursion): one level a doubling
    if (!annex_.is_void(prefix)) {
      std::byte* const block = block_of(prefix);
      aleph_blocks::set_voids(block, aleph_blocks::voids(block) & ~(std::uint64_t{1} << home_of(prefix)));
    } else if (annex_.copies_of(prefix) == 0) {
      const std::uint64_t step = (prefix & (0 - prefix)) / 2;
      clear_voids(prefix - step);
      clear_voids(prefix + step);
    }
  }

  std::uint64_t load_annex(byte_reader& in) {
    const std::uint64_t count = in.varint();
    std::uint64_t total = used_slots_;
    if (in.holds(count, sizeof(std::uint64_t) + 1)) {
      annex_.reserve(count);
    }
    for (std::uint64_t index = 0, previous = 0; index < count && in.ok(); ++index) {
      const counted_prefix item{in.fixed<std::uint64_t>(), in.varint("a prefix's count", 1, UINT64_MAX)};
      if (in.require(item.prefix > previous, {"the prefixes after the blocks are not in rising order"}) &&
          in.require(prefix_length(item.prefix) <= full_length() &&
                         (item.prefix | prefix_tail(item.prefix)) >> block_shift() < block_count_,
                     {"the prefix ", item.prefix, " does not fit the table"}) &&
          in.require(annex_.is_void(item.prefix) || blocks_.is_full(block_of(item.prefix)),
                     {"the prefix ", item.prefix, " is outside its block, which has room for it"}) &&
          in.require(item.copies <= UINT64_MAX - total, {"the counts add up to more than 64 bits hold"})) {
        add_to_annex(item);
        total += item.copies;
        previous = item.prefix;
      }
    }
    return total;
  }

  aleph_blocks blocks_;
  std::uint64_t block_count_;
  unsigned home_bits_;
  std::uint64_t used_slots_ = 0;
  table<std::byte> bytes_;
  aleph_annex annex_;
};

}}}  // namespace inkling::v1::detail
