#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <inkling/core/detail/frame.hpp>
#include <inkling/core/detail/math.hpp>
#include <inkling/quantile/detail/ddsketch/bin_store.hpp>
#include <inkling/quantile/detail/ddsketch/ddsketch_reader.hpp>
#include <inkling/quantile/detail/ddsketch/saved_ddsketch.hpp>
#include <inkling/simd/dispatch.hpp>
#include <optional>
#include <string>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

constexpr bool is_valid_max_bins(std::uint64_t max_bins) noexcept {
  return (max_bins >= 1 && max_bins <= ddsketch_bin_limit) || max_bins == unlimited_bins;
}

struct ddsketch_goal {
  double relative_accuracy;
  std::uint64_t max_bins;
};

template <sketch_number T>
class ddsketch_state {
 public:
  using value_type = T;
  using quantile_type = bounded<double>;
  static constexpr frame_type saved_as{.kind = structure_kind::ddsketch, .element = shape_of<T>};

  ddsketch_state(const ddsketch_goal& goal, resource_ptr resource, double index_offset = 0)
      : store_(resource),
        mapping_(checked_accuracy(goal.relative_accuracy), index_offset),
        max_bins_(checked_max_bins(goal.max_bins)) {}

  ddsketch_state(const ddsketch_state& other, resource_ptr resource)
      : store_(other.store_, resource),
        totals_(other.totals_),
        mapping_(other.mapping_),
        max_bins_(other.max_bins_),
        origin_(other.origin_) {}

  ddsketch_state(ddsketch_state&& other) noexcept
      : store_(std::move(other.store_)),
        totals_(std::exchange(other.totals_, {})),
        mapping_(other.mapping_),
        max_bins_(other.max_bins_),
        origin_(std::exchange(other.origin_, {})) {}

  /// From bins alone, in any order and with repeats; the least and greatest value and the sum become estimates.
  /// `index_offset` is in [0, 1). A bin outside the doubles is a format_error, a total past 2^64 - 1 a capacity_error.
  static ddsketch_state from_parts(const ddsketch_goal& goal, double index_offset,
                                   std::span<const indexed_count> positive, std::span<const indexed_count> negative,
                                   std::uint64_t zeros, resource_ptr resource) {
    ddsketch_state state(goal, resource, checked_real("the index offset", index_offset, 0, 1));
    state.add_estimated(0, zeros);
    state.totals_.zeros = zeros;
    const std::int32_t lowest = state.mapping_.lowest_index();
    const std::int32_t highest = state.mapping_.highest_index();
    for (const bin_sign sign : bin_signs) {
      const bool is_negative = sign == bin_sign::negative;
      for (const auto [index, count] : is_negative ? negative : positive) {
        if (count == 0) {
          continue;
        }
        if (index < lowest || index > highest) {
          fail(errc::format, {"bin ", index, " holds no double; the bins run from ", lowest, " to ", highest});
        }
        state.add_estimated(is_negative ? -state.mapping_.middle(index) : state.mapping_.middle(index), count);
        state.store_.add(sign, {index, count}, state.rules());
      }
    }
    return state;
  }

  [[nodiscard]] std::uint64_t max_bins() const noexcept { return static_cast<std::uint64_t>(max_bins_); }
  [[nodiscard]] const log_mapping& mapping() const noexcept { return mapping_; }
  /// By magnitude.
  [[nodiscard]] ordered_bins bins(bin_sign sign) const noexcept { return {store_.side(sign), max_bins_}; }
  [[nodiscard]] std::uint64_t zeros() const noexcept { return totals_.zeros; }
  [[nodiscard]] std::uint64_t count() const noexcept { return totals_.count; }
  [[nodiscard]] double sum() const noexcept { return totals_.sum; }
  [[nodiscard]] T lowest() const noexcept { return totals_.lowest; }
  [[nodiscard]] T highest() const noexcept { return totals_.highest; }
  [[nodiscard]] bool empty() const noexcept { return totals_.count == 0; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return store_.heap_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return store_.resource(); }

