#pragma once

#include <cmath>
#include <cstdint>
#include <inkling/core/bounded.hpp>
#include <inkling/core/detail/value_codec.hpp>
#include <inkling/quantile/detail/kll/kll_reader.hpp>
#include <inkling/quantile/detail/kll/kll_stream.hpp>
#include <optional>
#include <string>
#include <vector>

namespace inkling { inline namespace v1 { namespace detail {

template <std::copyable T, std::predicate<const T&, const T&> Compare>
class kll_state : public kll_stream<T, Compare> {
  using stream = kll_stream<T, Compare>;

 public:
  using value_type = T;
  using quantile_type = bounded<T>;
  static constexpr frame_type saved_as{.kind = structure_kind::kll, .element = shape_of<T>};

  kll_state(std::uint64_t k, std::uint64_t seed, Compare less, resource_ptr resource)
      : stream({.k = checked_count("k", k, kll_min_k, kll_max_k), .seed = seed, .coins = seed}, std::move(less),
               resource) {}
  kll_state(const kll_state& other, resource_ptr resource) : stream(other, resource) {}

  /// From plain levels: a value of `levels[h]` stands for 2^h, and all levels but the first are sorted. They hold at
  /// least one value. What breaks these rules or lies outside the extremes is refused through `faults`, and the state
  /// is then only fit to be destroyed.
  static kll_state from_parts(byte_reader& faults, std::uint64_t k, const T& least, const T& greatest,
                              std::span<const std::span<const T>> levels, resource_ptr resource) {
    kll_state state(k, 0, Compare(), resource);
    if (!faults.require(!levels.empty() && levels.size() <= kll_max_height,
                        {"there are ", levels.size(), " levels; there must be 1 to ", kll_max_height})) {
      return state;
    }
    std::size_t total = 0;
    for (const std::span<const T> level : levels) {
      total += level.size();
    }
    state.begin_filling(0, static_cast<unsigned>(levels.size()), total, least, greatest);
    for (std::size_t index = levels.size(); index-- > 0;) {
      state.levels_.start_level(static_cast<unsigned>(index));
      for (const T& value : levels[index]) {
        state.levels_.items.push_back(state.stored(value));
      }
    }
    state.finish_filling(faults, 0);
    if (faults.ok()) {
      state.settle();
    }
    return state;
  }

  /// The levels as `from_parts` takes them. In all they hold no more than the sum of their `kll_level_capacity`.
  [[nodiscard]] std::vector<std::vector<T>> plain_levels() const {
    const auto& levels = this->levels_;
    std::vector<std::vector<T>> plain(levels.height());
    for (unsigned index = 0; index < levels.height(); ++index) {
      if (index < levels.base() && (this->candidate_weight() >> index & 1) != 0) {
        plain[index].push_back(this->candidate());
      } else {
        plain[index].assign(levels.level(index).begin(), levels.level(index).end());
      }
    }
    if (levels.base() != 0) {
      sort_values(plain[levels.base()].data(), plain[levels.base()].size(), levels.comparison());
    }
    return plain;
  }

  [[nodiscard]] std::uint64_t k() const noexcept { return this->control_.k; }
  [[nodiscard]] std::uint64_t seed() const noexcept { return this->control_.seed; }
  [[nodiscard]] const Compare& comparison() const noexcept { return this->levels_.comparison(); }
  [[nodiscard]] std::string describe() const {
    return concat({"k ", this->control_.k, ", ", this->count(), " values"});
  }
  [[nodiscard]] std::size_t heap_bytes() const noexcept {
    std::size_t total = this->levels_.items.capacity() * sizeof(T);
    for (const T& value : this->levels_.items) {
      total += heap_bytes_of(value);
    }
    return total;
  }

  /// DataSketches' fit to its measured 99th percentile, which ours stays under. 0 while every value is kept.
  [[nodiscard]] double rank_error() const noexcept {
    return this->levels_.height() == 1 ? 0 : 2.296 / std::pow(static_cast<double>(this->control_.k), 0.9723);
  }

  [[nodiscard]] kll_reader<T, Compare> reader() const { return {*this, rank_error()}; }

  [[nodiscard]] bounded<T> quantile(double q) const {
    return kll_search<T, Compare>(*this).quantile({q, this->count(), rank_error()});
  }

  [[nodiscard]] bounded<double> rank(const T& value) const {
    return detail::kll_rank(*this, value, [&] { return kll_search<T, Compare>(*this).weight_through(value); });
  }

