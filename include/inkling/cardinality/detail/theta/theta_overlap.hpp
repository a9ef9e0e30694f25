#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <inkling/cardinality/detail/theta/theta_state.hpp>
#include <inkling/simd/sorted_match.hpp>
#include <memory_resource>
#include <span>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

/// Two samples, cut to the limit that they share, and compared slot by slot, gaps and all.
class theta_overlap {
 public:
  /// Which of the left sample's hashes to pick.
  enum class part : bool { left_only, shared };

  theta_overlap(const theta_state& left, const theta_state& right, part wanted)
      : limit_((std::min)(left.limit(), right.limit())),
        left_(left.hashes().all_slots()),
        right_(&right.hashes()),
        picked_(std::pmr::new_delete_resource()) {
    table<std::uint8_t> shared(divide_rounding_up(left_.size(), 64) * 64 / simd::match_quad,
                               std::pmr::new_delete_resource());
    simd::mark_shared(left_, right_->all_slots(), shared.data());
    left_ = left.hashes().slots_up_to(limit_);  // only now, when the search finds its slots in the cache
    picked_ = bitmap_for(left_);
    left_count_ = simd::mark_distinct(left_, picked_.data());
    const std::uint64_t flip = wanted == part::shared ? 0 : UINT64_MAX;
    for (std::size_t byte = 0; byte < picked_.size(); byte += sizeof(std::uint64_t)) {
      const std::uint64_t bits = load_le<std::uint64_t>(&picked_[byte]) &
                                 ((packed(&shared[2 * byte]) | packed(&shared[2 * byte + 8]) << 32) ^ flip);
      store_le(&picked_[byte], bits);
      picked_count_ += static_cast<std::size_t>(std::popcount(bits));
    }
  }

  [[nodiscard]] theta_state to_state(std::size_t k, resource_ptr resource) const {
    table<std::uint64_t> hashes(picked_count_, uninitialized, resource);
    std::uint64_t* next = hashes.data();
    for (std::size_t byte = 0; byte < picked_.size(); byte += sizeof(std::uint64_t)) {
      const std::uint64_t* const cells = &left_[8 * byte];
      for (auto bits = load_le<std::uint64_t>(&picked_[byte]); bits != 0; bits &= bits - 1) {
        *next++ = cells[std::countr_zero(bits)];
      }
    }
    return {k, limit_, std::move(hashes)};
  }

  /// For `part::shared`.
  [[nodiscard]] bounded<double> jaccard(confidence wanted) const {
    const std::span<const std::uint64_t> right = right_->slots_up_to(limit_);
    const std::size_t right_count = simd::mark_distinct(right, bitmap_for(right).data());
    return sampled_share(static_cast<double>(picked_count_),
                         static_cast<double>(left_count_ + right_count - picked_count_), theta_state::rate_at(limit_),
                         wanted);
  }

 private:
  /// A zero bit for each slot, in whole words.
  static table<std::uint8_t> bitmap_for(std::span<const std::uint64_t> cells) {
    return {divide_rounding_up(cells.size(), 64) * sizeof(std::uint64_t), std::pmr::new_delete_resource()};
  }

  /// The low four bits of each of eight bytes, side by side.
  static std::uint64_t packed(const std::uint8_t* quads) noexcept {
    auto bits = load_le<std::uint64_t>(quads);
    bits = (bits | bits >> 4) & 0x00FF00FF00FF00FF;
    bits = (bits | bits >> 8) & 0x0000FFFF0000FFFF;
    return (bits | bits >> 16) & 0xFFFFFFFF;
  }

  std::uint64_t limit_;
  std::span<const std::uint64_t> left_;
  const sorted_hashes* right_;
  table<std::uint8_t> picked_;
  std::size_t left_count_ = 0;
  std::size_t picked_count_ = 0;
};

inline bounded<double> jaccard_of(const theta_state& left, const theta_state& right, confidence wanted) {
  if (left.empty() || right.empty()) {
    return {};
  }
  return theta_overlap(left, right, theta_overlap::part::shared).jaccard(wanted);
}

/// The hashes in both. With a set that is known to be empty, the result is known to be empty too.
inline theta_state intersection_of(const theta_state& left, const theta_state& right, resource_ptr resource) {
  const std::size_t k = (std::min)(left.k(), right.k());
  if (left.empty() || right.empty()) {
    return {k, resource};
  }
  return theta_overlap(left, right, theta_overlap::part::shared).to_state(k, resource);
}

/// The hashes in `left` alone. They may be as many as `left` holds, so the result takes its k.
inline theta_state difference_of(const theta_state& left, const theta_state& right, resource_ptr resource) {
  if (left.empty()) {
    return {left.k(), resource};
  }
  return theta_overlap(left, right, theta_overlap::part::left_only).to_state(left.k(), resource);
}

}}}  // namespace inkling::v1::detail