  /// Prepared once, so that each question takes logarithmic time.
  [[nodiscard]] ddsketch_reader<T, summed_bins> reader() const {
    return {mapping_, {bins(bin_sign::positive), mapping_}, {bins(bin_sign::negative), mapping_}, totals_, origin_};
  }
  /// Prepares nothing, so that each question walks the bins.
  [[nodiscard]] ddsketch_reader<T, ordered_bins> walker() const noexcept {
    return {mapping_, bins(bin_sign::positive), bins(bin_sign::negative), totals_, origin_};
  }

  [[nodiscard]] bounded<double> quantile(double q) const noexcept { return walker().quantile(q); }
  [[nodiscard]] double rank(T value) const noexcept { return walker().rank(value); }

  [[nodiscard]] std::string describe() const {
    return concat({"relative accuracy ", mapping_.accuracy(), ", ", count(), " values"});
  }

  INKLING_INLINE void prefetch() const noexcept { store_.prefetch(); }

  INKLING_INLINE void insert(T value) {
    const std::uint32_t upper = bin_finder::upper_half(static_cast<double>(value));
    // Tested first, so that a wrong prediction does not wait for the finder.
    if ((upper & magnitude_bits) == 0 && value == 0 && zeros() != 0 && count() != UINT64_MAX) [[unlikely]] {
      ++totals_.count;
      ++totals_.zeros;
      return;
    }
    const bin_window& window = store_.window(static_cast<bin_sign>(upper >> 31));
    const bin_finder::guess found = window.finder.guess_for(upper & magnitude_bits);
    if (window.finder.is_inner(found) && count() != UINT64_MAX) [[likely]] {
      ++totals_.count;
      totals_.sum = math::stored(totals_.sum + static_cast<double>(value));
      ++window.counts[found.least - 1];
    } else {
      insert_at(window.finder.place_of(found), value, 1);
    }
  }

  void insert(T value, std::uint64_t weight) {
    const std::uint32_t upper = bin_finder::upper_half(static_cast<double>(value));
    insert_at(store_.window(static_cast<bin_sign>(upper >> 31)).finder.find(upper & magnitude_bits), value, weight);
  }

  void insert_span(std::span<const T> values) {
    while (!values.empty()) {
      if (values.size() >= block_values && values.size() <= UINT64_MAX - count() &&
          store_.side(bin_sign::positive).has_window()) {
        values = values.subspan(count_positive_blocks(values));
      }
      const std::span<const T> block = values.first((std::min)(values.size(), block_values));
      for (const T value : block) {
        insert(value);
      }
      values = values.subspan(block.size());
    }
  }

  /// Says that the counts came from bins with other edges, so the bounds reach one bin further.
  void mark_rebinned() noexcept { origin_.rebinned = !empty(); }

  void clear() noexcept {
    store_.clear();
    origin_ = {};
    totals_ = {};
  }

  void merge(const ddsketch_state& other, status& outcome) {
    if (admits(other.mapping_, other.count(), outcome)) {
      store_.merge(other.store_, other.max_bins_, rules());
      add_totals(other.totals_, other.origin_);
    }
  }

  void merge_saved(byte_reader& in) {
    const std::optional<saved> other = saved::parse(in);
    if (in.finish() && other && admits(other->mapping, other->totals.count, in.outcome())) {
      store_.merge(other->sides, rules());
      add_totals(other->totals, other->origin);
    }
  }

  void save(byte_writer& out) const {
    const bool shifted = mapping_.offset() != 0;
    out.fixed(mapping_.accuracy());
    out.varint(max_bins() == unlimited_bins ? 0 : max_bins());
    out.varint((origin_.estimated ? saved::estimated_flag : 0) | (shifted ? saved::shifted_flag : 0) |
               (origin_.rebinned ? saved::rebinned_flag : 0));
    if (shifted) {
      out.fixed(mapping_.offset());
    }
    out.varint(zeros());
    for (const bin_sign sign : bin_signs) {
      save_bins(out, bins(sign));
    }
    if (!empty()) {
      out.fixed(lowest());
      out.fixed(highest());
      out.fixed(canonical_word(sum()));
    }
  }

