#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/adaptors/detail/generations.hpp>
#include <inkling/core/bounded.hpp>
#include <inkling/core/confidence.hpp>
#include <inkling/core/facade.hpp>
#include <inkling/simd/hash_blocks.hpp>
#include <span>
#include <utility>

namespace inkling::inline v1::detail {

/// A byte a register. Most inserts change nothing, and those only read.
template <structure_state State>
class atomic_hyperloglog {
  using bank = table<std::uint8_t>;

 public:
  explicit atomic_hyperloglog(const State& state)
      : goal_(state.parameters()), layout_(state.layout()), banks_(bank(layout_.register_count(), state.resource())) {
    export_registers(state, banks_.peek(0).span());
  }

  [[nodiscard]] typename State::options parameters() const noexcept { return goal_; }
  [[nodiscard]] resource_ptr resource() const noexcept { return banks_.first().resource(); }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return banks_.bank_count() * banks_.first().size_bytes(); }

  INKLING_INLINE bool insert(std::uint64_t hash) noexcept {
    const auto wanted = layout_.split(hash);
    const std::uint8_t held =
        banks_.read([&wanted](const bank& ranks) INKLING_INLINE_LAMBDA { return shared(ranks[wanted.index]).load(); });
    return held < wanted.rank && raise(wanted.index, wanted.rank);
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
    return banks_.read([this, resource](const bank& ranks) {
      return State::from_packed(goal_, resource, [&](std::span<std::byte> packed) { pack(ranks, packed); });
    });
  }

  [[nodiscard]] State take() {
    return State::from_packed(goal_, resource(), [this](std::span<std::byte> packed) {
      banks_.turn([this] { return blank_bank(); },
                  [&](bank& old) {
                    pack(old, packed);
                    wipe(old);
                  });
    });
  }

  void clear() {
    banks_.turn([this] { return blank_bank(); }, wipe);
  }

 private:
  INKLING_NOINLINE bool raise(std::size_t index, std::uint8_t rank) noexcept {
    const typename generations<bank>::visit ranks(banks_);
    const std::atomic_ref<std::uint8_t> target = shared((*ranks)[index]);
    for (std::uint8_t held = target.load(); held < rank;) {
      if (target.compare_exchange_weak(held, rank)) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] bank blank_bank() const { return bank(layout_.register_count(), resource()); }

  void pack(const bank& ranks, std::span<std::byte> packed) const noexcept {
    for (std::size_t index = 0; index < ranks.size(); ++index) {
      decltype(layout_)::raise_to(packed.data(), index, shared(ranks[index]).load());
    }
  }

  static void wipe(bank& ranks) noexcept { wipe_shared(ranks.span()); }

  typename State::options goal_;
  std::remove_cvref_t<decltype(std::declval<const State&>().layout())> layout_;
  generations<bank> banks_;
};

}  // namespace inkling::inline v1::detail
