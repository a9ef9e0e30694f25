#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/cardinality/detail/theta/sampling_bounds.hpp>
#include <inkling/cardinality/detail/theta/sorted_hashes.hpp>
#include <inkling/cardinality/detail/theta/theta_header.hpp>
#include <inkling/core/detail/byte_reader.hpp>
#include <inkling/core/detail/byte_writer.hpp>
#include <inkling/core/detail/frame.hpp>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

/// Holds every hash of the set that is at most `limit`. A hash that would be the (k + 1)-th lowers the limit to just
/// below itself, at once, so the state depends on the set alone.
class theta_state {
 public:
  static constexpr frame_type saved_as{.kind = structure_kind::theta_sketch};
  static constexpr std::uint64_t min_k = theta_header::min_k;
  static constexpr std::uint64_t max_k = theta_header::max_k;
  static constexpr std::uint64_t no_limit = UINT64_MAX;

  theta_state(std::uint64_t k, resource_ptr resource) : theta_state(k, no_limit, table<std::uint64_t>(resource)) {}
  /// From parts: at most k `hashes`, strictly ascending, and none above `limit`.
  theta_state(std::uint64_t k, std::uint64_t limit, table<std::uint64_t>&& hashes)
      : limit_(limit), k_(to_size(checked_count("k", k, min_k, max_k))), hashes_(std::move(hashes)) {}
  theta_state(const theta_state& other, resource_ptr resource)
      : limit_(other.limit_), k_(other.k_), hashes_(other.hashes_, resource) {}

  [[nodiscard]] std::size_t k() const noexcept { return k_; }
  [[nodiscard]] bool empty() const noexcept { return count() == 0 && limit_ == no_limit; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return hashes_.heap_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return hashes_.resource(); }
  [[nodiscard]] std::string describe() const {
    return concat({"k ", k_, ", ", count(), " hashes, theta ", rounded{rate_at(limit_).seen}});
  }

  [[nodiscard]] std::size_t count() const noexcept { return hashes_.size(); }
  [[nodiscard]] std::uint64_t limit() const noexcept { return limit_; }
  [[nodiscard]] const sorted_hashes& hashes() const noexcept { return hashes_; }

  /// In ascending order.
  template <std::invocable<std::uint64_t> Visit>
  void for_each_hash(Visit&& visit) const {
    const std::span<const std::uint64_t> cells = hashes_.all_slots();
    for (std::size_t slot = 0; slot < cells.size(); ++slot) {
      if (slot == 0 || cells[slot] != cells[slot - 1]) {
        visit(cells[slot]);
      }
    }
  }

  static sampling_rate rate_at(std::uint64_t limit) noexcept {
    return {.seen = (static_cast<double>(limit) + 1) * 0x1p-64, .unseen = static_cast<double>(~limit) * 0x1p-64};
  }

  [[nodiscard]] bounded<double> estimate(confidence wanted) const noexcept {
    return sampled_count(static_cast<double>(count()), rate_at(limit_), wanted);
  }

  INKLING_INLINE bool insert(std::uint64_t hash) {
    if (hash > limit_) [[likely]] {
      return false;
    }
    return admit(hash);
  }

  [[nodiscard]] std::uint64_t ceiling() const noexcept { return limit_; }

  void insert_each(std::span<const std::uint64_t> hashes) {
    for (const std::uint64_t hash : hashes) {
      insert(hash);
    }
  }

  void clear() noexcept {
    hashes_.clear();
    limit_ = no_limit;
  }

  void merge(const theta_state& other, status& /*outcome*/) {
    if (this == &other) {
      return;
    }
    const std::uint64_t limit = (std::min)(limit_, other.limit_);
    const std::span<const std::uint64_t> theirs = other.hashes_.slots_up_to(limit);
    // Deep into a long union few hashes get in, and a pass over all that are held would cost more than they do.
    if (other.k_ < k_ || theirs.size() > count() / 4) {
      merge_in_one_pass(theirs, limit, (std::min)(k_, other.k_));
      return;
    }
    if (!theirs.empty()) {
      make_room(count() + theirs.size());
    }
    limit_ = limit;
    while (count() != 0 && hashes_.largest() > limit) {
      hashes_.pop_largest();
    }
    insert_each(theirs);
  }

