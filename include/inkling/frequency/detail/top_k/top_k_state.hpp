#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/core/bounded.hpp>
#include <inkling/core/detail/key_hashing.hpp>
#include <inkling/core/detail/value_codec.hpp>
#include <inkling/frequency/detail/count_at_rank.hpp>
#include <inkling/frequency/detail/decay.hpp>
#include <inkling/frequency/detail/top_k/key_counts.hpp>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace inkling { inline namespace v1 {

struct top_k_options {
  double epsilon = 0.01;  ///< Every key above this share of the total weight is held, and no count is further off.

  friend bool operator==(const top_k_options&, const top_k_options&) = default;
};

namespace detail {

/// All that a Top-K is, but for its entries.
struct top_k_summary {
  static constexpr double min_epsilon = 1e-7;

  top_k_options goal;
  std::size_t capacity = 0;  ///< The most keys held between calls.
  count_ledger ledger;

  static top_k_summary of(const top_k_options& goal) {
    const double inverse = 1 / checked_real("epsilon", checked_probability("epsilon", goal.epsilon), min_epsilon, 1);
    const auto whole = static_cast<std::size_t>(inverse);
    return {goal, 3 * (whole + (static_cast<double>(whole) < inverse ? 1 : 0)), {}};
  }

  /// The eviction, on `counts` of more keys than the capacity: it gives what each of them must fall by.
  [[nodiscard]] std::uint64_t charge_median(std::span<const std::uint64_t> counts) noexcept {
    const std::uint64_t median = count_at_rank(counts, capacity / 2 + 1, ledger.one);
    ledger.slack = ledger.slack + ledger.real(median);
    return median;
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
  [[nodiscard]] bool empty() const noexcept { return summary_.ledger.total == 0; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return entries_.heap_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return entries_.resource(); }
  [[nodiscard]] const top_k_summary& summary() const noexcept { return summary_; }
  [[nodiscard]] const key_counts<Key>& entries() const noexcept { return entries_; }
  [[nodiscard]] std::string describe() const {
    return concat(
        {"epsilon ", summary_.goal.epsilon, ", ", entries_.size(), " keys, total ", summary_.ledger.total_weight()});
  }

  /// `probe` is a key, or the text of one.
  template <std::equality_comparable Probe>
  INKLING_INLINE void insert(std::uint64_t hash, const Probe& probe, std::uint64_t weight) {
    const auto tag = static_cast<std::uint32_t>(hash);
    if (!summary_.ledger.has_room(weight, UINT64_MAX)) [[unlikely]] {
      insert_heavy(tag, probe, weight);
      return;
    }
    const std::uint64_t stored = weight * summary_.ledger.one;
    const std::uint64_t total = summary_.ledger.total + stored;
    if constexpr (word_key<Key>) {
      if (weight != 0 && entries_.size() < entries_.room()) [[likely]] {
        entries_.add_word(tag, probe, stored);
        summary_.ledger.total = total;
        evict_if_full();
        return;
      }
    }
    const auto [entry, slot] = entries_.find(tag, probe);
    if (entry != absent) {
      entries_.counts()[entry] += stored;
    } else if (weight != 0) {
      entries_.append(entries_.size() < entries_.room() ? slot : grow(tag, probe), tag, probe, stored);
      evict_if_full();
    }
    summary_.ledger.total = total;
  }

  template <std::equality_comparable Probe>
  [[nodiscard]] bounded<std::uint64_t> estimate(std::uint64_t hash, const Probe& probe) const {
    const std::size_t entry = entries_.find(static_cast<std::uint32_t>(hash), probe).entry;
    return answer(entry == absent ? 0 : entries_.counts()[entry]);
  }

  [[nodiscard]] bounded<std::uint64_t> answer(std::uint64_t stored) const noexcept {
    const real_count count = summary_.ledger.has_fractions() ? summary_.ledger.real(stored) : real_count{stored, 0};
    const std::uint64_t ceiling = (count + summary_.ledger.slack).ceiling();
    return {.value = ceiling, .lower = count.whole, .upper = ceiling};
  }

  void decay(double factor) {
    if (decays(factor)) {
      decay_pass pass(factor, summary_.ledger, std::as_const(entries_).counts(), UINT64_MAX);
      entries_.lower_counts([&pass](std::uint64_t count) { return pass.scaled(count); });
      summary_.ledger = pass.ledger_after();
    }
  }

  void clear() noexcept {
    entries_.clear();
    summary_.ledger = {};
  }

  void merge(const top_k_state& other) {
    top_k_summary merged = other.summary_.goal.epsilon > summary_.goal.epsilon ? other.summary_ : summary_;
    merged.ledger = summary_.ledger.plus(other.summary_.ledger, UINT64_MAX);
    if (entries_.room() > merged.capacity + 1) {
      // The table must shrink, which can fail, so the work is done on a copy.
      top_k_state both(*this, std::pmr::new_delete_resource());
      both.absorb(other, merged);
      key_counts<Key> fitted(both.entries_, room_for(both.entries_.size(), merged), resource());
      entries_.swap(fitted);
      summary_ = both.summary_;
    } else {
      absorb(other, merged);
    }
  }

  void save(byte_writer& out) const
    requires storable<Key>
  {
    out.fixed(summary_.goal.epsilon);
    out.varint(summary_.capacity);
    summary_.ledger.save(out);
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
                                count_ledger::load(in, UINT64_MAX)};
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
    std::uint64_t unspent = summary.ledger.total;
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
    const std::uint64_t median = summary_.charge_median(entries_.counts());
    entries_.lower_counts([median](std::uint64_t count) { return count - (std::min)(count, median); });
  }

