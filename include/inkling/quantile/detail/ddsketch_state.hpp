#pragma once

#include <cstdint>
#include <inkling/core/math.hpp>
#include <inkling/core/value_codec.hpp>
#include <inkling/quantile/detail/bin_store.hpp>
#include <inkling/quantile/detail/ddsketch_reader.hpp>
#include <inkling/simd/dispatch.hpp>
#include <limits>
#include <optional>
#include <string>

namespace inkling::inline v1 {

struct ddsketch_options {
  double relative_accuracy = 0.01;  ///< From 1e-6, and below 1.
  std::uint64_t max_bins = 2048;    ///< For each sign: 1 to 2^24. The default spans 17 powers of ten at 1%.

  friend bool operator==(const ddsketch_options&, const ddsketch_options&) = default;
};

namespace detail {

inline constexpr std::uint64_t ddsketch_bin_limit = std::uint64_t{1} << 24;

/// A bin as another system names it. The number is `log_mapping`'s.
struct indexed_count {
  std::int32_t index;
  std::uint64_t count;
};

template <sketch_number T>
class ddsketch_state {
 public:
  using options = ddsketch_options;
  using value_type = T;
  using quantile_type = bounded<double>;
  static constexpr structure_kind kind = structure_kind::ddsketch;
  static constexpr type_shape element = shape_of<T>;

  ddsketch_state(const options& goal, resource_ptr resource, double index_offset = 0)
      : stores_{bin_store(resource), bin_store(resource)},
        mapping_(checked_accuracy(goal.relative_accuracy), index_offset),
        max_bins_(static_cast<std::int32_t>(checked_count("max_bins", goal.max_bins, 1, ddsketch_bin_limit))) {}

  ddsketch_state(const ddsketch_state& other, resource_ptr resource)
      : stores_{bin_store(other.stores_[0], resource), bin_store(other.stores_[1], resource)},
        totals_(other.totals_),
        mapping_(other.mapping_),
        max_bins_(other.max_bins_) {}

  /// From bins alone, in any order and with repeats; the least and greatest value and the sum become estimates.
  /// `index_offset` is in [0, 1). A bin outside the doubles is a format_error, a total past 2^64 - 1 a capacity_error.
  static ddsketch_state from_parts(const options& goal, double index_offset, std::span<const indexed_count> positive,
                                   std::span<const indexed_count> negative, std::uint64_t zeros,
                                   resource_ptr resource) {
    ddsketch_state state(goal, resource, checked_real("the index offset", index_offset, 0, 1));
    state.add_estimated(0, zeros);
    state.totals_.zeros = zeros;
    const std::int32_t lowest = state.mapping_.lowest_index();
    const std::int32_t highest = state.mapping_.highest_index();
    for (const bool is_negative : {false, true}) {
      for (const auto [index, count] : is_negative ? negative : positive) {
        if (count == 0) {
          continue;
        }
        if (index < lowest || index > highest) {
          fail(errc::format, {"bin ", index, " holds no double; the bins run from ", lowest, " to ", highest});
        }
        state.add_estimated(is_negative ? -state.mapping_.middle(index) : state.mapping_.middle(index), count);
        state.stores_[is_negative ? 1 : 0].add(index, count, state.mapping_, state.max_bins_);
      }
    }
    return state;
  }

