#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/adaptors/detail/threads.hpp>
#include <inkling/core/bounded.hpp>
#include <inkling/core/confidence.hpp>
#include <inkling/core/facade.hpp>
#include <inkling/simd/hash_blocks.hpp>
#include <utility>

namespace inkling::inline v1::detail {

/// A byte a register. An insert touches just one, so nothing can split it.
template <structure_state State>
class atomic_hyperloglog {
 public:
  explicit atomic_hyperloglog(const State& state)
      : goal_(state.parameters()), layout_(state.layout()), ranks_(layout_.register_count(), state.resource()) {
    export_registers(state, ranks_.span());
  }

  [[nodiscard]] typename State::options parameters() const noexcept { return goal_; }
  [[nodiscard]] resource_ptr resource() const noexcept { return ranks_.resource(); }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return ranks_.size_bytes(); }

  INKLING_INLINE bool insert(std::uint64_t hash) noexcept {
    const auto [index, rank] = layout_.split(hash);
    const std::atomic_ref<std::uint8_t> target = shared(ranks_[index]);
    for (std::uint8_t held = target.load(std::memory_order_relaxed); held < rank;) {
      if (target.compare_exchange_weak(held, rank, std::memory_order_relaxed)) {
        return true;
      }
    }
    return false;
  }

  void insert_block(hash_block ready, hash_block /*upcoming*/) noexcept {
    for (const std::uint64_t hash : ready) {
      insert(hash);
    }
  }

  [[nodiscard]] bounded<double> estimate_count(confidence wanted) const {
    return snapshot(std::pmr::get_default_resource()).estimate(wanted);
  }

  [[nodiscard]] State snapshot(resource_ptr resource) const {
    return import_registers(
        goal_, resource, [this](std::size_t index) { return shared(ranks_[index]).load(std::memory_order_relaxed); });
  }

  [[nodiscard]] State take() {
    return import_registers(goal_, resource(), [this](std::size_t index) {
      return shared(ranks_[index]).exchange(0, std::memory_order_relaxed);
    });
  }

  void clear() noexcept {
    for (std::uint8_t& rank : ranks_) {
      shared(rank).store(0, std::memory_order_relaxed);
    }
  }

 private:
  typename State::options goal_;
  std::remove_cvref_t<decltype(std::declval<const State&>().layout())> layout_;
  table<std::uint8_t> ranks_;
};

}  // namespace inkling::inline v1::detail
