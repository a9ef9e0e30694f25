#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <inkling/core/detail/facade.hpp>
#include <inkling/frequency/detail/top_k/top_k_state.hpp>
#include <inkling/simd/text_fetcher.hpp>
#include <vector>

namespace inkling { inline namespace v1 {

/// A key that `top_k::top` reports, with its count.
template <std::copyable Key>
struct top_k_entry {
  Key key;
  bounded<std::uint64_t> count;

  friend bool operator==(const top_k_entry&, const top_k_entry&) = default;
};

/// Finds the heaviest keys of a stream. It keeps copies of them, and so do its saved bytes.
/// Guarantee: every key above `epsilon` * total is held, and every count's bounds are sure and no further apart than
/// that, after any merges. Chance plays no part.
/// Cost: at most 3 / epsilon keys, and 6 KiB besides them at the default; an insert takes constant time on average.
/// Method: Misra and Gries's counters, all lowered by their median whenever the table fills.
///
///     inkling::top_k<std::string> paths({.epsilon = 0.01});
///     paths.insert(path);
///     for (const auto& [key, count] : paths.top(10)) std::cout << key << ' ' << count << '\n';
template <detail::keepable_key Key, hasher<Key> Hash = default_hasher>
class top_k : public detail::facade<top_k<Key, Hash>, detail::top_k_state<Key>, detail::key_hashing<Key, Hash>> {
 public:
  using top_k::facade::facade;
  using entry = top_k_entry<Key>;

  /// A negative weight is a parameter_error, and a total past 2^64 - 1 is a capacity_error.
  template <key_like<Key> Argument = Key, std::integral Weight = std::uint64_t>
  INKLING_INLINE void insert(const Argument& key, Weight weight = 1) {
    const auto& probe = probe_for(key);
    this->state_.insert(this->hash_of(probe).value, probe, detail::checked_weight(weight));
  }

  /// The same as `insert` on each key. If it throws, the keys before the offending one are inside.
  template <key_like_range<Key> Range = std::initializer_list<Key>>
  void insert_range(Range&& keys) {
    // Hashing a block ahead, as other structures do, measured slower here. Fetching strings ahead pays.
    using element = std::ranges::range_value_t<Range>;
    if constexpr (detail::string_like<element>) {
      constexpr std::size_t part_keys = 256;
      const auto end = std::ranges::end(keys);
      for (auto next = std::ranges::begin(keys); next != end;) {
        const detail::simd::text_fetcher fetch(next, end, part_keys);
        for (std::size_t left = part_keys; left != 0 && next != end; --left, ++next) {
          fetch(next);
          insert<element>(*next);
        }
      }
    } else {
      for (auto&& key : keys) {
        insert<element>(key);
      }
    }
  }

  /// The true count is from `lower` to `upper`, for any key. `value` is `upper`; `lower` is 0 for a key not held.
  template <key_like<Key> Argument = Key>
  [[nodiscard]] bounded<std::uint64_t> estimate(const Argument& key) const {
    if (!detail::fits<Key>(key)) {
      return {};
    }
    const auto& probe = probe_for(key);
    return this->state_.estimate(this->hash_of(probe).value, probe);
  }

  /// Up to `limit` of the keys held, heaviest first. Among equal counts, integers and strings go in ascending order,
  /// and other keys in the order they were taken in.
  [[nodiscard]] std::vector<entry> top(std::uint64_t limit = UINT64_MAX) const {
    const detail::key_counts<Key>& held = this->state_.entries();
    std::vector<std::size_t> order(held.size());
    for (std::size_t index = 0; index < order.size(); ++index) {
      order[index] = index;
    }
    const std::size_t wanted = detail::to_size(std::min<std::uint64_t>(limit, order.size()));
    std::partial_sort(order.data(), order.data() + wanted, order.data() + order.size(),
                      [&held](std::size_t left, std::size_t right) { return ranks_before(held, left, right); });
    std::vector<entry> heaviest;
    heaviest.reserve(wanted);
    for (std::size_t rank = 0; rank < wanted; ++rank) {
      heaviest.push_back({held.key(order[rank]), this->state_.answer(held.counts()[order[rank]])});
    }
    return heaviest;
  }

  /// The weight of the whole stream, evicted keys included. After a decay, the nearest whole number.
  [[nodiscard]] std::uint64_t total_weight() const noexcept { return this->state_.summary().ledger.total_weight(); }

  /// Multiplies every count and the total by `factor`, in [0, 1]. They keep their fractions, and the bounds stay true.
  void decay(double factor) { this->state_.decay(factor); }

 private:
  /// Text is looked up as it is, so a string is made only for a key that is not held.
  template <key_like<Key> Argument>
  INKLING_INLINE static decltype(auto) probe_for(const Argument& key) {
    if constexpr (detail::hashes_as_text<Argument, Key, Hash> && std::constructible_from<Key, std::string_view> &&
                  !std::same_as<Argument, Key>) {
      return detail::as_text(key);
    } else {
      return detail::as_key<Key>(key);
    }
  }

  static bool ranks_before(const detail::key_counts<Key>& held, std::size_t left, std::size_t right) {
    if (held.counts()[left] != held.counts()[right]) {
      return held.counts()[left] > held.counts()[right];
    }
    if constexpr (detail::string_like<Key>) {
      return detail::as_text(held.key(left)) < detail::as_text(held.key(right));
    } else if constexpr (detail::integer_key<Key>) {
      return held.key(left) < held.key(right);
    } else {
      return left < right;
    }
  }
};

}}  // namespace inkling::v1
