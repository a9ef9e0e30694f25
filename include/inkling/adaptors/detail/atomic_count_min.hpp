#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <inkling/adaptors/detail/generations.hpp>
#include <inkling/adaptors/detail/weight_budget.hpp>
#include <inkling/core/bounded.hpp>
#include <inkling/core/facade.hpp>
#include <inkling/simd/hash_blocks.hpp>
#include <memory_resource>
#include <utility>
#include <vector>

namespace inkling::inline v1::detail {

/// Every insert writes, and popular keys write the same counters. So threads add to replicas, which a query sums.
template <structure_state State>
class count_min_bank {
  using counter = typename State::counter_type;

 public:
  explicit count_min_bank(State state)
      : budget_(state.total(), State::max_total, state.resource()), replicas_(state.resource()) {
    constexpr std::size_t replica_budget_bytes = std::size_t{8} << 20;
    const std::size_t affordable = std::bit_floor(replica_budget_bytes / state.heap_bytes() | 1);
    const std::size_t count = affordable < stripe_count() ? affordable : stripe_count();
    replicas_.reserve(count);
    replicas_.push_back(std::move(state));
    while (replicas_.size() < count) {
      replicas_.push_back(first().blank(first().resource()));
    }
    replica_mask_ = count - 1;
  }

  /// It alone has a slack from earlier decays.
  [[nodiscard]] const State& first() const noexcept { return replicas_.front(); }
  [[nodiscard]] std::uint64_t total() const noexcept { return budget_.total(); }
  [[nodiscard]] std::size_t heap_bytes() const noexcept {
    return budget_.heap_bytes() + replicas_.size() * (sizeof(State) + first().heap_bytes());
  }

  // The total grows before the counters, and is read after them, so no row is ever seen to add up to more.
  INKLING_INLINE void insert(std::uint64_t hash, std::uint64_t weight) {
    budget_.add(weight);
    add(hash, static_cast<counter>(weight));
  }

  void insert_block(hash_block hashes) {
    const bool all_fit = budget_.try_add(hashes.size());
    for (const std::uint64_t hash : hashes) {
      all_fit ? add(hash, 1) : insert(hash, 1);
    }
  }

  [[nodiscard]] bounded<std::uint64_t> estimate(std::uint64_t hash) const noexcept {
    std::uint64_t smallest = State::max_total;
    first().shape().for_each_index(hash, [&](std::size_t index) {
      const counter count = sum_at(index);
      smallest = count < smallest ? count : smallest;
    });
    return first().answer(smallest, total());
  }

  void copy_to(State& blank) const noexcept {
    for (std::size_t index = 0; index < blank.counters().size(); ++index) {
      blank.counters()[index] = sum_at(index);
    }
    blank.total() = total();
    blank.slack() = first().slack();
  }

  /// While no other thread is in this bank.
  void wipe() noexcept {
    for (State& replica : replicas_) {
      replica.clear();
    }
    budget_.reset(0);
  }

 private:
  INKLING_INLINE void add(std::uint64_t hash, counter weight) noexcept {
    State& own = replicas_[thread_number() & replica_mask_];
    own.shape().for_each_index(
        hash, [weight, counters = own.counters().data()](std::size_t index)
                  INKLING_INLINE_LAMBDA { shared(counters[index]).fetch_add(weight, std::memory_order_release); });
  }

  [[nodiscard]] counter sum_at(std::size_t index) const noexcept {
    counter sum = 0;
    for (const State& replica : replicas_) {
      sum += shared(replica.counters()[index]).load(std::memory_order_acquire);
    }
    return sum;
  }

  weight_budget budget_;
  std::pmr::vector<State> replicas_;
  std::size_t replica_mask_ = 0;
};

template <structure_state State>
class atomic_count_min {
  using bank = count_min_bank<State>;
  using visit = typename generations<bank>::visit;

 public:
  explicit atomic_count_min(State state) : banks_(bank(std::move(state))) {}

  [[nodiscard]] typename State::options parameters() const noexcept { return pattern().parameters(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return pattern().resource(); }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return banks_.bank_count() * banks_.first().heap_bytes(); }

  INKLING_INLINE void insert(std::uint64_t hash, std::uint64_t weight = 1) { visit(banks_)->insert(hash, weight); }
  void insert_block(hash_block ready, hash_block /*upcoming*/) { visit(banks_)->insert_block(ready); }

  [[nodiscard]] bounded<std::uint64_t> estimate(std::uint64_t hash) const noexcept {
    return visit(banks_)->estimate(hash);
  }
  [[nodiscard]] std::uint64_t total() const noexcept { return visit(banks_)->total(); }

  [[nodiscard]] State snapshot(resource_ptr resource) const {
    State copy = pattern().blank(resource);
    visit(banks_)->copy_to(copy);
    return copy;
  }

  [[nodiscard]] State take() {
    State taken = pattern().blank(resource());
    banks_.turn([this] { return blank_bank(); },
                [&taken](bank& old) {
                  old.copy_to(taken);
                  old.wipe();
                });
    return taken;
  }

  void clear() {
    banks_.turn([this] { return blank_bank(); }, [](bank& old) { old.wipe(); });
  }

 private:
  [[nodiscard]] const State& pattern() const noexcept { return banks_.first().first(); }
  [[nodiscard]] bank blank_bank() const { return bank(pattern().blank(resource())); }

  generations<bank> banks_;
};

}  // namespace inkling::inline v1::detail
