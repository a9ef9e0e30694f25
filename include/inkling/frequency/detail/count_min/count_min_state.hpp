#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <inkling/core/bounded.hpp>
#include <inkling/core/detail/table.hpp>
#include <inkling/core/detail/value_codec.hpp>
#include <inkling/frequency/detail/decay.hpp>
#include <inkling/simd/hash_blocks.hpp>
#include <inkling/simd/merge.hpp>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace inkling { inline namespace v1 {

struct count_min_options {
  double epsilon = 0.001;  ///< The most that an estimate is too high, as a share of the total weight.
  double delta = 0.01;     ///< The chance that it is higher still.

  friend bool operator==(const count_min_options&, const count_min_options&) = default;
};

/// The counters that `count_min` can have.
template <class Counter>
concept count_min_counter = std::unsigned_integral<Counter> &&
                            (sizeof(Counter) == sizeof(std::uint32_t) || sizeof(Counter) == sizeof(std::uint64_t));

namespace detail {

/// `rows` rows of `width` counters, one after another.
struct count_min_shape {
  static constexpr std::uint64_t max_rows = 64;
  static constexpr double min_epsilon = 1e-9;
  /// Keys with one 64-bit hash share all their counters, however many rows there are.
  static constexpr double min_epsilon_times_delta = 1e-17;

  std::size_t width = 0;
  std::size_t rows = 0;

  /// e / epsilon by ln(1 / delta), with no call whose rounding differs between libraries.
  static count_min_shape of(const count_min_options& goal) {
    constexpr double euler = 2.718281828459045;
    checked_real("epsilon", checked_probability("epsilon", goal.epsilon), min_epsilon, 1);
    if (checked_probability("delta", goal.delta) * goal.epsilon < min_epsilon_times_delta) {
      fail(errc::parameter,
           {"delta is ", goal.delta, "; with an epsilon of ", goal.epsilon, ", a 64-bit hash reaches no lower than ",
            rounded{min_epsilon_times_delta / goal.epsilon}});
    }
    count_min_shape shape{.width = (static_cast<std::size_t>(euler / goal.epsilon) + 1) | 1};
    for (double failure = 1; failure > goal.delta; ++shape.rows) {
      failure /= euler;
    }
    return shape;
  }

  [[nodiscard]] std::uint64_t counter_count() const noexcept { return std::uint64_t{width} * rows; }

  /// Calls `visit(index)` for the key's counter in each row. The columns are the digits of hash / 2^64 in base `width`,
  /// so rows are independent at one multiplication each. The width is odd: no bit of the hash is ever shifted out.
  template <std::invocable<std::size_t> Visit>
  INKLING_INLINE void for_each_index(std::uint64_t hash, Visit&& visit) const {
    const std::size_t step = width;  // locals, which no store to a counter can change
    std::size_t rows_left = rows;
    std::size_t row_start = 0;
    const auto next_row = [&]() INKLING_INLINE_LAMBDA {
      const auto [rest, column] = multiply_wide(hash, step);
      visit(row_start + to_size(column));
      hash = rest;
      row_start += step;
    };
    if (rows_left >= 5) {  // the default's rows are written out, which measured faster than a loop
      rows_left -= 5;
      next_row();
      next_row();
      next_row();
      next_row();
      next_row();
    }
    for (; rows_left != 0; --rows_left) {
      next_row();
    }
  }

  friend bool operator==(count_min_shape, count_min_shape) = default;
};

/// No row adds up to more than the total, so one check of the total keeps every counter from wrapping.
template <count_min_counter Counter>
class count_min_state {
 public:
  using options = count_min_options;
  using counter_type = Counter;
  static constexpr structure_kind kind = structure_kind::count_min;
  static constexpr type_shape element = shape_of<Counter>;
  static constexpr std::uint64_t max_total = static_cast<Counter>(-1);

  count_min_state(const options& goal, resource_ptr resource)
      : count_min_state(goal, count_min_shape::of(goal), resource) {}
  count_min_state(const count_min_state& other, resource_ptr resource)
      : goal_(other.goal_), shape_(other.shape_), ledger_(other.ledger_), counters_(other.counters_, resource) {}