  /// An insert that may change the units. The key goes in first, since that can fail.
  template <std::equality_comparable Probe>
  INKLING_NOINLINE void insert_heavy(std::uint32_t tag, const Probe& probe, std::uint64_t weight) {
    const count_ledger before = summary_.ledger;
    const count_ledger sum = before.plus(count_ledger::of_weight(weight), UINT64_MAX);
    auto [entry, slot] = entries_.find(tag, probe);
    if (entry == absent) {
      entry = entries_.size();
      entries_.append(entries_.size() < entries_.room() ? slot : grow(tag, probe), tag, probe, 0);
    }
    summary_.ledger = sum;
    if (sum.one == before.one) {
      entries_.counts()[entry] += weight * sum.one;
    } else {
      for (std::uint64_t& count : entries_.counts()) {
        count = sum.converted(count, before);
      }
      entries_.counts()[entry] += weight * sum.one;
      entries_.lower_counts([](std::uint64_t count) { return count; });
    }
    evict_if_full();
  }

  /// Merges in place, so that many merges do not drain an arena. The table is no larger than `merged` allows, or is a
  /// copy that will be cut down.
  void absorb(const top_k_state& other, const top_k_summary& merged) {
    std::size_t keys = entries_.size();
    for (std::size_t entry = 0; entry < other.entries_.size(); ++entry) {
      keys += counterpart(other.entries_, entry) == absent ? 1U : 0U;
    }
    if (const std::size_t held = (std::min)(keys, merged.capacity); held > entries_.room()) {
      entries_.reserve(room_for(held, merged));
    }
    if (keys <= merged.capacity && merged.ledger.one == summary_.ledger.one &&
        merged.ledger.one == other.summary_.ledger.one) {
      add_entries(other.entries_);
      summary_ = merged;
    } else {
      recount_with(other, merged, keys);
    }
  }

  /// Works out the counts of all `keys` on the side, so that only those which stay are copied.
  void recount_with(const top_k_state& other, top_k_summary merged, std::size_t keys) {
    std::vector<std::uint64_t> counts;
    std::vector<std::size_t> arrivals;
    counts.reserve(keys);
    arrivals.reserve(keys - entries_.size());
    for (const std::uint64_t count : entries_.counts()) {
      counts.push_back(merged.ledger.converted(count, summary_.ledger));
    }
    for (std::size_t theirs = 0; theirs < other.entries_.size(); ++theirs) {
      const std::uint64_t count = merged.ledger.converted(other.entries_.counts()[theirs], other.summary_.ledger);
      if (const std::size_t entry = counterpart(other.entries_, theirs); entry != absent) {
        counts[entry] += count;
      } else {
        counts.push_back(count);
        arrivals.push_back(theirs);
      }
    }
    if (keys - static_cast<std::size_t>(std::count(counts.begin(), counts.end(), 0U)) > merged.capacity) {
      const std::uint64_t median = merged.charge_median(counts);
      for (std::uint64_t& count : counts) {
        count -= (std::min)(count, median);
      }
    }
    std::size_t staying = 0;
    for (std::size_t arrival = 0; arrival < arrivals.size(); ++arrival) {
      arrivals[staying] = arrivals[arrival];
      counts[entries_.size() + staying] = counts[entries_.size() + arrival];
      staying += counts[entries_.size() + arrival] != 0 ? 1U : 0U;
    }
    entries_.recount({counts.data(), entries_.size() + staying}, other.entries_, {arrivals.data(), staying});
    summary_ = merged;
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
}}  // namespace inkling::v1
