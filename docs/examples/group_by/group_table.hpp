#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/core/hasher.hpp>
#include <inkling/core/text_column.hpp>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace group_by {

/// Numbers the groups from 0, in the order in which they first come. It is a hash table with linear probing.
class group_table {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return names_.size(); }
  [[nodiscard]] const std::string& name(std::size_t group) const { return names_[group]; }

  /// The group of each name. A lookup waits for its slot and then for its name, so both are fetched ahead.
  [[nodiscard]] std::vector<std::uint32_t> find_or_add(inkling::text_column<std::uint64_t> names) {
    std::vector<std::uint32_t> hashes;
    hashes.reserve(names.size());
    for (const std::string_view name : names) {
      hashes.push_back(static_cast<std::uint32_t>(hash_(name)));
    }
    std::vector<std::uint32_t> groups;
    groups.reserve(names.size());
    for (const std::string_view name : names) {
      const std::size_t row = groups.size();
      if (row + 2 * rows_ahead < hashes.size()) {
        prefetch(&slot_at(hashes[row + 2 * rows_ahead]));
        if (const slot& likely = slot_at(hashes[row + rows_ahead]); likely.group != no_group) {
          prefetch(&names_[likely.group]);
        }
      }
      groups.push_back(find_or_add(name, hashes[row]));
    }
    return groups;
  }

 private:
  static constexpr std::uint32_t no_group = UINT32_MAX;
  static constexpr std::size_t max_groups = std::size_t{1} << 30;
  static constexpr std::size_t rows_ahead = 12;

  struct slot {
    std::uint32_t hash = 0;
    std::uint32_t group = no_group;
  };

  static void prefetch([[maybe_unused]] const void* address) noexcept {
#if defined(__GNUC__)
    __builtin_prefetch(address);
#endif
  }

  slot& slot_at(std::size_t index) noexcept { return slots_[index & (slots_.size() - 1)]; }

  slot& slot_for(std::string_view name, std::uint32_t hash) {
    for (std::size_t index = hash;; ++index) {
      slot& found = slot_at(index);
      if (found.group == no_group || (found.hash == hash && names_[found.group] == name)) {
        return found;
      }
    }
  }

  std::uint32_t find_or_add(std::string_view name, std::uint32_t hash) {
    slot& found = slot_for(name, hash);
    if (found.group != no_group) {
      return found.group;
    }
    if (size() == max_groups) {
      throw std::runtime_error("there are more than 2^30 groups");
    }
    const auto group = static_cast<std::uint32_t>(size());
    names_.emplace_back(name);
    found = {hash, group};
    if (4 * size() > slots_.size()) {
      grow();
    }
    return group;
  }

  void grow() {
    for (const slot& old : std::exchange(slots_, std::vector<slot>(2 * slots_.size()))) {
      if (old.group != no_group) {
        slot_for(names_[old.group], old.hash) = old;
      }
    }
  }

  inkling::default_hasher hash_{.seed = std::random_device()()};  // so that no file's names collide in every run
  std::vector<slot> slots_ = std::vector<slot>(1024);
  std::vector<std::string> names_;
};

}  // namespace group_by