  [[nodiscard]] options parameters() const noexcept {
    return {mapping_.accuracy(), static_cast<std::uint64_t>(max_bins_)};
  }
  [[nodiscard]] const log_mapping& mapping() const noexcept { return mapping_; }
  [[nodiscard]] const bin_store& positive() const noexcept { return stores_[0]; }
  /// By magnitude.
  [[nodiscard]] const bin_store& negative() const noexcept { return stores_[1]; }
  [[nodiscard]] std::uint64_t zeros() const noexcept { return totals_.zeros; }
  [[nodiscard]] std::uint64_t count() const noexcept { return totals_.count; }
  [[nodiscard]] double sum() const noexcept { return totals_.sum; }
  [[nodiscard]] T lowest() const noexcept { return totals_.lowest; }
  [[nodiscard]] T highest() const noexcept { return totals_.highest; }
  [[nodiscard]] bool empty() const noexcept { return totals_.count == 0; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return stores_[0].heap_bytes() + stores_[1].heap_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return stores_[0].resource(); }
  [[nodiscard]] ddsketch_reader reader() const noexcept {
    return {mapping_,
            positive(),
            negative(),
            zeros(),
            count(),
            static_cast<double>(lowest()),
            static_cast<double>(highest()),
            totals_.estimated,
            totals_.rebinned};
  }
  [[nodiscard]] double rank(T value) const noexcept {
    if (value < lowest() || value >= highest()) {
      return value < lowest() ? 0 : 1;
    }
    return reader().rank(static_cast<double>(value));
  }
  [[nodiscard]] std::string describe() const {
    return concat({"relative accuracy ", mapping_.accuracy(), ", ", count(), " values"});
  }

  INKLING_INLINE void insert(T value) {
    const std::uint32_t upper = bin_finder::upper_half(static_cast<double>(value));
    bin_store& store = stores_[upper >> 31];
    const std::size_t place = store.finder().find_inner(upper & 0x7FFFFFFF);
    if (place != 0 && totals_.count != UINT64_MAX) [[likely]] {
      ++totals_.count;
      totals_.sum = math::stored(totals_.sum + static_cast<double>(value));
      ++store.counts()[place - 1];
    } else {
      insert(value, 1);
    }
  }

  INKLING_NOINLINE void insert(T value, std::uint64_t weight) {
    require_finite(value);
    const std::uint64_t total = checked_total(totals_.count, weight);
    const auto real = static_cast<double>(value);
    const double magnitude = math::fabs(real);
    bin_store& store = stores_[real < 0 ? 1 : 0];
    if (real == 0) {
      totals_.zeros += weight;
    } else if (const std::uint32_t place = store.finder().find(bin_finder::upper_half(magnitude)); place != 0) {
      store.counts()[place - 1] += weight;
    } else {
      store.add(mapping_.index_of(magnitude), weight, mapping_, max_bins_);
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
      const std::span<const T> block = values.first(values.size() < block_values ? values.size() : block_values);
      for (const T value : block) {
        insert(value);
      }
      values = values.subspan(block.size());
    }
  }

  /// Says that the counts came from bins with other edges, so the bounds reach one bin further.
  void mark_rebinned() noexcept { totals_.rebinned = !empty(); }

  void clear() noexcept {
    stores_[0].clear();
    stores_[1].clear();
    totals_ = {};
  }

  void merge(const ddsketch_state& other) {
    if (mapping_ != other.mapping_ || max_bins_ != other.max_bins_) {
      fail_to_merge(describe_bins(), other.describe_bins());
    }
    const std::uint64_t total = checked_total(totals_.count, other.totals_.count);
    if (other.empty()) {
      return;
    }
    std::optional<bin_store::extension> wider[2];
    for (const int sign : {0, 1}) {
      if (const bin_store& theirs = other.stores_[sign]; !theirs.empty()) {
        wider[sign].emplace(stores_[sign].prepare(theirs.low(), theirs.high(), max_bins_));
      }
    }
    for (const int sign : {0, 1}) {
      if (auto& extension = wider[sign]) {
        stores_[sign].extend(std::move(*extension), mapping_);
        stores_[sign].absorb(other.stores_[sign]);
      }
    }
    widen(other.lowest(), other.highest());
    totals_.count = total;
    totals_.sum += other.totals_.sum;
    totals_.zeros += other.totals_.zeros;
    totals_.estimated = totals_.estimated || other.totals_.estimated;
    totals_.rebinned = totals_.rebinned || other.totals_.rebinned;
  }

