#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <inkling/core/detail/value_codec.hpp>
#include <inkling/core/hasher.hpp>
#include <inkling/quantile/detail/kll/kll_levels.hpp>

namespace inkling { inline namespace v1 { namespace detail {

/// All that steers a KLL sketch, apart from its values.
struct kll_control {
  std::uint64_t k = 0;
  std::uint64_t seed = 0;
  std::uint64_t count = 0;
  std::uint64_t coins = 0;        ///< The random state, which the values are stirred into.
  std::uint64_t pick = 0;         ///< Which value of the present block the sampler keeps.
  std::uint64_t half_paired = 0;  ///< Bit h: level h's next compaction is the second of a pair.
  std::uint64_t last_coins = 0;   ///< Bit h: what the first of that pair chose.

  friend bool operator==(const kll_control&, const kll_control&) = default;
};

/// The writing half of KLL: compaction, and the sampler that stands in for the lowest levels.
///
/// Values come in blocks of 2^base, of which one, picked at random, enters the base level. Until its block is whole it
/// waits as the `candidate`, for a weight of count mod 2^base. Compactions of a level come in pairs with opposite
/// coins, which halves their variance (Ivkin, Liberty, Lang, Karnin and Braverman, 2019).
template <std::copyable T, std::predicate<const T&, const T&> Compare>
class kll_stream {
 public:
  using levels_type = kll_levels<T, Compare>;

  kll_stream(const kll_control& control, Compare less, resource_ptr resource)
      : control_(control), levels_(std::move(less), resource) {
    plan();
  }

  /// With room for `spare` more values.
  kll_stream(const kll_stream& other, resource_ptr resource, std::size_t spare = 0)
      : control_(other.control_), levels_(other.levels_, other.levels_.items.size() + spare, resource) {
    plan();
  }

  kll_stream(kll_stream&& other) noexcept
      : control_(other.control_),
        quiet_until_(other.quiet_until_),
        budget_(other.budget_),
        levels_(std::move(other.levels_)),
        capacities_(other.capacities_) {
    other.clear();
  }
  kll_stream(const kll_stream&) = delete;
  kll_stream& operator=(const kll_stream&) = delete;
  kll_stream& operator=(kll_stream&&) = delete;
  ~kll_stream() = default;

  [[nodiscard]] bool less(const T& left, const T& right) const { return levels_.less(left, right); }
  [[nodiscard]] const kll_control& control() const noexcept { return control_; }
  [[nodiscard]] const levels_type& levels() const noexcept { return levels_; }
  [[nodiscard]] resource_ptr resource() const noexcept { return levels_.items.get_allocator().resource(); }
  [[nodiscard]] std::uint64_t count() const noexcept { return control_.count; }
  [[nodiscard]] bool empty() const noexcept { return levels_.items.empty(); }
  [[nodiscard]] const T& lowest() const noexcept { return levels_.items[lowest_place]; }
  [[nodiscard]] const T& highest() const noexcept { return levels_.items[highest_place]; }
  [[nodiscard]] const T& candidate() const noexcept { return levels_.items[candidate_place]; }
  [[nodiscard]] std::uint64_t candidate_weight() const noexcept { return control_.count & (block_size() - 1); }

  INKLING_INLINE void insert(const T& value) {
    // Most values of a long stream are only counted. A NaN is not between the extremes.
    if (control_.count < quiet_until_ && is_between_extremes(value)) {
      ++control_.count;
    } else if (levels_type::plain_numbers && levels_.base() == 0 && !empty() && levels_.size() < budget_ &&
               control_.count != UINT64_MAX && is_between_extremes(value) && levels_.has_room()) {
      levels_.items.push_back(stored(value));
      ++control_.count;
    } else {
      insert_one(value);
    }
  }

  void insert_span(std::span<const T> values)
    requires sketch_number<T>
  {
    if constexpr (levels_type::plain_numbers) {
      insert_in_runs(*this, values, [this](std::span<const T> run) { insert_run(run); });
    } else {
      for (const T value : values) {
        insert(value);
      }
    }
  }

