#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/core/table.hpp>
#include <inkling/membership/detail/cuckoo_placement.hpp>
#include <inkling/membership/detail/cuckoo_probe.hpp>
#include <optional>
#include <string>
#include <utility>

namespace inkling::inline v1::detail {

class cuckoo_state {
 public:
  using options = cuckoo_filter_options;
  using probe_type = cuckoo_probe;
  static constexpr structure_kind kind = structure_kind::cuckoo_filter;
  static constexpr bool needs_options = true;
  static constexpr std::uint64_t max_capacity = 16'000'000'000;

  cuckoo_state(const options& goal, resource_ptr resource)
      : goal_(goal), layout_(layout_for(goal)), table_(layout_.table_bytes(), resource) {}
  cuckoo_state(const probe_type& saved, resource_ptr resource)
      : goal_(saved.parameters()), layout_(saved.layout()), size_(saved.size()), table_(saved.bytes(), resource) {}
  cuckoo_state(const cuckoo_state& other, resource_ptr resource)
      : goal_(other.goal_), layout_(other.layout_), size_(other.size_), table_(other.table_, resource) {}

  static std::size_t heap_bytes_for(const options& goal) {
    return checked_table_bytes(layout_for(goal).table_bytes(), 1);
  }

  [[nodiscard]] INKLING_INLINE probe_type probe() const noexcept { return {goal_, layout_, size_, table_.data()}; }
  [[nodiscard]] options parameters() const noexcept { return goal_; }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return table_.size_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return table_.resource(); }
  [[nodiscard]] std::string describe() const { return concat({size_, " keys, ", describe_goal(goal_)}); }

  INKLING_INLINE bool try_insert(std::uint64_t hash) noexcept {
    const bool added = cuckoo_add(layout_, table_.data(), layout_.place_of(hash));
    size_ += added ? 1 : 0;
    return added;
  }

  INKLING_INLINE void insert(std::uint64_t hash) {
    if (!try_insert(hash)) [[unlikely]] {
      refuse_key();
    }
  }

  void insert_block(std::same_as<hash_block> auto ready, hash_block upcoming) {
    insert_each(hashed_keys{ready, upcoming});
  }

  void insert_words(std::same_as<word_keys> auto keys) { insert_each(keys); }

  bool erase(std::uint64_t hash) noexcept {
    const cuckoo_place place = layout_.place_of(hash);
    const bool found = cuckoo_remove(layout_, table_.data(), place.first, place.fingerprint) ||
                       cuckoo_remove(layout_, table_.data(), place.second, place.fingerprint);
    size_ -= found ? 1 : 0;
    return found;
  }

  void clear() noexcept {
    table_.zero();
    size_ = 0;
  }

  /// Works on a copy, since the last fingerprint may be the one that does not fit.
  void merge(const cuckoo_state& other) {
    if (goal_ != other.goal_ || layout_ != other.layout_) {
      fail_to_merge(describe_goal(goal_), describe_goal(other.goal_));
    }
    if (size_ + other.size_ > layout_.slots()) {
      refuse_merge(other);
    }
    table<std::byte> merged(table_, resource());
    for (std::uint64_t bucket = 0; bucket < layout_.buckets(); ++bucket) {
      for (unsigned slot = 0; slot < cuckoo_layout::slots_per_bucket; ++slot) {
        const std::uint64_t fingerprint = layout_.slot(other.table_.data(), layout_.start_of(bucket), slot);
        if (fingerprint != 0 && !cuckoo_add(layout_, merged.data(), layout_.place_in(bucket, fingerprint))) {
          refuse_merge(other);
        }
      }
    }
    table_ = std::move(merged);
    size_ += other.size_;
  }

  void save(byte_writer& out) const {
    save_goal(out, goal_);
    out.varint(layout_.buckets());
    out.varint(layout_.bits());
    out.varint(size_);
    out.table(table_.span());
  }

  static std::optional<cuckoo_state> load(byte_reader& in, resource_ptr resource) {
    const std::optional<probe_type> saved = probe_type::parse(in);
    return saved && check_table(in, *saved) ? std::optional(cuckoo_state(*saved, resource)) : std::nullopt;
  }