  static std::size_t heap_bytes_for(const options& goal) {
    return checked_table_bytes(count_min_shape::of(goal).counter_count(), sizeof(Counter));
  }

  [[nodiscard]] options parameters() const noexcept { return goal_; }
  [[nodiscard]] bool empty() const noexcept { return ledger_.total == 0; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return counters_.size_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return counters_.resource(); }
  [[nodiscard]] std::string describe() const {
    return concat({"epsilon ", goal_.epsilon, ", delta ", goal_.delta, ", total ", ledger_.total_weight()});
  }

  // The parts, for adaptors that update them atomically.
  [[nodiscard]] count_min_shape shape() const noexcept { return shape_; }
  [[nodiscard]] std::span<Counter> counters() noexcept { return counters_.span(); }
  [[nodiscard]] std::span<const Counter> counters() const noexcept { return counters_.span(); }
  [[nodiscard]] count_ledger& ledger() noexcept { return ledger_; }
  [[nodiscard]] const count_ledger& ledger() const noexcept { return ledger_; }

  INKLING_INLINE void insert(std::uint64_t hash, std::uint64_t weight = 1) {
    if (!ledger_.has_room(weight, max_total)) [[unlikely]] {
      insert_heavy(hash, weight);
      return;
    }
    const std::uint64_t stored = weight * ledger_.one;
    ledger_.total += stored;
    add(shape_, counters_.data(), hash, static_cast<Counter>(stored));
  }

  void insert_block(hash_block ready, hash_block upcoming) {
    if (!ledger_.has_room(ready.size(), max_total)) [[unlikely]] {
      for (const std::uint64_t hash : ready) {
        insert(hash);  // one of these changes the units, or is refused
      }
      return;
    }
    ledger_.total += ready.size() * ledger_.one;
    const auto one = static_cast<Counter>(ledger_.one);
    const count_min_shape shape = shape_;
    Counter* const counters = counters_.data();
    interleave(
        ready.size(), [=](std::size_t key) INKLING_INLINE_LAMBDA { add(shape, counters, ready[key], one); },
        heap_bytes() <= simd::cached_table_bytes ? 0 : upcoming.size(),
        [=](std::size_t key) INKLING_INLINE_LAMBDA {
          shape.for_each_index(upcoming[key],
                               [=](std::size_t index) INKLING_INLINE_LAMBDA { simd::prefetch(counters + index); });
        });
  }

  [[nodiscard]] INKLING_INLINE bounded<std::uint64_t> estimate(std::uint64_t hash) const noexcept {
    std::uint64_t smallest = max_total;
    shape_.for_each_index(hash, [&](std::size_t index) INKLING_INLINE_LAMBDA {
      smallest = counters_[index] < smallest ? counters_[index] : smallest;
    });
    if (!ledger_.is_exact()) [[unlikely]] {
      return decayed_answer(smallest);
    }
    return answer({smallest, 0}, {ledger_.total, 0}, {}, /*has_fractions=*/false);
  }

  /// The estimate for a key whose smallest counter is `smallest`. It reads only the options.
  [[nodiscard]] INKLING_INLINE bounded<std::uint64_t> answer(real_count smallest, real_count total, real_count slack,
                                                             bool has_fractions) const noexcept {
    // After a decay the true counts have fractions, so the overcount rounds up.
    const std::uint64_t overcount = multiply_high((total + slack).ceiling(), to_fraction(goal_.epsilon)) +
                                    (has_fractions || slack.ceiling() != 0 ? 1 : 0);
    const std::uint64_t ceiling = (smallest + slack).ceiling();
    return {.value = ceiling, .lower = smallest.whole - (std::min)(smallest.whole, overcount), .upper = ceiling};
  }

  void decay(double factor) {
    if (decays(factor)) {
      decay_pass pass(factor, ledger_, std::as_const(counters_).span(), max_total);
      for (Counter& counter : counters_) {
        counter = static_cast<Counter>(pass.scaled(counter));
      }
      ledger_ = pass.ledger_after();
    }
  }

  /// An empty one of this shape. It reads nothing that an insert writes.
  [[nodiscard]] count_min_state blank(resource_ptr resource) const { return {goal_, shape_, resource}; }