  void insert(const T& value, std::uint64_t weight) {
    checked_total(count(), weight);
    // The top level takes up to 2k copies: one heavy value up there would leave too few for the levels below.
    unsigned top = levels_.height() - 1;
    while (weight >> top >= 2 * control_.k) {
      ++top;
    }
    const std::size_t spare = levels_type::reserved + to_size(weight >> top) + top + 1;
    const auto change = [&](kll_stream& target) {
      const T kept = target.stored(value);
      target.widen(kept, kept);
      target.reshape(top + 1);
      target.add_weighted(kept, weight);
      target.settle();
    };
    if constexpr (std::is_trivially_copyable_v<T>) {
      reserve(spare);
      change(*this);
    } else {
      kll_stream next(*this, std::pmr::new_delete_resource(), spare);
      change(next);
      adopt(next);
    }
  }

  void merge(const kll_stream& other, status& outcome) {
    if (!counts_add_up(count(), other.count(), outcome)) {
      return;
    }
    if (!other.empty() && less(other.highest(), other.lowest())) {
      outcome.refuse(errc::incompatible,
                     {"the sketches order their values differently; both need the same comparison"});
      return;
    }
    kll_stream next(*this, std::pmr::new_delete_resource(),
                    other.empty() ? 0 : other.levels_.items.size() + kll_max_height);
    next.control_.k = other.control_.k < control_.k ? other.control_.k : control_.k;
    if (!other.empty()) {
      next.widen(other.lowest(), other.highest());
      next.control_.coins = mix(next.control_.coins + golden_step) + other.control_.coins;
      next.reshape(other.levels_.height(), other.levels_.base());
      next.add_levels(other);
    }
    next.plan();
    next.settle();
    adopt(next);
  }

  void clear() noexcept {
    levels_.items.clear();
    levels_.reset();
    control_ = {.k = control_.k, .seed = control_.seed, .coins = control_.seed};
    plan();
  }

 protected:
  static constexpr std::size_t lowest_place = 0;
  static constexpr std::size_t highest_place = 1;
  static constexpr std::size_t candidate_place = 2;

  [[nodiscard]] std::uint64_t block_size() const noexcept { return std::uint64_t{1} << levels_.base(); }

  /// Derives the capacities from k and the shape. With the candidate spread over the empty levels, the values still fit
  /// in a DataSketches sketch of this k and height.
  INKLING_NOINLINE void plan() noexcept {
    const std::size_t unused = (kll_min_k - 1) * levels_.base();
    budget_ = (std::min)(unused, most_borrowed);
    for (unsigned depth = 0; depth < levels_.height() - levels_.base(); ++depth) {
      const std::size_t capacity = kll_level_capacity(control_.k, depth);
      capacities_[depth < listed_depths ? depth : listed_depths - 1] = static_cast<std::uint16_t>(capacity);
      budget_ += capacity;
    }
    quiet_until_ = 0;
  }

  /// Compacts if the values are over the budget, and then makes room for a batch, since sorting and merging a few
  /// values at a time is slow. It allocates nothing.
  void settle() {
    const std::size_t batch = levels_.size() > budget_ ? to_size(control_.k / 4) : 0;
    while (levels_.size() + batch > budget_) {
      unsigned index = levels_.base();
      while (index < levels_.height() && levels_.level(index).size() < capacity_of(index)) {
        ++index;
      }
      if (index + 1 < levels_.height()) {
        compact(index);
      } else if (levels_.size() > budget_) {
        levels_.grow();
        compact(index);
        reshape(levels_.height());
      } else {
        break;
      }
    }
    quiet_until_ = 0;
  }

  /// Sets the extremes, or moves them out. The array must have room for the reserved places.
  void widen(const T& least, const T& greatest) {
    if (empty()) {
      for (std::size_t place = 0; place < levels_type::reserved; ++place) {
        levels_.items.push_back(stored(least));
      }
    } else if (levels_.less(least, lowest())) {
      levels_.items[lowest_place] = least;
    }
    if (levels_.less(highest(), greatest)) {
      levels_.items[highest_place] = greatest;
    }
  }

  /// A copy to keep. One that takes an allocator gets ours, so that moving it into the array cannot throw.
  [[nodiscard]] T stored(const T& value) const {
    if constexpr (sketch_number<T>) {
      return without_negative_zero(value);
    } else {
      return std::make_obj_using_allocator<T>(levels_.items.get_allocator(), value);
    }
  }

  kll_control control_;
  std::uint64_t quiet_until_ = 0;  ///< Until the count gets here, the sampler has nothing to do.
  std::size_t budget_ = 0;
  levels_type levels_;

