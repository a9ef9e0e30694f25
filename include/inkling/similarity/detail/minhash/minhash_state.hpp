#pragma once

#include <cmath>
#include <cstdint>
#include <inkling/core/bounded.hpp>
#include <inkling/core/confidence.hpp>
#include <inkling/core/detail/frame.hpp>
#include <inkling/core/detail/table.hpp>
#include <inkling/simd/hash_blocks.hpp>
#include <inkling/similarity/detail/minhash_slots.hpp>
#include <optional>
#include <string>

namespace inkling { inline namespace v1 {

// Qt defines `slots` as a macro.
#pragma push_macro("slots")
#undef slots
struct minhash_options {
  std::uint64_t slots = 128;  ///< From 1 to 65,536. Four times the slots halve the error.

  /// `slots`, for code in which that word is a macro. Such code sets it by position: `minhash_options{256}`.
  [[nodiscard]] constexpr std::uint64_t slot_count() const noexcept { return slots; }

  friend bool operator==(const minhash_options&, const minhash_options&) = default;
};
#pragma pop_macro("slots")

namespace detail {

/// The Clopper-Pearson upper limit of a share, `score` standard deviations out. It is a quantile of an F distribution,
/// whose cube root is so nearly normal (Paulson's approximation) that a quadratic gives it.
inline double largest_share(std::uint32_t hits, std::uint32_t misses, double score) noexcept {
  if (misses == 0) {
    return 1;
  }
  const double hit_variance = 1 / (9 * (hits + 1.0));
  const double miss_variance = 1 / (9.0 * misses);
  const double hit_mean = 1 - hit_variance;
  const double miss_mean = 1 - miss_variance;
  const double leading = miss_mean * miss_mean - score * score * miss_variance;
  if (leading <= 0) {
    return 1;
  }
  const double root =
      (hit_mean * miss_mean + score * std::sqrt(hit_mean * hit_mean * miss_variance + leading * hit_variance)) /
      leading;
  const double odds = root * root * root * (hits + 1.0) / misses;
  return odds / (1 + odds);
}

class minhash_state {
 public:
  using options = minhash_options;
  static constexpr structure_kind kind = structure_kind::minhash;
  static constexpr bool skips_ignored_keys = true;

  minhash_state(const options& goal, resource_ptr resource)
      : slot_count_(heap_bytes_for(goal) / sizeof(std::uint32_t)), slots_(resource) {
    clear();
  }
  minhash_state(const minhash_state& other, resource_ptr resource)
      : slot_count_(other.slot_count_), slots_(other.slots_, resource) {}

  static std::size_t heap_bytes_for(const options& goal) {
    return to_size(checked_count("slots", goal.slot_count(), 1, max_minhash_slots)) * sizeof(std::uint32_t);
  }

  [[nodiscard]] slot_span ranks() const noexcept { return slots_.span(); }
  [[nodiscard]] options parameters() const noexcept { return {slot_count_}; }
  [[nodiscard]] bool empty() const noexcept { return all_empty(ranks()); }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return slots_.size_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return slots_.resource(); }
  [[nodiscard]] std::string describe() const { return concat({slot_count_, " slots"}); }

  INKLING_INLINE void insert(std::uint64_t hash) noexcept { offer(slots_.span(), hash); }

  void insert_block(std::same_as<hash_block> auto ready, hash_block /*upcoming*/) noexcept {
    simd::dispatch_narrow([=, target = slots_.span()](simd::instruction_set auto /*isa*/) INKLING_INLINE_LAMBDA {
      for (const std::uint64_t hash : ready) {
        offer(target, hash);
      }
    });
  }

  void clear() {
    if (slots_.size() != slot_count_) {
      slots_ = table<std::uint32_t>(slot_count_, uninitialized, resource());
    }
    for (std::uint32_t& rank : slots_) {
      rank = empty_slot;
    }
  }

  void merge(const minhash_state& other) {
    require_same_slots(slots_.size(), other.slots_.size());
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      slots_[index] = other.slots_[index] < slots_[index] ? other.slots_[index] : slots_[index];
    }
  }

  [[nodiscard]] bounded<double> jaccard(const minhash_state& other, confidence wanted) const {
    require_same_slots(slots_.size(), other.slots_.size());
    const slot_overlap overlap = overlap_of(ranks(), other.ranks());
    if (overlap.shared == 0 && (empty() || other.empty())) {
      return {};
    }
    const double score = standard_scores(wanted);
    const std::uint32_t unshared = overlap.sampled - overlap.shared;
    return {.value = overlap.similarity(),
            .lower = 1 - largest_share(unshared, overlap.shared, score),
            .upper = largest_share(overlap.shared, unshared, score)};
  }

  void save(byte_writer& out) const {
    out.varint(slots_.size());
    out.array(ranks());
  }

  static std::optional<minhash_state> load(byte_reader& in, resource_ptr resource) {
    const std::uint64_t slot_count = in.varint("slots", 1, max_minhash_slots);
    if (!in.holds(slot_count, sizeof(std::uint32_t))) {
      return std::nullopt;
    }
    minhash_state state({slot_count}, resource);
    read_slots(in, state.slots_.span());
    return state;
  }

  friend bool operator==(const minhash_state&, const minhash_state&) = default;

 private:
  /// Scaled by the slot count, a hash's whole part picks the slot and its fraction competes there.
  INKLING_INLINE static void offer(std::span<std::uint32_t> target, std::uint64_t hash) noexcept {
    std::uint32_t& smallest = target[to_size(multiply_high(hash, target.size()))];
    const std::uint32_t rank = slot_rank(hash * target.size());
    smallest = rank < smallest ? rank : smallest;
  }

  std::size_t slot_count_;  // a move takes the table, and leaves this for `clear`
  table<std::uint32_t> slots_;
};

}  // namespace detail
}}  // namespace inkling::v1
