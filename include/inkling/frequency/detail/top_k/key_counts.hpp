#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/key_kinds.hpp>
#include <inkling/core/detail/table.hpp>
#include <inkling/core/detail/value_codec.hpp>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace inkling { inline namespace v1 { namespace detail {

/// A key that can be kept in a vector and found again.
template <class Key>
concept keepable_key = std::copyable<Key> && std::equality_comparable<Key> && !std::same_as<Key, bool>;

/// A map from keys to counts. Entries lie side by side in the order they came, so that a pass over the counts is
/// short. A sparse index of 16-bit entry numbers (32-bit in a large map), probed linearly, finds them.
template <keepable_key Key>
class key_counts {
 public:
  static constexpr std::size_t absent = SIZE_MAX;

  /// Where a search ended: at the key's entry, or with `absent` at the free slot that the key would take.
  struct place {
    std::size_t entry;
    std::size_t slot;
  };

  explicit key_counts(resource_ptr resource) noexcept
      : keys_(resource), counts_(resource), tags_(resource), index_(resource) {}

  /// A copy with room for `room` entries.
  key_counts(const key_counts& other, std::size_t room, resource_ptr resource) : key_counts(room, resource) {
    for (std::size_t entry = 0; entry < other.size_; ++entry) {
      keys_.push_back(other.keys_[entry]);
    }
    take_numbers_from(other);
  }

  key_counts(key_counts&& other) noexcept
      : keys_(std::move(other.keys_)),
        counts_(std::move(other.counts_)),
        tags_(std::move(other.tags_)),
        index_(std::move(other.index_)),
        size_(std::exchange(other.size_, 0)) {}
  key_counts(const key_counts&) = delete;
  key_counts& operator=(const key_counts&) = delete;
  key_counts& operator=(key_counts&&) = delete;
  ~key_counts() = default;