 private:
  static constexpr unsigned listed_depths = 24;
  static constexpr std::size_t most_borrowed = 42;  // keeps the default at 5 KiB however long the stream

  /// How many levels lie above the sampler, at most. Lower ones weigh under about 1/2k of the top level.
  [[nodiscard]] unsigned kept_levels() const noexcept {
    return static_cast<unsigned>(std::bit_width(control_.k - 1)) + 2;
  }

  [[nodiscard]] std::size_t capacity_of(unsigned index) const noexcept {
    const unsigned depth = levels_.height() - 1 - index;
    return capacities_[depth < listed_depths ? depth : listed_depths - 1];
  }

  [[nodiscard]] INKLING_INLINE bool is_between_extremes(const T& value) const {
    return has_rank(value) && !levels_.less(value, lowest()) && !levels_.less(highest(), value);
  }

  /// Fresh random bits. Sketches with one seed and different values get different ones.
  std::uint64_t toss([[maybe_unused]] const T& value) noexcept {
    std::uint64_t stirred = 0;
    if constexpr (word_key<T>) {
      stirred = canonical_word(value);
    } else if constexpr (storable<T> && plain_key<T>) {
      stirred = default_hasher{}(value);
    }
    control_.coins = (control_.coins ^ stirred) * golden_step + 1;
    return mix(control_.coins);
  }

  void compact(unsigned index) {
    if (index == levels_.base()) {
      levels_.sort_base();
    }
    const std::span<const T> values = levels_.level(index);
    if (values.size() < 2) {
      return;
    }
    const std::uint64_t bit = std::uint64_t{1} << index;
    const std::uint64_t coin =
        (control_.half_paired & bit) != 0 ? ~control_.last_coins : toss(values[values.size() / 2]);
    control_.half_paired ^= bit;
    control_.last_coins = (control_.last_coins & ~bit) | (coin & bit);
    levels_.compact(index, (coin & bit) != 0 ? 1 : 0);
  }

  /// Grows to at least `height` levels, and hands the sampler those below `base` and those too light to matter.
  void reshape(unsigned height, unsigned base = 0) {
    while (levels_.height() < height) {
      levels_.grow();
    }
    while (levels_.height() - levels_.base() > kept_levels() || levels_.base() < base) {
      compact(levels_.base());
      // The block doubles. A value left over is its first half, and the old block its second.
      const bool has_leftover = !levels_.level(levels_.base()).empty();
      const bool picks_second = toss(lowest()) >> 63 != 0;
      if (has_leftover) {
        if (!picks_second || candidate_weight() == 0) {
          levels_.items[candidate_place] = std::move(levels_.items.back());
        }
        levels_.items.pop_back();
      }
      control_.pick += picks_second ? block_size() : 0;
      levels_.raise_base();
    }
    plan();
  }

  /// The room to take for `needed` places, where `present` are too few. It doubles up to what the longest stream needs,
  /// and once more for weighted inserts, so that an arena, which frees nothing, gives a few times that in all.
  [[nodiscard]] INKLING_NOINLINE std::size_t room_for(std::size_t needed, std::size_t present) const noexcept {
    std::size_t full = levels_type::reserved + most_borrowed + 1;
    for (unsigned depth = 0; depth < kept_levels(); ++depth) {
      full += kll_level_capacity(control_.k, depth);
    }
    const std::size_t most = needed <= full ? full : full + to_size(2 * control_.k) + kll_max_height;
    return (std::max)(needed, (std::min)(2 * present + 1, most));
  }

  INKLING_INLINE void reserve(std::size_t more) {
    if (more > levels_.items.capacity() - levels_.items.size()) [[unlikely]] {
      levels_.items.reserve(room_for(levels_.items.size() + more, levels_.items.capacity()));
    }
  }

  /// Becomes `other`, which is scratch. If this throws, nothing has changed.
  void adopt(kll_stream& other) {
    const bool shrink = other.control_.k < control_.k;
    const std::size_t needed = other.levels_.items.size();
    const std::size_t present = shrink ? 0 : levels_.items.capacity();
    levels_.take(other.levels_, needed > present ? other.room_for(needed, present) : present, shrink);
    control_ = other.control_;
    plan();
  }

