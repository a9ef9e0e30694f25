#pragma once

#include <atomic>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <inkling/adaptors/detail/generations.hpp>
#include <inkling/adaptors/detail/weight_budget.hpp>
#include <inkling/core/bounded.hpp>
#include <inkling/core/facade.hpp>
#include <inkling/frequency/detail/decay.hpp>
#include <inkling/simd/hash_blocks.hpp>
#include <memory_resource>
#include <utility>
#include <vector>

namespace inkling::inline v1::detail {

/// Every insert writes, and popular keys write the same counters. So threads add to replicas, which a query sums.
/// Half of the replicas belong each to a seat, whose holder needs no locked instructions; other threads share the rest.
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
    seated_replicas_ = count / 2;
  }

  [[nodiscard]] const State& first() const noexcept { return replicas_.front(); }
  [[nodiscard]] std::uint64_t total() const noexcept { return budget_.total(); }
  [[nodiscard]] std::size_t heap_bytes() const noexcept {
    return budget_.heap_bytes() + replicas_.size() * (sizeof(State) + first().heap_bytes());
  }

  // The total grows before the counters, and is read after them, so no row is ever seen to add up to more.
  INKLING_INLINE void insert(std::uint64_t hash, std::uint64_t weight, std::size_t seat) {
    budget_.add(weight);
    add({&hash, 1}, static_cast<counter>(weight), seat);
  }

  void insert_block(hash_block hashes, std::size_t seat) {
    if (budget_.try_add(hashes.size())) {
      add(hashes, 1, seat);
      return;
    }
    for (const std::uint64_t hash : hashes) {
      insert(hash, 1, seat);
    }
  }

  [[nodiscard]] bounded<std::uint64_t> estimate(std::uint64_t hash) const noexcept {
    std::uint64_t smallest = State::max_total;
    first().shape().for_each_index(hash, [&](std::size_t index) INKLING_INLINE_LAMBDA {
      const counter count = sum_at(index);
      smallest = count < smallest ? count : smallest;
    });
    return first().answer(smallest, total(), slack());
  }

  void copy_to(State& blank) const noexcept {
    for (std::size_t index = 0; index < blank.counters().size(); ++index) {
      blank.counters()[index] = sum_at(index);
    }
    blank.total() = total();
    blank.slack() = slack();
  }

  /// While no other thread writes to this bank.
  void wipe() noexcept {
    for (State& replica : replicas_) {
      wipe_shared(replica.counters());
    }
    shared(wiped_).store(1, std::memory_order_release);
    budget_.reset(0);
  }

 private:
  /// The first replica came with the slack of earlier decays, which holds until the counts are wiped.
  [[nodiscard]] count_slack slack() const noexcept {
    return shared(wiped_).load(std::memory_order_acquire) == 0 ? first().slack() : count_slack();
  }

  INKLING_INLINE void add(hash_block hashes, counter weight, std::size_t seat) noexcept {
    if (seat < seated_replicas_) {
      for_each_counter(replicas_[seat], hashes, [weight](std::atomic_ref<counter> count) INKLING_INLINE_LAMBDA {
        count.store(count.load(std::memory_order_relaxed) + weight, std::memory_order_release);
      });
    } else {
      State& common = replicas_[seated_replicas_ + (thread_number() & (replicas_.size() - seated_replicas_ - 1))];
      for_each_counter(common, hashes, [weight](std::atomic_ref<counter> count) INKLING_INLINE_LAMBDA {
        count.fetch_add(weight, std::memory_order_release);
      });
    }
  }

  INKLING_INLINE static void for_each_counter(State& replica, hash_block hashes,
                                              std::invocable<std::atomic_ref<counter>> auto visit) noexcept {
    const auto shape = replica.shape();
    const counter* const counters = replica.counters().data();
    for (const std::uint64_t hash : hashes) {
      shape.for_each_index(hash, [&](std::size_t index) INKLING_INLINE_LAMBDA { visit(shared(counters[index])); });
    }
  }

  [[nodiscard]] INKLING_INLINE counter sum_at(std::size_t index) const noexcept {
    counter sum = 0;
    for (const State& replica : replicas_) {
      sum += shared(replica.counters()[index]).load();
    }
    return sum;
  }

  weight_budget budget_;
  std::pmr::vector<State> replicas_;
  std::size_t seated_replicas_ = 0;
  unsigned wiped_ = 0;  // not a std::atomic, which could not be moved
};

template <structure_state State>
class atomic_count_min {
  using bank = count_min_bank<State>;
  using visit = typename generations<bank>::visit;
  // A seat's plain stores must reach the other CPUs before its insert returns.
  using writing_visit = typename generations<bank>::template basic_visit<std::memory_order_seq_cst>;

 public:
  explicit atomic_count_min(State state) : banks_(bank(std::move(state))) {}

  [[nodiscard]] typename State::options parameters() const noexcept { return pattern().parameters(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return pattern().resource(); }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return banks_.bank_count() * banks_.first().heap_bytes(); }

  INKLING_INLINE void insert(std::uint64_t hash, std::uint64_t weight = 1) {
    const writing_visit stay(banks_);
    stay->insert(hash, weight, stay.seat());
  }

  void insert_block(hash_block ready, hash_block /*upcoming*/) {
    const writing_visit stay(banks_);
    stay->insert_block(ready, stay.seat());
  }

  [[nodiscard]] bounded<std::uint64_t> estimate(std::uint64_t hash) const noexcept {
    return banks_.read([hash](const bank& current) { return current.estimate(hash); });
  }
  [[nodiscard]] std::uint64_t total() const noexcept {
    return banks_.read([](const bank& current) { return current.total(); });
  }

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