  /// Both must be on one resource.
  void swap(key_counts& other) noexcept {
    keys_.swap(other.keys_);
    std::swap(counts_, other.counts_);
    std::swap(tags_, other.tags_);
    std::swap(index_, other.index_);
    std::swap(size_, other.size_);
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t room() const noexcept { return counts_.size(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return counts_.resource(); }
  [[nodiscard]] const Key& key(std::size_t entry) const noexcept { return keys_[entry]; }
  /// The low half of the key's hash.
  [[nodiscard]] std::uint32_t tag(std::size_t entry) const noexcept { return tags_[entry]; }
  [[nodiscard]] std::span<std::uint64_t> counts() noexcept { return {counts_.data(), size_}; }
  [[nodiscard]] std::span<const std::uint64_t> counts() const noexcept { return {counts_.data(), size_}; }

  [[nodiscard]] std::size_t heap_bytes() const noexcept {
    std::size_t bytes =
        keys_.capacity() * sizeof(Key) + counts_.size_bytes() + tags_.size_bytes() + index_.size_bytes();
    for (const Key& kept : keys_) {
      bytes += heap_bytes_of(kept);
    }
    return bytes;
  }

  template <std::equality_comparable Probe>
  [[nodiscard]] INKLING_INLINE place find(std::uint32_t tag, const Probe& probe) const {
    if (room() == 0) [[unlikely]] {
      return {absent, 0};
    }
    for (std::size_t slot = tag & slot_mask();; slot = (slot + 1) & slot_mask()) {
      const std::size_t entry = entry_at(slot);
      if (entry == absent || (tags_[entry] == tag && same_key<Key>(keys_[entry], probe))) {
        return {entry, slot};
      }
    }
  }

  /// How many slots a search for `tag` passed before it ended at `slot`.
  [[nodiscard]] std::size_t steps_to(std::size_t slot, std::uint32_t tag) const noexcept {
    return (slot - tag) & slot_mask();
  }

  /// Adds a key that `find` missed at `slot`. There must be room. If making the key throws, nothing has changed.
  template <std::equality_comparable Probe>
  INKLING_INLINE void append(std::size_t slot, std::uint32_t tag, const Probe& probe, std::uint64_t count) {
    put_key(size_, probe);
    counts_[size_] = count;
    tags_[size_] = tag;
    point(slot, size_++);
  }

  /// `find` and `append` in one, with no branch on whether the key is new, which a skewed stream makes a coin toss.
  /// The key is first written past the last entry, where every free slot leads. There must be room.
  INKLING_INLINE void add_word(std::uint32_t tag, const Key& key, std::uint64_t weight) noexcept
    requires word_key<Key>
  {
    const std::size_t size = size_;
    keys_[size] = key;
    tags_[size] = tag;
    counts_[size] = 0;
    for (std::size_t slot = tag & slot_mask();; slot = (slot + 1) & slot_mask()) {
      const std::size_t found = entry_at(slot);
      const std::size_t entry = found < size ? found : size;
      if (same_key(keys_[entry], key)) [[likely]] {
        point(slot, entry);
        counts_[entry] += weight;
        size_ = size + static_cast<std::size_t>(found == absent);
        return;
      }
    }
  }

  void reserve(std::size_t new_room) {
    key_counts larger(new_room, resource());
    for (std::size_t entry = 0; entry < size_; ++entry) {
      larger.keys_.push_back(std::move_if_noexcept(keys_[entry]));
    }
    larger.take_numbers_from(*this);
    swap(larger);
  }

  /// Replaces each count by `change(count)`, and drops the entries that this leaves at zero.
  template <std::invocable<std::uint64_t> Change>
  void lower_counts(Change&& change) {
    std::uint64_t* const counts = counts_.data();
    std::uint32_t* const tags = tags_.data();
    Key* const keys = keys_.data();
    std::size_t kept = 0;
    for (std::size_t entry = 0, end = size_; entry < end; ++entry) {
      const std::uint64_t count = change(counts[entry]);
      counts[kept] = count;
      tags[kept] = tags[entry];
      if constexpr (word_key<Key>) {  // cheaper to copy than to branch over
        keys[kept] = keys[entry];
      } else if (count != 0 && kept != entry) {
        std::ranges::swap(keys[kept], keys[entry]);
      }
      kept += count != 0 ? 1 : 0;
    }
    truncate(kept);
  }

  /// Gives new `counts` to the entries, and then to the `arrivals`, which are entries of `other` that are not here.
  /// Those with a count of zero are left out, and there must be room for the rest. If copying a key throws, nothing
  /// changes.
  void recount(std::span<const std::uint64_t> counts, const key_counts& other, std::span<const std::size_t> arrivals) {
    if constexpr (!word_key<Key>) {
      on_failure([&] { line_up(other, arrivals); }, [this] { truncate(size_); });
    }
    std::size_t kept = 0;
    for (std::size_t entry = 0; entry < counts.size(); ++entry) {
      if (counts[entry] == 0) {
        continue;
      }
      const key_counts& source = entry < size_ ? *this : other;
      const std::size_t origin = entry < size_ ? entry : arrivals[entry - size_];
      counts_[kept] = counts[entry];
      tags_[kept] = source.tags_[origin];
      if constexpr (word_key<Key>) {
        keys_[kept] = source.keys_[origin];
      } else if (kept != entry) {
        std::ranges::swap(keys_[kept], keys_[entry]);
      }
      ++kept;
    }
    truncate(kept);
  }

  /// Keeps the first `kept` entries.
  void truncate(std::size_t kept) noexcept {
    size_ = kept;
    if constexpr (reuses_keys) {
      for (std::size_t spare = kept; spare < keys_.size(); ++spare) {
        if (keys_[spare].capacity() > longest_reused_key) {
          Key(keys_[spare].get_allocator()).swap(keys_[spare]);
        }
      }
    } else if constexpr (!word_key<Key>) {
      keys_.erase(keys_.begin() + static_cast<std::ptrdiff_t>(kept), keys_.end());
    }
    index_.zero();
    index_entries();
  }

  void clear() noexcept {
    if constexpr (!word_key<Key>) {
      keys_.clear();
    }
    truncate(0);
  }

 private:
  /// A dropped string stays behind the live ones, so that the next new key takes its buffer rather than allocating.
  static constexpr bool reuses_keys = string_like<Key> && requires(Key& key) {
    Key(key.get_allocator()).swap(key);
    key = std::string_view();
    key.capacity();
  };
  static constexpr std::size_t longest_reused_key = 256;
  static constexpr std::size_t max_narrow_room = std::size_t{1} << 14;

  key_counts(std::size_t room, resource_ptr resource)
      : keys_(resource),
        counts_(room, uninitialized, resource),
        tags_(room, uninitialized, resource),
        index_(room == 0 ? 0 : std::bit_ceil(5 * room / 2) * (room > max_narrow_room ? 2 : 1), resource) {
    keys_.reserve(room);
  }

  /// `entry` is the first place after the keys in use.
  template <std::equality_comparable Probe>
  INKLING_INLINE void put_key(std::size_t entry, const Probe& probe) {
    if constexpr (word_key<Key>) {
      keys_[entry] = probe;
    } else if constexpr (reuses_keys) {
      if (entry < keys_.size()) {
        keys_[entry] = probe;
      } else {
        keys_.emplace_back(probe);
      }
    } else {
      keys_.emplace_back(probe);
    }
  }

  /// Copies keys to behind the entries. An eviction leaves half of the room filled, so that much more always serves.
  void line_up(const key_counts& other, std::span<const std::size_t> arrivals) {
    if (size_ + arrivals.size() > keys_.capacity()) {
      keys_.reserve((std::max)(size_ + arrivals.size(), room() + room() / 2));
    }
    for (std::size_t index = 0; index < arrivals.size(); ++index) {
      put_key(size_ + index, other.keys_[arrivals[index]]);
    }
  }

  [[nodiscard]] bool is_wide() const noexcept { return room() > max_narrow_room; }
  [[nodiscard]] std::size_t slot_mask() const noexcept { return (index_.size() >> (is_wide() ? 1 : 0)) - 1; }

  /// A slot holds its entry's number plus one, so a free one gives `absent`.
  [[nodiscard]] INKLING_INLINE std::size_t entry_at(std::size_t slot) const noexcept {
    if (is_wide()) [[unlikely]] {
      return std::size_t{load_le<std::uint32_t>(&index_[2 * slot])} - 1;
    }
    return std::size_t{index_[slot]} - 1;
  }

  INKLING_INLINE void point(std::size_t slot, std::size_t entry) noexcept {
    if (is_wide()) [[unlikely]] {
      store_le(&index_[2 * slot], static_cast<std::uint32_t>(entry + 1));
    } else {
      index_[slot] = static_cast<std::uint16_t>(entry + 1);
    }
  }

  void index_entries() noexcept {
    for (std::size_t entry = 0; entry < size_; ++entry) {
      std::size_t slot = tags_[entry] & slot_mask();
      while (entry_at(slot) != absent) {
        slot = (slot + 1) & slot_mask();
      }
      point(slot, entry);
    }
  }

  void take_numbers_from(const key_counts& other) noexcept {
    size_ = other.size_;
    if constexpr (word_key<Key>) {
      keys_.resize(room());  // within what is reserved
    }
    for (std::size_t entry = 0; entry < size_; ++entry) {
      counts_[entry] = other.counts_[entry];
      tags_[entry] = other.tags_[entry];
    }
    index_entries();
  }

  std::pmr::vector<Key> keys_;
  table<std::uint64_t> counts_;
  table<std::uint32_t> tags_;
  table<std::uint16_t> index_;
  std::size_t size_ = 0;
};

}}}  // namespace inkling::v1::detail