  void save(byte_writer& out) const {
    const bool shifted = mapping_.offset() != 0;
    out.fixed(mapping_.accuracy());
    out.varint(static_cast<std::uint64_t>(max_bins_));
    out.varint((totals_.estimated ? estimated_flag : 0) | (shifted ? shifted_flag : 0) |
               (totals_.rebinned ? rebinned_flag : 0));
    if (shifted) {
      out.fixed(mapping_.offset());
    }
    out.varint(zeros());
    positive().save(out);
    negative().save(out);
    if (!empty()) {
      out.fixed(lowest());
      out.fixed(highest());
      out.fixed(canonical_word(sum()));
    }
  }

  static std::optional<ddsketch_state> load(byte_reader& in, resource_ptr resource) {
    const options goal{in.fixed<double>(), in.varint("max_bins", 1, ddsketch_bin_limit)};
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
    for (bin_store& store : state.stores_) {
      store.load(in, state.mapping_, state.max_bins_, all.count);
    }
    all.estimated = (flags & estimated_flag) != 0;
    all.rebinned = (flags & rebinned_flag) != 0;
    if (all.count != 0) {
      all.lowest = in.fixed<T>();
      all.highest = in.fixed<T>();
      all.sum = in.fixed<double>();
      in.require(is_finite(all.lowest) && is_finite(all.highest) && all.lowest <= all.highest,
                 {"min is ", all.lowest, " and max is ", all.highest, "; they must be finite and in order"});
    }
    return state;
  }

  friend bool operator==(const ddsketch_state& left, const ddsketch_state& right) noexcept {
    return left.mapping_ == right.mapping_ && left.max_bins_ == right.max_bins_ && left.count() == right.count() &&
           left.lowest() == right.lowest() && left.highest() == right.highest() &&
           left.totals_.estimated == right.totals_.estimated && left.totals_.rebinned == right.totals_.rebinned &&
           canonical_word(left.sum()) == canonical_word(right.sum()) && left.positive() == right.positive() &&
           left.negative() == right.negative();
  }

 private:
  static constexpr std::size_t block_values = 64;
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
    bool estimated = false;  // some bins came without their least and greatest value and their sum
    bool rebinned = false;
  };

  static double checked_accuracy(double accuracy) {
    if (!is_finite(accuracy) || !log_mapping::accepts(accuracy)) {
      fail(errc::parameter, {"relative_accuracy is ", accuracy, accuracy_rule});
    }
    return accuracy;
  }

  [[nodiscard]] std::string describe_bins() const {
    return concat(
        {"accuracy ", rounded{mapping_.accuracy(), 17}, ", ", max_bins_, " bins, offset ", mapping_.offset()});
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
      widen(nearest(value), nearest(value));
      totals_.count = total;
      totals_.sum += value * static_cast<double>(weight);
      totals_.estimated = true;
    }
  }

  static T nearest(double value) noexcept {
    constexpr T least = std::numeric_limits<T>::lowest();
    constexpr T greatest = (std::numeric_limits<T>::max)();
    const double whole = std::integral<T> ? math::round(value) : value;
    if (whole <= static_cast<double>(least) || whole >= static_cast<double>(greatest)) {
      return whole <= static_cast<double>(least) ? least : greatest;
    }
    return static_cast<T>(whole);
  }

  /// Inserts whole blocks until one has a negative value, and says how many values that was.
  std::size_t count_positive_blocks(std::span<const T> values) {
    return simd::dispatch([this, values](simd::instruction_set auto) INKLING_INLINE_LAMBDA {
      std::size_t done = 0;
      for (; values.size() - done >= block_values; done += block_values) {
        const T* const block = values.data() + done;
        const bin_finder finder = positive().finder();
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
    const std::int32_t low = positive().low();
    std::size_t index = 0;
    // The places count from `low`, so they stand only while it does.
    while (index < block_values && positive().low() == low) {
      std::uint64_t* const counts = stores_[0].counts().data();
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

  bin_store stores_[2];
  totals totals_;
  log_mapping mapping_;
  std::int32_t max_bins_;
};

}  // namespace detail
}  // namespace inkling::inline v1