  static std::optional<ddsketch_state> load(byte_reader& in, resource_ptr resource) {
    const std::optional<saved> parsed = saved::parse(in);
    if (!parsed) {
      return std::nullopt;
    }
    ddsketch_state state({parsed->mapping.accuracy(), parsed->max_bins}, resource, parsed->mapping.offset());
    state.store_.merge(parsed->sides, state.rules());
    state.totals_ = parsed->totals;
    state.origin_ = parsed->origin;
    return state;
  }

  friend bool operator==(const ddsketch_state& left, const ddsketch_state& right) {
    const auto same_bins = [&](bin_sign sign) {
      const ordered_bins ours = left.bins(sign);
      const ordered_bins theirs = right.bins(sign);
      return ours.collapsed_through() == theirs.collapsed_through() && ours.list() == theirs.list();
    };
    return left.mapping_ == right.mapping_ && left.max_bins_ == right.max_bins_ && left.count() == right.count() &&
           left.lowest() == right.lowest() && left.highest() == right.highest() && left.origin_ == right.origin_ &&
           canonical_word(left.sum()) == canonical_word(right.sum()) && same_bins(bin_sign::positive) &&
           same_bins(bin_sign::negative);
  }

 private:
  using saved = saved_ddsketch<T>;

  static constexpr std::size_t block_values = 64;
  static constexpr std::uint32_t magnitude_bits = 0x7FFFFFFF;

  static double checked_accuracy(double accuracy) {
    if (!is_finite(accuracy) || !log_mapping::accepts(accuracy)) {
      fail(errc::parameter, {"relative_accuracy is ", accuracy, ddsketch_accuracy_rule});
    }
    return accuracy;
  }

  static std::int32_t checked_max_bins(std::uint64_t max_bins) {
    if (!is_valid_max_bins(max_bins)) {
      fail(errc::parameter, {"max_bins is ", max_bins, "; it must be from 1 to ", ddsketch_bin_limit, ", or left out"});
    }
    return static_cast<std::int32_t>(max_bins);
  }

  [[nodiscard]] bin_rules rules() const noexcept { return {mapping_, max_bins_}; }

  static std::string describe(const log_mapping& mapping) {
    return concat({"accuracy ", rounded{mapping.accuracy(), 17}, ", offset ", mapping.offset()});
  }

  /// True if there is something to merge in, and it can be.
  bool admits(const log_mapping& mapping, std::uint64_t more, status& outcome) const {
    if (mapping_ != mapping) {
      outcome.refuse_merge(describe(mapping_), describe(mapping));
    }
    return outcome.admits_total(count(), more) && more != 0;
  }

  void add_totals(ddsketch_totals<T> more, ddsketch_origin origin) noexcept {
    widen(more.lowest, more.highest);
    totals_.count += more.count;
    totals_.sum += more.sum;
    totals_.zeros += more.zeros;
    origin_ = {origin_.estimated || origin.estimated, origin_.rebinned || origin.rebinned};
  }

  /// `place` is what the finder of the value's sign gives.
  INKLING_NOINLINE void insert_at(std::uint32_t place, T value, std::uint64_t weight) {
    require_finite(value);
    const std::uint64_t total = checked_total(count(), weight);
    const auto real = static_cast<double>(value);
    const bin_sign sign = real < 0 ? bin_sign::negative : bin_sign::positive;
    if (place != 0) {
      store_.window(sign).counts[place - 1] += weight;
    } else if (real == 0) {
      totals_.zeros += weight;
    } else {
      store_.add(sign, {mapping_.index_of(std::fabs(real)), weight}, rules());
    }
    widen(without_negative_zero(value), without_negative_zero(value));
    totals_.count = total;
    totals_.sum += real * static_cast<double>(weight);
  }

  /// Call it before the count rises.
  void widen(T least, T greatest) noexcept {
    totals_.lowest = empty() ? least : (std::min)(lowest(), least);
    totals_.highest = empty() ? greatest : (std::max)(highest(), greatest);
  }

