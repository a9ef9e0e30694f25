#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <inkling/adaptors/detail/threads.hpp>
#include <mutex>
#include <optional>
#include <utility>

namespace inkling::inline v1::detail {

/// Two banks, one of them current. Writers say which one they are in, without a lock, so that `turn` can send later
/// ones to the other bank and wait for the earlier ones to leave: no insert is split between the two.
template <std::move_constructible Bank>
class generations {
 public:
  /// A stay in the bank that was current when it began.
  class visit {
   public:
    INKLING_INLINE explicit visit(const generations& banks) noexcept {
      stripe& mine = banks.stripes_[thread_number() % max_stripes];
      for (;;) {
        const std::size_t side = banks.number() % 2;
        inside_ = &mine.inside[side];
        inside_->fetch_add(1);
        if (banks.number() % 2 == side) [[likely]] {  // else a turn came between, and may not have seen us
          bank_ = &*banks.banks_[side];
          return;
        }
        inside_->fetch_sub(1);
      }
    }
    visit(const visit&) = delete;
    visit& operator=(const visit&) = delete;
    INKLING_INLINE ~visit() { inside_->fetch_sub(1, std::memory_order_release); }

    Bank& operator*() const noexcept { return *bank_; }
    Bank* operator->() const noexcept { return bank_; }

   private:
    std::atomic<std::size_t>* inside_;
    Bank* bank_;
  };

  explicit generations(Bank first) : banks_{std::move(first), std::nullopt} {}

  /// How many turns there have been.
  [[nodiscard]] std::size_t number() const noexcept { return number_.load(); }

  /// A bank, unannounced: it stays allocated, but a turn may wipe it at any time.
  [[nodiscard]] Bank& peek(std::size_t number) const noexcept { return *banks_[number % 2]; }
  [[nodiscard]] const Bank& first() const noexcept { return *banks_[0]; }
  [[nodiscard]] std::size_t bank_count() const noexcept { return number() == 0 ? 1 : 2; }

  /// Runs `work` on the current bank, with no turn meanwhile.
  template <std::invocable<Bank&> Work>
  void between_turns(Work work) const {
    const std::scoped_lock lock(turning_);
    work(peek(number()));
  }

  /// Makes the other bank current, and hands the old one to `drain`, which must leave it empty and not throw.
  /// The second bank comes from `make_blank` when it is first needed.
  template <std::invocable Make, std::invocable<Bank&> Drain>
  void turn(Make make_blank, Drain drain) {
    const std::scoped_lock lock(turning_);
    if (!banks_[1]) {
      banks_[1].emplace(make_blank());
    }
    const std::size_t old = number_.fetch_add(1) % 2;
    for (const stripe& others : stripes_) {
      poll_until([&] { return others.inside[old].load() == 0; });
    }
    drain(*banks_[old]);
  }

 private:
  struct alignas(stripe_alignment) stripe {
    std::atomic<std::size_t> inside[2] = {0, 0};
  };

  mutable stripe stripes_[max_stripes];
  std::atomic<std::size_t> number_ = 0;
  mutable std::optional<Bank> banks_[2];
  mutable std::mutex turning_;
};

}  // namespace inkling::inline v1::detail