  void save(byte_writer& out) const
    requires storable<T>
  {
    const kll_control& control = this->control_;
    const auto& levels = this->levels_;
    out.varint(control.k);
    out.varint(control.seed);
    out.varint(this->empty() ? 0 : levels.height());
    if (this->empty()) {
      return;
    }
    for (const std::uint64_t field : {std::uint64_t{levels.base()}, control.coins, control.half_paired,
                                      control.last_coins, control.pick, this->candidate_weight()}) {
      out.varint(field);
    }
    for (unsigned index = levels.height(); index-- > levels.base();) {
      out.varint(levels.level(index).size());
    }
    for (std::size_t place = 0; place < levels.items.size(); ++place) {
      if (place != stream::candidate_place || this->candidate_weight() != 0) {
        write_value(out, levels.items[place]);
      }
    }
  }

  static std::optional<kll_state> load(byte_reader& in, resource_ptr resource)
    requires storable<T>
  {
    const std::uint64_t k = in.varint("k", kll_min_k, kll_max_k);
    kll_state state(k, in.varint(), Compare(), resource);
    const auto height = static_cast<unsigned>(in.varint("the height", 0, kll_max_height));
    if (height == 0) {
      return state;
    }
    const auto base = static_cast<unsigned>(in.varint("the base level", 0, height - 1));
    kll_control& control = state.control_;
    control.coins = in.varint();
    control.half_paired = in.varint();
    control.last_coins = in.varint();
    control.pick = in.varint("the sampler's pick", 0, (std::uint64_t{1} << base) - 1);
    const std::uint64_t waiting = in.varint("the candidate's weight", 0, (std::uint64_t{1} << base) - 1);
    std::uint64_t sizes[kll_max_height] = {};
    std::uint64_t total = 0;
    for (unsigned index = height; index-- > base;) {
      sizes[index] = in.varint("a level's size", 0, 4 * kll_max_k);
      total += sizes[index];
    }
    const T least = read_value<T>(in);
    const T greatest = read_value<T>(in);
    if (!in.require(total <= 3 * control.k + 9 * kll_max_height,
                    {total, " values are too many for a k of ", control.k}) ||
        !in.holds(total)) {
      return std::nullopt;
    }
    state.begin_filling(base, height, to_size(total), least, greatest);
    if (waiting != 0) {
      state.levels_.items[stream::candidate_place] = read_value<T>(in);
    }
    for (unsigned index = height; index-- > base;) {
      state.levels_.start_level(index);
      for (std::uint64_t read = 0; read < sizes[index]; ++read) {
        state.levels_.items.push_back(read_value<T>(in));
      }
    }
    state.finish_filling(in, waiting);
    in.require(total <= state.budget_, {"there are ", total, " values; these levels hold ", state.budget_});
    return state;
  }

  friend bool operator==(const kll_state& left, const kll_state& right) {
    const auto& ours = left.levels_;
    const auto& theirs = right.levels_;
    bool same = left.control_ == right.control_ && ours.height() == theirs.height() && ours.base() == theirs.base() &&
                ours.items.size() == theirs.items.size();
    for (unsigned index = 0; same && index < ours.height(); ++index) {
      same = ours.level(index).size() == theirs.level(index).size();
    }
    for (std::size_t place = 0; same && place < ours.items.size(); ++place) {
      same = (place == stream::candidate_place && left.candidate_weight() == 0) ||
             (!ours.less(ours.items[place], theirs.items[place]) && !ours.less(theirs.items[place], ours.items[place]));
    }
    return same;
  }

 private:
  void begin_filling(unsigned base, unsigned height, std::size_t total, const T& least, const T& greatest) {
    auto& levels = this->levels_;
    levels.reset(base);
    while (levels.height() < height) {
      levels.grow();
    }
    levels.items.reserve(levels.reserved + total);
    levels.items.assign(levels.reserved, this->stored(least));
    levels.items[stream::highest_place] = this->stored(greatest);
    this->plan();
  }

  /// Counts the filled levels, and checks all that the other calls rest on.
  void finish_filling(byte_reader& in, std::uint64_t waiting) {
    if constexpr (sketch_number<T>) {  // the sorts take it that equal numbers have equal bytes
      for (T& value : this->levels_.items) {
        value = without_negative_zero(value);
      }
    }
    const auto& levels = this->levels_;
    bool inside = true;
    for (const T& value : levels.items) {
      inside =
          inside && is_finite(value) && !levels.less(value, this->lowest()) && !levels.less(this->highest(), value);
    }
    in.require(inside, {"a value is not finite, or lies outside min and max"});
    std::uint64_t total = waiting;
    for (unsigned index = levels.base(); index < levels.height() && in.ok(); ++index) {
      const std::span<const T> values = levels.level(index);
      in.require(values.size() <= (UINT64_MAX - total) >> index, {"the levels' weights add up to more than 2^64 - 1"});
      total += std::uint64_t{values.size()} << index;
      for (std::size_t place = 1; index != levels.base() && place < values.size(); ++place) {
        if (levels.less(values[place], values[place - 1])) {
          in.refuse({"level ", index, " is not sorted"});
        }
      }
    }
    in.require(total != 0, {"the levels hold no value"});
    this->control_.count = total;
  }
};

}}}  // namespace inkling::v1::detail