  /// For a sketch that is not empty.
  INKLING_INLINE void widen_over(std::span<const T> values) noexcept {
    T least = lowest();
    T greatest = highest();
    for (const T value : values) {
      least = (std::min)(value, least);
      greatest = (std::max)(value, greatest);
    }
    totals_.lowest = least;
    totals_.highest = greatest;
  }

  void add_estimated(double value, std::uint64_t weight) {
    if (weight != 0) {
      const std::uint64_t total = checked_total(totals_.count, weight);
      widen(nearest_number<T>(value), nearest_number<T>(value));
      totals_.count = total;
      totals_.sum += value * static_cast<double>(weight);
      origin_.estimated = true;
    }
  }

  /// Inserts whole blocks until one has a negative value, and says how many values that was.
  std::size_t count_positive_blocks(std::span<const T> values) {
    return simd::dispatch([this, values](simd::instruction_set auto) INKLING_INLINE_LAMBDA {
      std::size_t done = 0;
      for (; values.size() - done >= block_values; done += block_values) {
        const T* const block = values.data() + done;
        const bin_finder finder = store_.window(bin_sign::positive).finder;
        std::uint32_t places[block_values];
        std::uint32_t signs = 0;
        for (std::size_t index = 0; index < block_values; ++index) {
          const std::uint32_t upper = bin_finder::upper_half(static_cast<double>(block[index]));
          signs |= upper;
          places[index] = finder.find(upper);
        }
        if (signs >> 31 != 0) {
          break;
        }
        const bool reaches_an_end = finder.includes_an_end(places);
        count_found(block, places, reaches_an_end, zeros() != 0 && place_zeros(block, places));
      }
      return done;
    });
  }

  /// Tested on the bits, so that no floating-point mode takes a subnormal for it.
  static bool is_plain_zero(T value) noexcept { return std::bit_cast<unsigned_of_size<sizeof(T)>>(value) == 0; }

  /// A branch on each zero would be a coin toss, so they get the window's first place, from which `count_found` takes
  /// them back. False if there are none, or no window.
  INKLING_INLINE bool place_zeros(const T* block, std::uint32_t (&places)[block_values]) noexcept {
    if (store_.window(bin_sign::positive).used.empty()) {
      return false;
    }
    std::uint32_t found = 0;
    for (std::size_t index = 0; index < block_values; ++index) {
      const auto is_zero = static_cast<std::uint32_t>(is_plain_zero(block[index]));
      places[index] |= is_zero;
      found |= is_zero;
    }
    return found != 0;
  }

  INKLING_INLINE void count_found(const T* block, const std::uint32_t* places, bool reaches_an_end, bool has_zeros) {
    const bin_range found_in = store_.window(bin_sign::positive).used;
    std::size_t index = 0;
    while (index < block_values) {
      const bin_window& window = store_.window(bin_sign::positive);
      if (window.used.low != found_in.low || window.used.high < found_in.high) {
        break;  // the window has moved, and the places mean nothing in it
      }
      bin_count* const counts = window.counts;
      const std::size_t first = index;
      double running = totals_.sum;
      for (; index < block_values && places[index] != 0; ++index) {
        running = math::stored(running + static_cast<double>(block[index]));
        ++counts[std::size_t{places[index]} - 1];
      }
      totals_.sum = running;
      if (has_zeros) {
        std::uint64_t misplaced = 0;
        for (std::size_t counted = first; counted < index; ++counted) {
          misplaced += static_cast<std::uint64_t>(is_plain_zero(block[counted]));
        }
        counts[0] -= misplaced;
        totals_.zeros += misplaced;
      }
      if (reaches_an_end) {
        widen_over({block + first, index - first});
      }
      totals_.count += index - first;
      for (; index < block_values && places[index] == 0; ++index) {
        insert_at(0, block[index], 1);
      }
    }
    for (; index < block_values; ++index) {
      insert(block[index], 1);
    }
  }

  bin_store store_;
  ddsketch_totals<T> totals_;
  log_mapping mapping_;
  std::int32_t max_bins_;
  ddsketch_origin origin_;
};

}}}  // namespace inkling::v1::detail
