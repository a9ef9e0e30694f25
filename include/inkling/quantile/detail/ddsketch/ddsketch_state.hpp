#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <inkling/core/detail/frame.hpp>
#include <inkling/core/detail/math.hpp>
#include <inkling/quantile/detail/ddsketch/bin_store.hpp>
#include <inkling/quantile/detail/ddsketch/ddsketch_bin_format.hpp>
#include <inkling/quantile/detail/ddsketch/ddsketch_numbers.hpp>
#include <inkling/quantile/detail/ddsketch/ddsketch_reader.hpp>
#include <inkling/simd/dispatch.hpp>
#include <optional>
#include <string>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

inline constexpr std::uint64_t unlimited_bins = std::uint64_t{1} << 30;
inline constexpr std::uint64_t ddsketch_bin_limit = std::uint64_t{1} << 24;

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

  [[nodiscard]] ddsketch_reader reader() const noexcept {
    return {store_,
            rules(),
            {count(), zeros(), as_double(lowest()), as_double(highest()), origin_.estimated, origin_.rebinned}};
  }

  [[nodiscard]] bounded<double> quantile(double q) const { return reader().quantile(q); }

  /// Counts the whole of the value's bin, unless that is the last, whose values are taken to be evenly spread.
  [[nodiscard]] double rank(T value) const noexcept {
    if (value < lowest() || value >= highest()) {
      return value < lowest() ? 0 : 1;
    }
    const ddsketch_reader answers = reader();
    const std::uint64_t counted = answers.count_through(static_cast<double>(value));
    if (counted != count()) {
      return inner_rank(share_of(counted, count()), count());
    }
    const value_bin last = answers.last_bin();
    const T start = (std::max)(lowest(), nearest_number<T>(last.lower));
    const double part = value > start ? share_of_way(start, value, highest()) : 0;
    const double reached = last.count > 1 ? 1 + std::floor(part * static_cast<double>(last.count - 1)) : 0;
    return inner_rank(
        math::stored((static_cast<double>(count() - last.count) + reached) / static_cast<double>(count())), count());
  }

  [[nodiscard]] std::string describe() const {
    return concat({"relative accuracy ", mapping_.accuracy(), ", ", count(), " values"});
  }

  INKLING_INLINE void insert(T value) {
    const std::uint32_t upper = bin_finder::upper_half(static_cast<double>(value));
    const bin_window& window = store_.window(static_cast<bin_sign>(upper >> 31));
    const std::size_t place = window.finder.find_inner(upper & 0x7FFFFFFF);
    if (place != 0 && totals_.count != UINT64_MAX) [[likely]] {
      ++totals_.count;
      totals_.sum = math::stored(totals_.sum + static_cast<double>(value));
      ++window.counts[place - 1];
    } else {
      insert(value, 1);
    }
  }

  INKLING_NOINLINE void insert(T value, std::uint64_t weight) {
    require_finite(value);
    const std::uint64_t total = checked_total(totals_.count, weight);
    const auto real = static_cast<double>(value);
    const double magnitude = std::fabs(real);
    const bin_sign sign = real < 0 ? bin_sign::negative : bin_sign::positive;
    const bin_window& window = store_.window(sign);
    if (real == 0) {
      totals_.zeros += weight;
    } else if (const std::uint32_t place = window.finder.find(bin_finder::upper_half(magnitude)); place != 0) {
      window.counts[place - 1] += weight;
    } else {
      store_.add(sign, {mapping_.index_of(magnitude), weight}, rules());
    }
    widen(without_negative_zero(value), without_negative_zero(value));
    totals_.count = total;
    totals_.sum += real * static_cast<double>(weight);
  }

  void insert_span(std::span<const T> values) {
    while (!values.empty()) {
      if (values.size() >= block_values && values.size() <= UINT64_MAX - totals_.count) {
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
    if (mapping_ != other.mapping_) {
      outcome.refuse_merge(describe_bins(), other.describe_bins());
    }
    if (!outcome.admits_total(count(), other.count()) || other.empty()) {
      return;
    }
    store_.merge(other.store_, other.max_bins_, rules());
    widen(other.lowest(), other.highest());
    totals_.count += other.count();
    totals_.sum += other.totals_.sum;
    totals_.zeros += other.totals_.zeros;
    origin_.estimated = origin_.estimated || other.origin_.estimated;
    origin_.rebinned = origin_.rebinned || other.origin_.rebinned;
  }

  void save(byte_writer& out) const {
    const bool shifted = mapping_.offset() != 0;
    out.fixed(mapping_.accuracy());
    out.varint(max_bins() == unlimited_bins ? 0 : max_bins());
    out.varint((origin_.estimated ? estimated_flag : 0) | (shifted ? shifted_flag : 0) |
               (origin_.rebinned ? rebinned_flag : 0));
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
    const auto accuracy = in.fixed<double>();
    const std::uint64_t max_bins = in.varint("max_bins", in.version() == 1 ? 1 : 0, ddsketch_bin_limit);
    const ddsketch_goal goal{accuracy, max_bins == 0 ? unlimited_bins : max_bins};
    const std::uint64_t flags = in.varint("the flags", 0, estimated_flag | shifted_flag | rebinned_flag);
    const double offset = (flags & shifted_flag) != 0 ? in.probability("the index offset") : 0;
    if (!in.require(
            is_finite(goal.relative_accuracy) && is_finite(offset) && log_mapping::accepts(goal.relative_accuracy),
            {"relative_accuracy is ", goal.relative_accuracy, accuracy_rule})) {
      return std::nullopt;
    }
    ddsketch_state state(goal, resource, offset);
    totals& all = state.totals_;
    all.count = all.zeros = in.varint();
    for (const bin_sign sign : bin_signs) {
      const loaded_bins loaded = load_bins(in, state.rules(), all.count);
      state.store_.add_sorted(sign, loaded.bins, loaded.collapsed_through, state.rules());
    }
    if (in.version() == 1 && max_bins == version_1_default_max_bins) {  // nobody asked for this limit
      state.max_bins_ = static_cast<std::int32_t>(unlimited_bins);
    }
    state.origin_.estimated = (flags & estimated_flag) != 0;
    state.origin_.rebinned = (flags & rebinned_flag) != 0;
    if (all.count != 0) {
      all.lowest = in.fixed<T>();
      all.highest = in.fixed<T>();
      all.sum = in.fixed<double>();
      in.require(is_finite(all.lowest) && is_finite(all.highest) && all.lowest <= all.highest,
                 {"min is ", all.lowest, " and max is ", all.highest, "; they must be finite and in order"});
    }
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
  static constexpr std::size_t block_values = 64;
  static constexpr std::uint64_t version_1_default_max_bins = 2048;
  static constexpr std::uint64_t estimated_flag = 1;
  static constexpr std::uint64_t shifted_flag = 2;
  static constexpr std::uint64_t rebinned_flag = 4;
  static constexpr const char* accuracy_rule = "; it must be at least 1e-06 and below 1";

  struct totals {
    std::uint64_t count = 0;
    double sum = 0;
    std::uint64_t zeros = 0;
    T lowest{};
    T highest{};
  };

  struct origin {
    bool estimated = false;  // some bins came without their least and greatest value and their sum
    bool rebinned = false;

    friend bool operator==(const origin&, const origin&) = default;
  };

  static double checked_accuracy(double accuracy) {
    if (!is_finite(accuracy) || !log_mapping::accepts(accuracy)) {
      fail(errc::parameter, {"relative_accuracy is ", accuracy, accuracy_rule});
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

  [[nodiscard]] std::string describe_bins() const {
    return concat({"accuracy ", rounded{mapping_.accuracy(), 17}, ", offset ", mapping_.offset()});
  }

  /// Call it before the count rises.
  void widen(T least, T greatest) noexcept {
    totals_.lowest = empty() || least < lowest() ? least : lowest();
    totals_.highest = empty() || greatest > highest() ? greatest : highest();
  }

  /// For a sketch that is not empty.
  INKLING_INLINE void widen_over(std::span<const T> values) noexcept {
    T least = lowest();
    T greatest = highest();
    for (const T value : values) {
      least = least < value ? least : value;
      greatest = greatest > value ? greatest : value;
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
        count_found(block, places, finder.includes_an_end(places));
      }
      return done;
    });
  }

  INKLING_INLINE void count_found(const T* block, const std::uint32_t* places, bool reaches_an_end) {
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
      if (reaches_an_end) {
        widen_over({block + first, index - first});
      }
      totals_.count += index - first;
      if (index < block_values) {
        insert(block[index++], 1);
      }
    }
    for (; index < block_values; ++index) {
      insert(block[index], 1);
    }
  }

  bin_store store_;
  totals totals_;
  log_mapping mapping_;
  std::int32_t max_bins_;
  origin origin_;
};

}}}  // namespace inkling::v1::detail