  void clear() {
    if (counters_.size() == 0) {  // moved from
      counters_ = table<Counter>(shape_.counter_count(), resource());
    } else {
      counters_.zero();
    }
    ledger_ = {};
  }

  void merge(const count_min_state& other) {
    if (goal_ != other.goal_ || shape_ != other.shape_) {
      fail_to_merge(describe(), other.describe());
    }
    const count_ledger sum = ledger_.plus(other.ledger_, max_total);
    if (sum.one == ledger_.one && sum.one == other.ledger_.one) {
      const std::size_t words = heap_bytes() / sizeof(std::uint64_t);
      simd::merge_words(counters_.data(), other.counters_.data(), words, simd::plus);
      if (heap_bytes() % sizeof(std::uint64_t) != 0) {
        counters_[counters_.size() - 1] += other.counters_[counters_.size() - 1];
      }
    } else {
      for (std::size_t index = 0; index < counters_.size(); ++index) {
        counters_[index] = static_cast<Counter>(sum.converted(counters_[index], ledger_) +
                                                sum.converted(other.counters_[index], other.ledger_));
      }
    }
    ledger_ = sum;
  }

  void save(byte_writer& out) const {
    out.fixed(goal_.epsilon);
    out.fixed(goal_.delta);
    out.varint(shape_.width);
    out.varint(shape_.rows);
    ledger_.save(out);
    for (const Counter counter : counters_) {
      out.varint(counter);
    }
  }

  static std::optional<count_min_state> load(byte_reader& in, resource_ptr resource) {
    const options goal{in.probability("epsilon"), in.probability("delta")};
    const count_min_shape shape{to_size(in.varint("the width", 1, UINT32_MAX)),
                                to_size(in.varint("the row count", 1, count_min_shape::max_rows))};
    const count_ledger ledger = count_ledger::load(in, max_total);
    in.require(shape.width % 2 == 1, {"the width is ", shape.width, "; it must be odd"});
    in.require(
        shape.counter_count() <= max_table_bytes / sizeof(Counter),
        {"the sketch has ", shape.counter_count(), " counters; the limit is ", max_table_bytes / sizeof(Counter)});
    if (!in.holds(shape.counter_count())) {
      return std::nullopt;
    }
    count_min_state state(goal, shape, resource);
    state.ledger_ = ledger;
    for (std::size_t row = 0; row < shape.rows; ++row) {
      std::uint64_t unspent = ledger.total;
      for (Counter& counter : state.counters().subspan(row * shape.width, shape.width)) {
        const std::uint64_t count = in.varint();
        if (count > unspent) {
          in.refuse({"row ", row, " adds up to more than the total weight of ", ledger.total_weight()});
          return std::nullopt;
        }
        counter = static_cast<Counter>(count);
        unspent -= count;
      }
    }
    return state;
  }

  friend bool operator==(const count_min_state&, const count_min_state&) = default;

 private:
  count_min_state(const options& goal, count_min_shape shape, resource_ptr resource)
      : goal_(goal), shape_(shape), counters_(shape.counter_count(), resource) {}

  INKLING_INLINE static void add(count_min_shape shape, Counter* counters, std::uint64_t hash,
                                 Counter weight) noexcept {
    shape.for_each_index(hash, [=](std::size_t index) INKLING_INLINE_LAMBDA { counters[index] += weight; });
  }

  INKLING_NOINLINE void insert_heavy(std::uint64_t hash, std::uint64_t weight) {
    const count_ledger sum = ledger_.plus(count_ledger::of_weight(weight), max_total);
    if (sum.one != ledger_.one) {
      for (Counter& counter : counters_) {
        counter = static_cast<Counter>(sum.converted(counter, ledger_));
      }
    }
    ledger_ = sum;
    add(shape_, counters_.data(), hash, static_cast<Counter>(weight * sum.one));
  }

  [[nodiscard]] INKLING_NOINLINE bounded<std::uint64_t> decayed_answer(std::uint64_t smallest) const noexcept {
    return answer(ledger_.real(smallest), ledger_.real(ledger_.total), ledger_.slack, ledger_.has_fractions());
  }

  options goal_;
  count_min_shape shape_;
  count_ledger ledger_;
  table<Counter> counters_;
};

}  // namespace detail
}}  // namespace inkling::v1
