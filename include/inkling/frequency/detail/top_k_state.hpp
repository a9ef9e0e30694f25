#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/core/bounded.hpp>
#include <inkling/core/key_hashing.hpp>
#include <inkling/core/value_codec.hpp>
#include <inkling/frequency/detail/decay.hpp>
#include <inkling/frequency/detail/key_counts.hpp>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace inkling::inline v1 {

struct top_k_options {
  double epsilon = 0.01;  ///< Every key above this share of the total weight is held, and no count is further off.

  friend bool operator==(const top_k_options&, const top_k_options&) = default;
};

namespace detail {

/// The `rank`-th largest of `counts`, which are all above zero. It bisects the value, so it needs no scratch memory,
/// and a long tail of ones takes a single pass.
inline std::uint64_t count_at_rank(std::span<const std::uint64_t> counts, std::size_t rank) noexcept {
  const auto is_reached = [counts, rank](std::uint64_t threshold) {
    std::size_t reaching = 0;
    for (const std::uint64_t count : counts) {
      reaching += count >= threshold ? 1 : 0;
    }
    return reaching >= rank;
  };
  std::uint64_t found = 1;
  while (found >> 63 == 0 && is_reached(2 * found)) {
    found *= 2;
  }
  for (std::uint64_t bit = found / 2; bit != 0; bit /= 2) {
    found += is_reached(found + bit) ? bit : 0;
  }
  return found;
}

/// All that a Top-K is, but for its entries.
struct top_k_summary {
  static constexpr double min_epsilon = 1e-7;

  top_k_options goal;
  std::size_t capacity = 0;  ///< The most keys held between calls.
  std::uint64_t total = 0;
  count_slack slack;

  static top_k_summary of(const top_k_options& goal) {
    const double inverse = 1 / checked_real("epsilon", checked_probability("epsilon", goal.epsilon), min_epsilon, 1);
    const auto whole = static_cast<std::size_t>(inverse);
    return {goal, 3 * (whole + (static_cast<double>(whole) < inverse ? 1 : 0)), 0, {}};
  }

  friend bool operator==(const top_k_summary&, const top_k_summary&) = default;
};

/// Misra and Gries's counters. A key's true count is from its stored one (zero if it has none) to that plus the slack.
/// Past `capacity` keys, all counts fall by the median and the slack rises by it. At least capacity / 2 counts lose
/// that much, so through any merges the slack stays within 2 * total / capacity: two thirds of epsilon * total.
template <keepable_key Key>
class top_k_state {
 public:
  using options = top_k_options;
  static constexpr structure_kind kind = structure_kind::top_k;
  static constexpr type_shape element = shape_of<Key>;

  top_k_state(const options& goal, resource_ptr resource) : summary_(top_k_summary::of(goal)), entries_(resource) {}
  top_k_state(const top_k_state& other, resource_ptr resource)
      : summary_(other.summary_), entries_(other.entries_, other.entries_.room(), resource) {}

  [[nodiscard]] options parameters() const noexcept { return summary_.goal; }
  [[nodiscard]] bool empty() const noexcept { return summary_.total == 0; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return entries_.heap_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return entries_.resource(); }
  [[nodiscard]] const top_k_summary& summary() const noexcept { return summary_; }
  [[nodiscard]] const key_counts<Key>& entries() const noexcept { return entries_; }
  [[nodiscard]] std::string describe() const {
    return concat({"epsilon ", summary_.goal.epsilon, ", ", entries_.size(), " keys, total ", summary_.total});
  }

  /// `probe` is a key, or the text of one.
  template <std::equality_comparable Probe>
  INKLING_INLINE void insert(std::uint64_t hash, const Probe& probe, std::uint64_t weight) {
    const std::uint64_t total = checked_total(summary_.total, weight);
    const auto tag = static_cast<std::uint32_t>(hash);
    if constexpr (word_key<Key>) {
      if (weight != 0 && entries_.size() < entries_.room()) [[likely]] {
        entries_.add_word(tag, probe, weight);
        summary_.total = total;
        evict_if_full();
        return;
      }
    }
    const auto [entry, slot] = entries_.find(tag, probe);
    if (entry != absent) {
      entries_.counts()[entry] += weight;
    } else if (weight != 0) {
      entries_.append(entries_.size() < entries_.room() ? slot : grow(tag, probe), tag, probe, weight);
      evict_if_full();
    }
    summary_.total = total;
  }

