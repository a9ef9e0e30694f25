#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/core/byte_reader.hpp>
#include <inkling/core/byte_writer.hpp>
#include <inkling/membership/detail/bloom_fill.hpp>
#include <inkling/membership/detail/sizing_real.hpp>
#include <inkling/simd/dispatch.hpp>

// What the classic, counting and scalable Bloom filters share: how large a table is, and where a key lies in it.

namespace inkling::inline v1::detail {

/// A table of `64 * word_count - 1` cells, of which a key has `probes_per_key`.
///
/// A key's cells are the digits of its hash, read as a fraction in base `cell_count()`: one multiplication gives a cell
/// and the rest of the fraction. So they use all 64 bits however small the table is, where double hashing uses two
/// digits' worth and stops at a rate near keys / cells^2. The base is odd so that no step loses a bit.
struct bloom_shape {
  static constexpr std::uint64_t max_words = std::uint64_t{1} << 37;
  static constexpr std::uint64_t max_probes = 64;

  std::uint64_t word_count = 1;
  std::uint64_t probes_per_key = 1;

  [[nodiscard]] constexpr std::uint64_t cell_count() const noexcept { return 64 * word_count - 1; }
  [[nodiscard]] constexpr bool fits_lanes() const noexcept { return cell_count() <= UINT32_MAX; }

  /// The cell that `rest`, at first the hash, gives next. `probes_left` counts down from `probes_per_key` to 1; it is
  /// stirred in so that no key's cells are another's shifted by a step. Several lanes need a table that `fits_lanes`.
  template <simd::instruction_set Isa = simd::scalar>
  [[nodiscard]] INKLING_INLINE typename Isa::words next_cell(typename Isa::words& rest,
                                                             std::uint64_t probes_left) const noexcept {
    if constexpr (Isa::lanes == 1) {
      const wide_product product = multiply_wide(rest, cell_count());
      rest = product.low ^ probes_left;
      return product.high;
    } else {
      const typename Isa::words cell = simd::scale<Isa>(rest, cell_count());
      rest = rest * (cell_count() & UINT32_MAX) ^ probes_left;  // the mask spares AVX2 a product
      return cell;
    }
  }

  /// Calls `visit(cell)` for each of the key's cells until it returns false, and returns whether it never did.
  /// A cell may come twice.
  template <std::predicate<std::uint64_t> Visit>
  INKLING_INLINE bool all_of_cells(std::uint64_t hash, Visit&& visit) const {
    const bloom_shape shape = *this;  // a local, which no store to the table can change
    const auto probe = [&](std::uint64_t left) INKLING_INLINE_LAMBDA { return visit(shape.next_cell(hash, left)); };
    if (shape.probes_per_key == 7) [[likely]] {  // at the default rate; a loop would be a third more instructions
      return probe(7) && probe(6) && probe(5) && probe(4) && probe(3) && probe(2) && probe(1);
    }
    std::uint64_t left = shape.probes_per_key;
    while (probe(left)) {
      if (--left == 0) {
        return true;
      }
    }
    return false;
  }

  template <std::invocable<std::uint64_t> Visit>
  INKLING_INLINE void for_each_cell(std::uint64_t hash, Visit&& visit) const {
    all_of_cells(hash, [&](std::uint64_t cell) INKLING_INLINE_LAMBDA {
      visit(cell);
      return true;
    });
  }

  /// The chance that all of an absent key's cells are among `used_cells`.
  [[nodiscard]] INKLING_NOINLINE double rate_with(std::uint64_t used_cells) const noexcept {
    const double share =
        used_cells < cell_count() ? static_cast<double>(used_cells) / static_cast<double>(cell_count()) : 1;
    double rate = 1;
    for (std::uint64_t probe = 0; probe < probes_per_key; ++probe) {
      rate *= share;
    }
    return rate;
  }

  /// About how many distinct keys use `used_cells`.
  [[nodiscard]] double keys_with(std::uint64_t used_cells) const noexcept {
    return keys_for_fill(static_cast<double>(used_cells), cell_count()) / static_cast<double>(probes_per_key);
  }

  /// A ceiling on the mean rate with `keys` inside, which holds at every size; the textbook formula is too low for
  /// small tables. Cells fill with negative correlation, so treating them as independent errs upwards, and probe `i`
  /// repeats an earlier one with a chance of at most i / cells. The last term is for keys that share a whole hash.
  [[nodiscard]] constexpr sizing_real rate_ceiling(std::uint64_t keys) const noexcept {
    const sizing_real one_cell = sizing_real(1) / sizing_real(cell_count());
    const sizing_real used = at_least_once(at_least_once(one_cell, probes_per_key), keys);
    const sizing_real repeat = used.complement() * one_cell;
    sizing_real rate(1);
    for (std::uint64_t probe = 0; probe < probes_per_key; ++probe) {
      rate = rate * (used + repeat * sizing_real(probe));
    }
    return rate + sizing_real(keys, -64);
  }

  /// The smallest table that holds `keys` at `rate`, with the fewest probes. Its `word_count` is 0 if there is none.
  INKLING_NOINLINE static bloom_shape smallest(std::uint64_t keys, sizing_real rate) noexcept {
    const auto halvings = static_cast<std::uint64_t>(-rate.magnitude());
    bloom_shape best{0, halvings < max_probes ? halvings : max_probes};
    for (std::uint64_t probes = best.probes_per_key; probes != 0; --probes) {
      const auto is_enough = [&](std::uint64_t words) { return bloom_shape{words, probes}.rate_ceiling(keys) <= rate; };
      if (best.word_count != 0 && !is_enough(best.word_count)) {
        break;
      }
      best = {least_size(keys / 32 * probes, best.word_count != 0 ? best.word_count : max_words, is_enough), probes};
      if (best.word_count == 0) {
        break;
      }
    }
    return best;
  }

  /// As `smallest`, for a caller's options.
  static bloom_shape checked(std::uint64_t capacity, double rate) {
    checked_count("capacity", capacity, 1, UINT64_MAX);
    checked_probability("false_positive_rate", rate);
    if (sizing_real::of(rate) <= sizing_real(capacity, -64)) {
      fail(errc::parameter, {"false_positive_rate is ", rate, "; with a capacity of ", capacity,
                             " and a 64-bit hash it must be above ", rounded{static_cast<double>(capacity) * 0x1p-64}});
    }
    const bloom_shape shape = smallest(capacity, sizing_real::of(rate));
    if (shape.word_count == 0) {
      fail(errc::parameter, {"a capacity of ", capacity, " at a rate of ", rate, " needs a table of more than ",
                             8 * max_words, " bytes; lower the capacity or raise the rate"});
    }
    return shape;
  }

  void save(byte_writer& out) const {
    out.varint(word_count);
    out.varint(probes_per_key);
  }

  static bloom_shape load(byte_reader& in) {
    return {in.varint("the word count", 1, max_words), in.varint("the number of probes", 1, max_probes)};
  }

  friend constexpr bool operator==(const bloom_shape&, const bloom_shape&) noexcept = default;
};

}  // namespace inkling::inline v1::detail
