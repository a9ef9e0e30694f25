#pragma once

#include <cstdint>
#include <inkling/core/bit_array.hpp>
#include <inkling/membership/detail/bloom_table.hpp>
#include <inkling/simd/merge.hpp>
#include <optional>

namespace inkling::inline v1 {

struct scalable_bloom_filter_options {
  std::uint64_t initial_capacity = 1024;  ///< The keys that it takes before it first grows.
  double false_positive_rate = 0.01;

  friend bool operator==(const scalable_bloom_filter_options&, const scalable_bloom_filter_options&) = default;
};

namespace detail {

/// One classic filter in a scalable one. Each level holds twice the keys of the level before, at a lower rate.
class scalable_bloom_stage {
 public:
  using options = scalable_bloom_filter_options;

  /// The shares 4 / ((level + 4) (level + 5)) sum to 1. They start at a fifth, as the paper's geometric series does
  /// with a ratio of 0.8, but fall more slowly, so late stages, which hold most of the keys, are smaller.
  static sizing_real rate_at(const options& goal, std::uint64_t level) noexcept {
    return sizing_real::of(goal.false_positive_rate) * sizing_real(4) / sizing_real((level + 4) * (level + 5));
  }

  /// Fails with `code` if no table can be that level.
  static bloom_shape shape_at(const options& goal, std::uint64_t level, errc code) {
    const std::uint64_t keys = goal.initial_capacity << level;  // the level before has a table, so this cannot wrap
    const bloom_shape shape = bloom_shape::smallest(keys, rate_at(goal, level));
    if (shape.word_count() == 0 || shape.word_count() > max_table_bytes / 8) {
      fail(code, {"a stage of ", keys, " keys at an overall rate of ", goal.false_positive_rate,
                  " is beyond a 64-bit hash or a table of ", max_table_bytes,
                  " bytes; it takes a higher rate or fewer keys"});
    }
    return shape;
  }

  scalable_bloom_stage(const options& goal, std::uint64_t level, errc code, resource_ptr resource)
      : level_(level),
        capacity_(goal.initial_capacity << level),
        shape_(shape_at(goal, level, code)),
        bits_(shape_.word_count(), resource) {}
  scalable_bloom_stage(const scalable_bloom_stage& other, resource_ptr resource)
      : scalable_bloom_stage(other.level_, other.capacity_, other.count_, other.shape_, other.bits(), resource) {}

  [[nodiscard]] std::uint64_t level() const noexcept { return level_; }
  [[nodiscard]] bool is_full() const noexcept { return count_ == capacity_; }
  [[nodiscard]] bit_span bits() const noexcept { return bits_.bits(); }
  [[nodiscard]] INKLING_INLINE bloom_table<bit_cells> table() const noexcept { return {shape_, bits().bytes().data()}; }

  /// The stage is not full. Returns true if the key was new to it.
  INKLING_INLINE bool insert(std::uint64_t hash) noexcept {
    const bool is_new = table().insert(bits_.bytes().data(), hash);
    count_ += is_new ? 1 : 0;
    return is_new;
  }

  void clear() noexcept {
    bits_.clear();
    count_ = 0;
  }

  /// The count after `absorb(other)`, or nothing if the two need separate tables to keep their rate.
  [[nodiscard]] std::optional<std::uint64_t> joint_count(const scalable_bloom_stage& other) const noexcept {
    if (level_ != other.level_ || shape_ != other.shape_) {
      return std::nullopt;
    }
    if (covers(other)) {
      return count_;
    }
    if (other.covers(*this)) {
      return other.count_;
    }
    return other.count_ <= capacity_ - count_ ? std::optional(count_ + other.count_) : std::nullopt;
  }

  /// The two have a `joint_count`.
  void absorb(const scalable_bloom_stage& other) noexcept {
    count_ = joint_count(other).value_or(capacity_);
    simd::merge_words(bits_.bytes().data(), other.bits().bytes().data(), bits().word_count(), simd::bitwise_or);
  }

  void save(byte_writer& out) const {
    out.varint(level_);
    out.varint(count_);
    shape_.save(out);
    out.bytes(bits().bytes());
  }

  static std::optional<scalable_bloom_stage> load(byte_reader& in, const options& goal, std::uint64_t lowest_level,
                                                  std::uint64_t highest_level, resource_ptr resource) {
    const std::uint64_t level = in.varint("a stage's level", lowest_level, highest_level);
    const std::uint64_t count = in.varint();
    const bloom_shape shape = bloom_shape::load(in);
    // Every true stage has this many bits a key. So the next stage is never more than a few times this one.
    const auto least_bits = static_cast<std::uint64_t>(-rate_at(goal, level).magnitude() - 1);
    in.require(goal.initial_capacity <= shape.cells / least_bits >> level,
               {"a stage of ", shape.word_count(), " words is too small for level ", level});
    const std::uint64_t capacity = goal.initial_capacity << level;
    in.require(count <= capacity, {"a stage counts ", count, " keys; its capacity is ", capacity});
    const bit_span saved(in.bytes(shape.word_count(), 8));
    return in.ok() ? std::optional(scalable_bloom_stage(level, capacity, count, shape, saved, resource)) : std::nullopt;
  }

  friend bool operator==(const scalable_bloom_stage&, const scalable_bloom_stage&) = default;

 private:
  scalable_bloom_stage(std::uint64_t level, std::uint64_t capacity, std::uint64_t count, const bloom_shape& shape,
                       bit_span saved, resource_ptr resource)
      : level_(level), capacity_(capacity), count_(count), shape_(shape), bits_(saved, resource) {}

  [[nodiscard]] bool covers(const scalable_bloom_stage& other) const noexcept {
    for (std::size_t index = 0; index < bits().word_count(); ++index) {
      if ((other.bits().word(index) & ~bits().word(index)) != 0) {
        return false;
      }
    }
    return true;
  }

  std::uint64_t level_;
  std::uint64_t capacity_;
  std::uint64_t count_ = 0;
  bloom_shape shape_;
  bit_array bits_;
};

}  // namespace detail
}  // namespace inkling::inline v1