  template <std::equality_comparable Probe>
  [[nodiscard]] bounded<std::uint64_t> estimate(std::uint64_t hash, const Probe& probe) const {
    const std::size_t entry = entries_.find(static_cast<std::uint32_t>(hash), probe).entry;
    return answer(entry == absent ? 0 : entries_.counts()[entry]);
  }

  [[nodiscard]] bounded<std::uint64_t> answer(std::uint64_t stored) const noexcept {
    const std::uint64_t ceiling = saturating_sum(stored, summary_.slack.ceiling());
    return {.value = ceiling, .lower = stored, .upper = ceiling};
  }

  void decay(double factor) {
    if (decays(factor)) {
      decay_pass pass(factor);
      entries_.lower_counts([&pass](std::uint64_t count) { return pass.scaled(count); });
      summary_.slack = pass.slack_after(summary_.slack);
      summary_.total = pass.scaled(summary_.total);
    }
  }

  void clear() noexcept {
    entries_.clear();
    summary_.total = 0;
    summary_.slack = {};
  }

  void merge(const top_k_state& other) {
    top_k_summary merged = other.summary_.goal.epsilon > summary_.goal.epsilon ? other.summary_ : summary_;
    merged.total = checked_total(summary_.total, other.summary_.total);
    merged.slack = summary_.slack + other.summary_.slack;
    std::size_t keys = entries_.size();
    for (std::size_t entry = 0; entry < other.entries_.size(); ++entry) {
      keys += counterpart(other.entries_, entry) == absent ? 1U : 0U;
    }
    if (keys <= merged.capacity && keys <= entries_.room() && entries_.room() <= merged.capacity + 1) {
      add_entries(other.entries_);
      summary_ = merged;
      return;
    }
    top_k_state both(merged,
                     key_counts<Key>(entries_, keys > merged.capacity ? keys : room_for(keys, merged), resource()));
    both.add_entries(other.entries_);
    if (keys > merged.capacity) {
      both.evict();
      both.entries_.reserve(merged.capacity + 1);
    }
    entries_.swap(both.entries_);
    summary_ = both.summary_;
  }

  void save(byte_writer& out) const
    requires storable<Key>
  {
    out.fixed(summary_.goal.epsilon);
    out.varint(summary_.capacity);
    out.varint(summary_.total);
    summary_.slack.save(out);
    out.varint(entries_.size());
    for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
      write_value(out, entries_.key(entry));
      out.varint(entries_.counts()[entry]);
    }
  }

  template <hasher<Key> Hash>
  static std::optional<top_k_state> load(byte_reader& in, const Hash& hash, resource_ptr resource)
    requires storable<Key>
  {
    const top_k_summary summary{{in.probability("epsilon")},
                                to_size(in.varint("the capacity", 3, max_capacity)),
                                in.varint(),
                                count_slack::load(in)};
    const std::uint64_t count = in.varint();
    return from_parts(in, summary, count, hash, resource, [&in] {
      Key key = read_value<Key>(in);
      return std::pair<Key, std::uint64_t>(std::move(key), in.varint());
    });
  }

