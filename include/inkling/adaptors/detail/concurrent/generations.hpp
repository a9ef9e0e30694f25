#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <inkling/adaptors/detail/concurrent/threads.hpp>
#include <mutex>
#include <optional>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

/// Which of two sides a stripe's threads are on. A stripe seldom has two inside at once, so there is a seat for one,
/// which is given up with a plain store. Those who find it taken are counted.
class alignas(stripe_alignment) visitor_record {
 public:
  /// Returns whether the caller got the seat, which `leave` must be told.
  INKLING_INLINE bool enter(std::size_t side) noexcept {
    if (std::size_t expected = vacant; seat_.compare_exchange_strong(expected, side)) [[likely]] {
      return true;
    }
    standing_[side].fetch_add(1);
    return false;
  }

  template <std::memory_order Order>
  INKLING_INLINE void leave(std::size_t side, bool is_seated) noexcept {
    if (is_seated) [[likely]] {
      seat_.store(vacant, Order);
    } else {
      standing_[side].fetch_sub(1, Order);
    }
  }

  [[nodiscard]] bool has_any(std::size_t side) const noexcept {
    return seat_.load() == side || standing_[side].load() != 0;
  }

 private:
  static constexpr std::size_t vacant = 2;

  std::atomic<std::size_t> seat_ = vacant;
  std::atomic<std::size_t> standing_[2] = {0, 0};
};

/// Two banks, one of them current. Writers say which one they are in, without a lock, so that `turn` can send later
/// ones to the other bank and wait for the earlier ones to leave: no insert is split between the two.
template <std::move_constructible Bank>
class generations {
 public:
  /// A stay in the bank that was current when it began.
  template <std::memory_order Leaving>
  class basic_visit {
   public:
    INKLING_INLINE explicit basic_visit(const generations& banks) noexcept
        : record_(banks.records_[thread_number() % max_stripes]) {
      for (;;) {
        side_ = banks.number() % 2;
        is_seated_ = record_.enter(side_);
        if (banks.number() % 2 == side_) [[likely]] {  // else a turn came between, and may not have seen us
          bank_ = &*banks.banks_[side_];
          return;
        }
        record_.leave<Leaving>(side_, is_seated_);
      }
    }
    basic_visit(const basic_visit&) = delete;
    basic_visit& operator=(const basic_visit&) = delete;
    INKLING_INLINE ~basic_visit() { record_.leave<Leaving>(side_, is_seated_); }

    Bank& operator*() const noexcept { return *bank_; }
    Bank* operator->() const noexcept { return bank_; }

    /// A number below `max_stripes` that no other visit holds meanwhile, or else `max_stripes`.
    [[nodiscard]] std::size_t seat() const noexcept { return is_seated_ ? thread_number() % max_stripes : max_stripes; }

   private:
    visitor_record& record_;
    Bank* bank_;
    std::size_t side_;
    bool is_seated_;
  };

  using visit = basic_visit<std::memory_order_release>;

  explicit generations(Bank first) : banks_{std::move(first), std::nullopt} {}

  /// How many turns there have been.
  [[nodiscard]] std::size_t number() const noexcept { return number_.load(); }

  /// A bank, unannounced: it stays allocated, but a turn may wipe it at any time.
  [[nodiscard]] Bank& peek(std::size_t number) const noexcept { return *banks_[number % 2]; }
  [[nodiscard]] const Bank& first() const noexcept { return *banks_[0]; }
  [[nodiscard]] std::size_t bank_count() const noexcept { return number() == 0 ? 1 : 2; }

  /// `query` of the current bank, with no write to memory. It is run again if a turn came between, since what it read
  /// may then be from two generations. The query must load with acquire, and a drain store with release.
  template <std::invocable<Bank&> Query>
  INKLING_INLINE auto read(Query query) const {
    for (;;) {
      const std::size_t generation = number();
      auto answer = query(peek(generation));
      if (number() == generation) [[likely]] {
        return answer;
      }
    }
  }

  /// Runs `work` on the current bank, with no turn meanwhile.
  template <std::invocable<Bank&> Work>
  void between_turns(Work work) const {
    const std::scoped_lock lock(turning_);
    work(peek(number()));
  }

  /// Makes the other bank current, and hands the old one to `drain`, which must leave it empty even if it throws.
  /// The second bank comes from `make_blank` when it is first needed.
  template <std::invocable Make, std::invocable<Bank&> Drain>
  void turn(Make make_blank, Drain drain) {
    const std::scoped_lock lock(turning_);
    if (!banks_[1]) {
      banks_[1].emplace(make_blank());
    }
    const std::size_t old = number_.fetch_add(1) % 2;
    for (const visitor_record& record : records_) {
      poll_until([&] { return !record.has_any(old); });
    }
    drain(*banks_[old]);
  }

 private:
  mutable visitor_record records_[max_stripes];
  std::atomic<std::size_t> number_ = 0;
  mutable std::optional<Bank> banks_[2];
  mutable std::mutex turning_;
};

}}}  // namespace inkling::v1::detail