  /// Ends a block: its value enters the base level, which must have room.
  INKLING_INLINE void promote(T value) {
    if (levels_.base() != 0) {
      control_.pick = toss(value) >> (64 - levels_.base());
    }
    levels_.items.push_back(std::move(value));
  }

  INKLING_NOINLINE void insert_one(const T& value) {
    require_finite(value);
    const std::uint64_t total = checked_total(count(), 1);
    reserve(empty() ? levels_type::reserved + 1 : 1);
    // Every copy that may throw is made before anything changes.
    T kept = stored(value);
    if (empty()) {
      on_failure([&] { widen(kept, kept); }, [&] { levels_.items.clear(); });
    } else if (levels_.less(kept, lowest())) {
      levels_.items[lowest_place] = stored(kept);
    } else if (levels_.less(highest(), kept)) {
      levels_.items[highest_place] = stored(kept);
    }
    const std::uint64_t filled = candidate_weight();
    if (filled == 0 || filled == control_.pick) {  // the first stands in until the picked one comes
      levels_.items[candidate_place] = std::move(kept);
    }
    control_.count = total;
    if (candidate_weight() == 0) {
      promote(std::move(levels_.items[candidate_place]));
      if (levels_.size() > budget_) {
        settle();
      }
    } else {
      quiet_until_ = total - filled - 1 + (filled < control_.pick ? control_.pick : block_size() - 1);
    }
  }

  /// Gives the sampler a weight of less than one block.
  void sample(const T& value, std::uint64_t weight) {
    for (std::uint64_t left = weight; left != 0;) {
      const std::uint64_t filled = candidate_weight();
      const std::uint64_t taken = left < block_size() - filled ? left : block_size() - filled;
      if (filled == 0 || control_.pick - filled < taken) {
        levels_.items[candidate_place] = value;
      }
      control_.count += taken;
      left -= taken;
      if (candidate_weight() == 0) {
        promote(std::move(levels_.items[candidate_place]));
      }
    }
  }

  void add_weighted(const T& value, std::uint64_t weight) {
    sample(value, weight & (block_size() - 1));
    for (unsigned index = levels_.base(); index < levels_.height() && weight >> index != 0; ++index) {
      const std::uint64_t copies = index + 1 == levels_.height() ? weight >> index : weight >> index & 1;
      levels_.add(index, to_size(copies), [same = std::addressof(value)](std::size_t) -> const T& { return *same; });
      control_.count += copies << index;
    }
  }

  /// Our base must be no lower than `other`'s, whose values are not sorted.
  void add_levels(const kll_stream& other) {
    if (other.candidate_weight() != 0) {
      add_weighted(other.candidate(), other.candidate_weight());
    }
    for (unsigned index = other.levels_.base(); index < other.levels_.height(); ++index) {
      const std::span<const T> values = other.levels_.level(index);
      if (index < levels_.base()) {
        for (const T& value : values) {
          sample(value, std::uint64_t{1} << index);
        }
      } else {
        levels_.add(index, values.size(), [values](std::size_t next) -> const T& { return values[next]; });
        control_.count += std::uint64_t{values.size()} << index;
      }
    }
  }

  /// Inserts values that lie between the extremes, reading only those that the sampler picks.
  void insert_run(std::span<const T> values) {
    quiet_until_ = 0;
    while (!values.empty()) {
      reserve(1);
      const std::uint64_t filled = candidate_weight();
      const std::uint64_t wanted = block_size() - filled;
      std::size_t taken = wanted < values.size() ? to_size(wanted) : values.size();
      if (levels_.base() == 0) {
        const std::size_t room = levels_.items.capacity() - levels_.items.size();
        taken = (std::min)((std::min)(values.size(), room), budget_ + 1 - levels_.size());
        levels_.append(values.first(taken));
      } else {
        if (const std::uint64_t ahead = control_.pick - filled; ahead < taken || filled == 0) {
          levels_.items[candidate_place] = stored(values[ahead < taken ? to_size(ahead) : 0]);
        }
        if (taken == wanted) {
          promote(candidate());
        }
      }
      control_.count += taken;
      values = values.subspan(taken);
      if (levels_.size() > budget_) {
        settle();
      }
    }
  }

  std::array<std::uint16_t, listed_depths> capacities_{};
};

}}}  // namespace inkling::v1::detail