  void save(byte_writer& out) const {
    const theta_header head{k_, limit_, count()};
    head.save(out);
    if (head.has_wide_gaps()) {
      for_each_hash([&out](std::uint64_t hash) { out.fixed(hash); });
      return;
    }
    std::uint64_t previous = 0;
    for_each_hash([&](std::uint64_t hash) { out.varint(hash - std::exchange(previous, hash)); });
  }

  static std::optional<theta_state> load(byte_reader& in, resource_ptr resource) {
    const theta_header head = theta_header::load(in);
    const bool whole = in.version() != 1 && head.has_wide_gaps();
    if (!in.holds(head.count, whole ? sizeof(std::uint64_t) : 1)) {
      return std::nullopt;
    }
    table<std::uint64_t> hashes(head.count, uninitialized, resource);
    std::uint64_t hash = 0;
    for (std::size_t index = 0; index < hashes.size(); ++index) {
      const std::uint64_t step =
          whole ? in.fixed<std::uint64_t>() - hash : in.varint();  // a descent wraps, and is too far
      if (step > head.limit - hash || (step == 0 && index != 0)) {
        in.refuse({"hash ", index, " must be above the one before it, and at most the limit of ", head.limit});
        return std::nullopt;
      }
      hash += step;
      hashes[index] = hash;
    }
    return theta_state(head.k, head.limit, std::move(hashes));
  }

  friend bool operator==(const theta_state& left, const theta_state& right) noexcept {
    bool same = left.k_ == right.k_ && left.limit_ == right.limit_ && left.count() == right.count();
    if (same) {
      const std::span<const std::uint64_t> theirs = right.hashes_.all_slots();
      std::size_t slot = 0;
      left.for_each_hash([&](std::uint64_t hash) {
        while (slot + 1 < theirs.size() && theirs[slot] < hash) {
          ++slot;
        }
        same = same && theirs[slot] == hash;
      });
    }
    return same;
  }

 private:
  INKLING_NOINLINE bool admit(std::uint64_t hash) {
    std::size_t position = hashes_.position_of(hash);
    if (hashes_.holds_at(position, hash)) {
      return false;
    }
    if (make_room(count() + 1)) [[unlikely]] {
      position = hashes_.position_of(hash);
    }
    hashes_.insert_at(position, hash);
    if (count() > k_) {
      limit_ = hashes_.pop_largest() - 1;
    }
    hashes_.rebalance(limit_);
    return true;
  }

  /// Makes sure that the next inserts, up to `wanted` hashes in all, allocate nothing. True if the hashes moved.
  bool make_room(std::size_t wanted) {
    if (hashes_.has_room_for(wanted <= k_ ? wanted : k_ + 1)) {
      return false;
    }
    hashes_.reserve(4 * wanted < 2 * k_ ? 4 * wanted : 2 * k_, limit_);
    return true;
  }

  void merge_in_one_pass(std::span<const std::uint64_t> their_slots, std::uint64_t limit, std::size_t k) {
    const std::span<const std::uint64_t> our_slots = hashes_.slots_up_to(limit);
    const std::size_t their_most = their_slots.size();
    table<std::uint64_t> scratch(2 * (std::uint64_t{count()} + their_most), uninitialized,
                                 std::pmr::new_delete_resource());
    std::uint64_t* const ours = scratch.data();
    const std::size_t our_count = copy_distinct(our_slots, ours);
    std::uint64_t* const theirs = ours + our_count;
    const std::size_t their_count = copy_distinct(their_slots, theirs);
    std::uint64_t* const both = theirs + their_count;
    std::size_t size = 0;
    std::size_t left = 0;
    std::size_t right = 0;
    while (size <= k && left < our_count && right < their_count) {
      const std::uint64_t our_hash = ours[left];
      const std::uint64_t their_hash = theirs[right];
      both[size++] = our_hash < their_hash ? our_hash : their_hash;
      left += static_cast<std::size_t>(our_hash <= their_hash);
      right += static_cast<std::size_t>(their_hash <= our_hash);
    }
    while (size <= k && (left < our_count || right < their_count)) {
      both[size++] = left < our_count ? ours[left++] : theirs[right++];
    }
    hashes_.assign({both, size < k ? size : k}, 2 * k);
    limit_ = size > k ? both[k] - 1 : limit;
    k_ = k;
  }

  std::uint64_t limit_;
  std::size_t k_;
  sorted_hashes hashes_;
};

}}}  // namespace inkling::v1::detail