  friend bool operator==(const cuckoo_state&, const cuckoo_state&) = default;

 private:
  void insert_each(piped_keys auto keys) {
    std::byte* const bytes = table_.data();
    const cuckoo_table stages{bytes, layout_};
    const std::size_t piped =
        simd::dispatch_wide<simd::path::avx2>([=, this](simd::wide_instruction_set auto isa) INKLING_INLINE_LAMBDA {
          return simd::pipe(isa, keys, stages, [&](std::size_t /*index*/, const auto& group) INKLING_INLINE_LAMBDA {
            for (std::size_t key = 0; key < group_keys; ++key) {
              if (!cuckoo_add(stages.layout, bytes, cuckoo_table::place_at(group, key))) [[unlikely]] {
                size_ += key;
                refuse_key();
              }
            }
            size_ += group_keys;
          });
        });
    simd::key_by_key(keys, piped, stages,
                     [this](std::size_t /*index*/, std::uint64_t hash) INKLING_INLINE_LAMBDA { insert(hash); });
  }

  static std::uint64_t floor_sqrt(std::uint64_t number) noexcept {
    std::uint64_t root = 0;
    for (std::uint64_t bit = std::uint64_t{1} << 31; bit != 0; bit >>= 1) {
      root |= (root | bit) * (root | bit) <= number ? bit : 0;
    }
    return root;
  }

  static cuckoo_layout layout_for(const options& goal) {
    const std::uint64_t keys = checked_count("capacity", goal.capacity, 1, max_capacity);
    checked_probability("false_positive_rate", goal.false_positive_rate);
    // A load of 95%, and spare slots for the luck of small tables, where a few buckets may draw too many keys.
    const std::uint64_t slots = keys + keys / 19 + 3 * floor_sqrt(keys) + 32;
    const std::uint64_t buckets = 2 * divide_rounding_up(slots, std::uint64_t{2} * cuckoo_layout::slots_per_bucket);
    for (unsigned bits = cuckoo_layout::min_bits; bits <= cuckoo_layout::max_bits; ++bits) {
      if (expected_cuckoo_matches(keys, buckets, bits) <= goal.false_positive_rate) {
        return {buckets, bits};
      }
    }
    fail(errc::parameter,
         {"false_positive_rate is ", goal.false_positive_rate, "; at a capacity of ", keys, " it must be above ",
          rounded{expected_cuckoo_matches(keys, buckets, cuckoo_layout::max_bits)}, ", as a hash has only 64 bits"});
  }

  static bool check_table(byte_reader& in, const probe_type& saved) {
    const cuckoo_layout& layout = saved.layout();
    std::uint64_t used = 0;
    bool has_gap = false;
    for (std::uint64_t bucket = 0; bucket < layout.buckets(); ++bucket) {
      unsigned taken = 0;
      for (unsigned slot = 0; slot < cuckoo_layout::slots_per_bucket; ++slot) {
        const unsigned in_use = layout.slot(saved.bytes().data(), layout.start_of(bucket), slot) != 0 ? 1 : 0;
        taken |= in_use << slot;
        used += in_use;
      }
      has_gap |= (taken & (taken + 1)) != 0;
    }
    in.require(!has_gap, {"a bucket has a free slot before a used one"});
    in.require(load_le<std::uint64_t>(saved.bytes().last(8).data()) == 0, {"the padding after the table is not zero"});
    return in.require(used == saved.size(), {"the size is ", saved.size(), ", but ", used, " slots are in use"});
  }

  [[noreturn]] INKLING_COLD void refuse_key() const {
    fail(errc::capacity, {"no room for the key in a cuckoo_filter of ", describe(),
                          "; it holds its capacity in distinct keys, and at most 8 copies of one"});
  }

  [[noreturn]] INKLING_COLD void refuse_merge(const cuckoo_state& other) const {
    fail(errc::capacity, {"no room for ", other.size_, " more keys in a cuckoo_filter of ", describe(),
                          "; it holds its capacity in distinct keys, and at most 8 copies of one"});
  }

  options goal_;
  cuckoo_layout layout_;
  std::uint64_t size_ = 0;
  table<std::byte> table_;
};

}  // namespace inkling::inline v1::detail
