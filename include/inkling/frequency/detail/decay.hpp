#pragma once

#include <cstdint>
#include <inkling/core/bits.hpp>
#include <inkling/core/byte_reader.hpp>
#include <inkling/core/byte_writer.hpp>
#include <inkling/core/error.hpp>

// Aging in fixed point, so that every CPU rounds alike.

namespace inkling::inline v1::detail {

/// A `share` in [0, 1), in units of 2^-64 and rounded down. It is exact from 2^-12 up.
constexpr std::uint64_t to_fraction(double share) noexcept { return static_cast<std::uint64_t>(share * 0x1p64); }

/// The most that any key's stored count lies below its true one. It keeps a fraction, since a whole number that is
/// rounded up would stop decaying.
struct count_slack {
  std::uint64_t whole = 0;
  std::uint64_t fraction = 0;  ///< In units of 2^-64.

  [[nodiscard]] constexpr std::uint64_t ceiling() const noexcept {
    return saturating_sum(whole, fraction != 0 ? 1 : 0);
  }

  /// Sticks at the largest count, which bounds every answer.
  friend constexpr count_slack operator+(count_slack left, count_slack right) noexcept {
    const std::uint64_t fractions = left.fraction + right.fraction;
    return {saturating_sum(saturating_sum(left.whole, right.whole), fractions < left.fraction ? 1 : 0), fractions};
  }

  void save(byte_writer& out) const {
    out.varint(whole);
    out.varint(fraction);
  }
  static count_slack load(byte_reader& in) { return {in.varint(), in.varint()}; }

  friend bool operator==(count_slack, count_slack) = default;
};

/// One call of `decay`: scales counts, rounding down, and remembers the most that one of them lost by it.
class decay_pass {
 public:
  /// `factor` is in [0, 1).
  explicit decay_pass(double factor) noexcept
      : factor_(to_fraction(factor)), is_rounded_(static_cast<double>(factor_) != factor * 0x1p64) {}

  [[nodiscard]] std::uint64_t scaled(std::uint64_t count) noexcept {
    const std::uint64_t loss = count * factor_;
    largest_loss_ = loss > largest_loss_ ? loss : largest_loss_;
    largest_count_ = count > largest_count_ ? count : largest_count_;
    return multiply_high(count, factor_);
  }

  /// The slack once all counts are scaled. Every step rounds up.
  [[nodiscard]] count_slack slack_after(count_slack before) const noexcept {
    const std::uint64_t factor = factor_ + (is_rounded_ ? 1 : 0);
    const count_slack of_whole{multiply_high(before.whole, factor), before.whole * factor};
    const count_slack of_fraction{0, multiply_high(before.fraction, factor) + (before.fraction * factor != 0 ? 1 : 0)};
    return of_whole + of_fraction + count_slack{0, largest_loss_} + count_slack{0, is_rounded_ ? largest_count_ : 0};
  }

 private:
  std::uint64_t factor_;
  bool is_rounded_;
  std::uint64_t largest_loss_ = 0;
  std::uint64_t largest_count_ = 0;
};

/// Refuses a factor outside [0, 1]. False for 1, which changes nothing.
inline bool decays(double factor) { return checked_real("factor", factor, 0, 1) < 1; }

}  // namespace inkling::inline v1::detail