  /// Builds from `count` calls of `next_entry()`, which gives a key and its stored count and takes at least two bytes
  /// of `in`. What cannot be a Top-K is refused through `in`.
  template <hasher<Key> Hash, std::invocable Source>
  static std::optional<top_k_state> from_parts(byte_reader& in, const top_k_summary& summary, std::uint64_t count,
                                               const Hash& hash, resource_ptr resource, Source&& next_entry) {
    in.require(count <= summary.capacity, {"there are ", count, " keys; the capacity is ", summary.capacity});
    if (!in.holds(count, 2)) {
      return std::nullopt;
    }
    const key_hashing<Key, Hash> hashing(hash);
    top_k_state state(summary, key_counts<Key>(resource));
    state.entries_.reserve(to_size(count));
    std::uint64_t unspent = summary.total;
    std::uint64_t steps = 0;
    for (std::uint64_t index = 0; index < count; ++index) {
      const auto [key, stored] = next_entry();
      const auto tag = static_cast<std::uint32_t>(hashing.hash_of(key).value);
      const auto [entry, slot] = state.entries_.find(tag, key);
      steps += state.entries_.steps_to(slot, tag);
      in.require(entry == absent, {"key ", index, " is a repeat of key ", entry});
      in.require(steps <= free_load_steps + 8 * count, {"the keys' hashes collide far more than chance allows"});
      if (!in.require(stored != 0 && stored <= unspent,
                      {"count ", index, " is ", stored, "; it must be from 1 to the weight that is left, ", unspent})) {
        return std::nullopt;
      }
      state.entries_.append(slot, tag, key, stored);
      unspent -= stored;
    }
    return state;
  }

  /// The order in which the keys came does not count.
  friend bool operator==(const top_k_state& left, const top_k_state& right) {
    bool same = left.summary_ == right.summary_ && left.entries_.size() == right.entries_.size();
    for (std::size_t entry = 0; same && entry < right.entries_.size(); ++entry) {
      const std::size_t match = left.counterpart(right.entries_, entry);
      same = match != absent && left.entries_.counts()[match] == right.entries_.counts()[entry];
    }
    return same;
  }

 private:
  static constexpr std::size_t absent = key_counts<Key>::absent;
  static constexpr std::uint64_t max_capacity = std::uint64_t{1} << 25;
  /// Keys picked to collide would make a load quadratic. This allows the worst that 4,096 keys can do.
  static constexpr std::uint64_t free_load_steps = std::uint64_t{1} << 23;

  top_k_state(const top_k_summary& summary, key_counts<Key>&& entries) noexcept
      : summary_(summary), entries_(std::move(entries)) {}

  /// Memory grows with the keys, up to one entry more than is held between calls.
  static std::size_t room_for(std::size_t keys, const top_k_summary& summary) noexcept {
    const std::size_t doubled = 2 * keys + 8;
    return doubled <= summary.capacity ? doubled : summary.capacity + 1;
  }

  /// Returns the slot that the new key takes in the new index.
  template <std::equality_comparable Probe>
  INKLING_COLD std::size_t grow(std::uint32_t tag, const Probe& probe) {
    entries_.reserve(room_for(entries_.size(), summary_));
    return entries_.find(tag, probe).slot;
  }

  INKLING_INLINE void evict_if_full() {
    if (entries_.size() > summary_.capacity) [[unlikely]] {
      evict();
    }
  }

  INKLING_NOINLINE void evict() {
    const std::uint64_t median = count_at_rank(entries_.counts(), summary_.capacity / 2 + 1);
    entries_.lower_counts([median](std::uint64_t count) { return count - (count < median ? count : median); });
    summary_.slack = summary_.slack + count_slack{median, 0};
  }

  [[nodiscard]] std::size_t counterpart(const key_counts<Key>& other, std::size_t entry) const {
    return entries_.find(other.tag(entry), other.key(entry)).entry;
  }

  /// There must be room. Copying a key may throw, so the new keys all go in before any count changes.
  void add_entries(const key_counts<Key>& other) {
    on_failure(
        [&] {
          for (std::size_t theirs = 0; theirs < other.size(); ++theirs) {
            const auto [entry, slot] = entries_.find(other.tag(theirs), other.key(theirs));
            if (entry == absent) {
              entries_.append(slot, other.tag(theirs), other.key(theirs), 0);
            }
          }
        },
        [this, before = entries_.size()] { entries_.truncate(before); });
    for (std::size_t theirs = 0; theirs < other.size(); ++theirs) {
      if (const std::size_t entry = counterpart(other, theirs); entry != absent) {
        entries_.counts()[entry] += other.counts()[theirs];
      }
    }
  }

  top_k_summary summary_;
  key_counts<Key> entries_;
};

}  // namespace detail
}  // namespace inkling::inline v1
