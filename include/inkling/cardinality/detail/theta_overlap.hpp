#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/cardinality/detail/theta_state.hpp>
#include <memory_resource>
#include <span>

namespace inkling::inline v1::detail {

/// Two samples, cut to the limit that they share, and compared. Its working memory is not the sketches' own.
class theta_overlap {
 public:
  /// Which of the left sample's hashes to pick.
  enum class part : bool { left_only, shared };

  theta_overlap(const theta_state& left, const theta_state& right, part wanted, resource_ptr resource)
      : limit_(left.limit() < right.limit() ? left.limit() : right.limit()),
        scratch_(std::uint64_t{left.count()} + right.count(), uninitialized, resource),
        left_count_(copy_distinct(left.hashes().slots_up_to(limit_), scratch_.data())),
        right_count_(copy_distinct(right.hashes().slots_up_to(limit_), scratch_.data() + left_count_)),
        picked_(wanted == part::shared ? pick<part::shared>() : pick<part::left_only>()) {}

  [[nodiscard]] theta_state to_state(const theta_sketch_options& goal) const {
    return {goal, limit_, table<std::uint64_t>(scratch_.span().first(picked_), scratch_.resource())};
  }

  /// For `part::shared`.
  [[nodiscard]] bounded<double> jaccard(confidence wanted) const noexcept {
    return sampled_share(static_cast<double>(picked_), static_cast<double>(left_count_ + right_count_ - picked_),
                         theta_state::rate_at(limit_), wanted);
  }

 private:
  /// A walk down both samples that moves the picked hashes to the start of its stretch of the left one.
  template <part Wanted>
  struct walk {
    std::uint64_t* picked;
    const std::uint64_t* left;
    const std::uint64_t* left_end;
    const std::uint64_t* right;
    const std::uint64_t* right_end;

    /// So many steps cannot pass either end.
    [[nodiscard]] std::ptrdiff_t safe_steps() const noexcept {
      return left_end - left < right_end - right ? left_end - left : right_end - right;
    }

    INKLING_INLINE void step() noexcept {
      const std::uint64_t ours = *left;
      const std::uint64_t theirs = *right;
      *picked = ours;
      picked += static_cast<std::size_t>(Wanted == part::shared ? ours == theirs : ours < theirs);
      left += static_cast<std::size_t>(ours <= theirs);
      right += static_cast<std::size_t>(theirs <= ours);
    }

    INKLING_INLINE void finish() noexcept {
      while (safe_steps() != 0) {
        step();
      }
      while (Wanted == part::left_only && left != left_end) {
        *picked++ = *left++;
      }
    }
  };

  /// Each step of a walk waits for the one before, so the lower and the upper half are walked side by side.
  template <part Wanted>
  std::size_t pick() noexcept {
    if (left_count_ == 0) {
      return 0;
    }
    std::uint64_t* const left = scratch_.data();
    std::uint64_t* const left_middle = left + left_count_ / 2;
    const std::uint64_t* const right = left + left_count_;
    const std::uint64_t* const right_middle = right + count_below({right, right_count_}, *left_middle);
    walk<Wanted> lower{left, left, left_middle, right, right_middle};
    walk<Wanted> upper{left_middle, left_middle, right, right_middle, right + right_count_};
    for (std::ptrdiff_t steps = 1; steps != 0;) {
      steps = lower.safe_steps() < upper.safe_steps() ? lower.safe_steps() : upper.safe_steps();
      for (std::ptrdiff_t done = 0; done < steps; ++done) {
        lower.step();
        upper.step();
      }
    }
    lower.finish();
    upper.finish();
    const auto upper_count = static_cast<std::size_t>(upper.picked - left_middle);
    std::memmove(lower.picked, left_middle, upper_count * sizeof(std::uint64_t));
    return static_cast<std::size_t>(lower.picked - left) + upper_count;
  }

  std::uint64_t limit_;
  table<std::uint64_t> scratch_;
  std::size_t left_count_;
  std::size_t right_count_;
  std::size_t picked_;
};

/// The hashes in both. With a set that is known to be empty, the result is known to be empty too.
inline theta_state intersection_of(const theta_state& left, const theta_state& right, resource_ptr resource) {
  const theta_sketch_options goal = (left.parameters().k < right.parameters().k ? left : right).parameters();
  if (left.empty() || right.empty()) {
    return {goal, resource};
  }
  return theta_overlap(left, right, theta_overlap::part::shared, resource).to_state(goal);
}

/// The hashes in `left` alone. They may be as many as `left` holds, so the result takes its k.
inline theta_state difference_of(const theta_state& left, const theta_state& right, resource_ptr resource) {
  if (left.empty()) {
    return {left.parameters(), resource};
  }
  return theta_overlap(left, right, theta_overlap::part::left_only, resource).to_state(left.parameters());
}

}  // namespace inkling::inline v1::detail
