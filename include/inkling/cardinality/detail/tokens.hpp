#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <inkling/core/bounded.hpp>
#include <inkling/core/confidence.hpp>
#include <span>

// The sparse form of HyperLogLog and ExaLogLog. A token is all that either needs of a hash, at any precision: its low
// 26 bits, and under them six bits that count the leading zeros of the other 38.

namespace inkling { inline namespace v1 { namespace detail {

inline constexpr unsigned token_address_bits = 26;
inline constexpr unsigned max_token_zeros = 64 - token_address_bits;

/// The leading zeros of a hash, among the bits above its low `address_bits`.
INKLING_INLINE constexpr unsigned zeros_above(std::uint64_t hash, unsigned address_bits) noexcept {
  return static_cast<unsigned>(std::countl_zero(hash | std::uint64_t{1} << (address_bits - 1)));
}

/// The smallest hash with this `address` in its low `address_bits`, and so many leading `zeros` above them.
INKLING_INLINE constexpr std::uint64_t hash_with(std::uint64_t address, unsigned address_bits,
                                                 unsigned zeros) noexcept {
  return zeros < 64 - address_bits ? std::uint64_t{1} << (63 - zeros) | address : address;
}

INKLING_INLINE constexpr std::uint32_t token_of(std::uint64_t hash) noexcept {
  return static_cast<std::uint32_t>(hash << 6) | zeros_above(hash, token_address_bits);
}

constexpr unsigned zeros_of_token(std::uint32_t token) noexcept { return token & 63; }

/// A hash that has the same effect on every sketch as the one that the token was made from.
INKLING_INLINE constexpr std::uint64_t hash_of_token(std::uint32_t token) noexcept {
  return hash_with(token >> 6, token_address_bits, zeros_of_token(token));
}

/// A set of tokens in an array with no gaps: a sorted run of whole batches, then a shorter sorted run of recent ones.
/// A hash table would outgrow the registers, and a single run would move half of itself for each insert.
class token_set {
 public:
  using run = std::span<const std::uint32_t>;

  explicit token_set(run tokens) noexcept : tokens_(tokens) {}

  [[nodiscard]] std::size_t size() const noexcept { return tokens_.size(); }
  [[nodiscard]] run unordered() const noexcept { return tokens_; }

  [[nodiscard]] bool contains(std::uint32_t token) const noexcept {
    return holds(settled(), token) || holds(recent(), token);
  }

  /// Counts `other`'s tokens that are not here, and stores as many of them as `found` holds.
  [[nodiscard]] std::size_t find_missing(token_set other, std::span<std::uint32_t> found = {}) const noexcept {
    std::size_t missing = 0;
    const auto note = [&](std::uint32_t token) {
      if (missing < found.size()) {
        found[missing] = token;
      }
      ++missing;
    };
    std::size_t theirs = 0;
    if (other.size() > size() / 3) {  // then a walk through both is quicker than a search for each
      const std::size_t our_end = settled().size();
      const std::size_t their_end = other.settled().size();
      for (std::size_t ours = 0; ours < our_end && theirs < their_end;) {
        const std::uint32_t held = tokens_[ours];
        const std::uint32_t token = other.tokens_[theirs];
        if (token < held && !holds(recent(), token)) {
          note(token);
        }
        ours += held <= token ? 1U : 0U;
        theirs += token <= held ? 1U : 0U;
      }
    }
    for (const std::uint32_t token : other.tokens_.subspan(theirs)) {
      if (!contains(token)) {
        note(token);
      }
    }
    return missing;
  }

  template <std::invocable<std::uint32_t> Visitor>
  void for_each_ascending(Visitor visit) const {
    run waiting = recent();
    for (const std::uint32_t token : settled()) {
      for (; !waiting.empty() && waiting.front() < token; waiting = waiting.subspan(1)) {
        visit(waiting.front());
      }
      visit(token);
    }
    for (const std::uint32_t token : waiting) {
      visit(token);
    }
  }

  /// Adds a new token to the set of `size` at `tokens`, which has room for it.
  static void add(std::uint32_t* tokens, std::size_t size, std::uint32_t token) noexcept {
    std::size_t settled = size - recent_count(size);
    const std::size_t place = settled + count_below({tokens + settled, size - settled}, token);
    std::memmove(tokens + place + 1, tokens + place, (size - place) * sizeof token);
    tokens[place] = token;
    if (recent_count(size + 1) != 0) {
      return;
    }
    const std::size_t batch = size + 1 - settled;
    std::uint32_t arrivals[largest_batch];
    std::memcpy(arrivals, tokens + settled, batch * sizeof token);
    std::size_t places[largest_batch];
    for (std::size_t index = 0; index < batch; ++index) {
      places[index] = count_below({tokens, settled}, arrivals[index]);
    }
    for (std::size_t left = batch; left > 0; --left) {
      const std::size_t staying = places[left - 1];
      std::memmove(tokens + staying + left, tokens + staying, (settled - staying) * sizeof token);
      tokens[staying + left - 1] = arrivals[left - 1];
      settled = staying;
    }
  }

  /// The most likely number of keys behind `count` tokens.
  static double likely_keys(std::size_t count) noexcept { return keys_behind(count, 0.5); }

  [[nodiscard]] bounded<double> estimate(confidence wanted) const noexcept {
    const double tail = (1 - wanted.level()) / 2;
    return {.value = likely_keys(size()), .lower = keys_behind(size(), tail), .upper = keys_behind(size(), 1 - tail)};
  }

 private:
  static constexpr std::size_t window = 16;
  static constexpr std::size_t largest_batch = 256;

  /// The count of tokens, plus a quantile of the keys that shared one. Those are rare, so they follow Poisson's law.
  static double keys_behind(std::size_t tokens, double share) noexcept {
    constexpr double chance_of_sharing = 1.0 / 3 / (1 << token_address_bits);  // 1/3: the same leading zeros
    const auto count = static_cast<double>(tokens);
    const double mean = count * (count - 1) / 2 * chance_of_sharing;
    if (1 - mean >= share) {  // the chance that none did is at least 1 - mean
      return count;
    }
    double shared = 0;
    double chance = std::exp(-mean);
    for (double so_far = chance; so_far < share && so_far + chance > so_far; so_far += chance) {
      chance *= mean / ++shared;
    }
    return count + shared;
  }

  /// Each batch moves the whole set, so a large set takes larger ones.
  static constexpr std::size_t recent_count(std::size_t size) noexcept {
    return size < window * largest_batch ? size % window : size % largest_batch;
  }

  [[nodiscard]] run settled() const noexcept { return tokens_.first(size() - recent_count(size())); }
  [[nodiscard]] run recent() const noexcept { return tokens_.last(recent_count(size())); }

  /// A `window` of a run that has as many, in which `token` would lie. Tokens are spread evenly, so a few steps of
  /// interpolation nearly always find it; halving finds it for the rest, and for tokens that an adversary picks.
  INKLING_INLINE static const std::uint32_t* window_around(run sorted, std::uint32_t token) noexcept {
    const auto length = static_cast<std::int64_t>(sorted.size());
    const auto within = [](std::int64_t place, std::int64_t last) {
      const std::int64_t capped = place < last ? place : last;
      return capped > 0 ? capped : 0;
    };
    std::int64_t guess = token * length >> 32;
    const auto corrected = [&] { return guess + ((std::int64_t{token} - sorted.data()[guess]) * length >> 32); };
    guess = within(corrected(), length - 1);
    constexpr auto width = static_cast<std::int64_t>(window);
    const std::int64_t start = within(corrected() - width / 2 + 1, length - width);
    const std::uint32_t* first = sorted.data() + start;
    if ((first[0] <= token || start == 0) && (token <= first[window - 1] || start == length - width)) [[likely]] {
      return first;
    }
    first = sorted.data();
    for (std::size_t starts = sorted.size() - window + 1; starts > 1; starts -= starts / 2) {
      first += first[starts / 2] <= token ? starts / 2 : 0;
    }
    return first;
  }

  /// How many of a few tokens pass `test`. No branch depends on them, so one search overlaps the next.
  template <std::size_t Extent, std::predicate<std::uint32_t> Test>
  INKLING_INLINE static std::uint32_t count_among(std::span<const std::uint32_t, Extent> few, Test test) noexcept {
    std::uint32_t count = 0;
    for (const std::uint32_t held : few) {
      count += test(held) ? 1U : 0U;
    }
    return count;
  }

  INKLING_INLINE static bool holds(run sorted, std::uint32_t token) noexcept {
    const auto equal = [token](std::uint32_t held) { return held == token; };
    return (sorted.size() < window
                ? count_among(sorted, equal)
                : count_among(run(window_around(sorted, token), window).first<window>(), equal)) != 0;
  }

  static std::size_t count_below(run sorted, std::uint32_t token) noexcept {
    const auto below = [token](std::uint32_t held) { return held < token; };
    if (sorted.size() < window) {
      return count_among(sorted, below);
    }
    const std::uint32_t* const first = window_around(sorted, token);
    return static_cast<std::size_t>(first - sorted.data()) + count_among(run(first, window).first<window>(), below);
  }

  run tokens_;
};

}}}  // namespace inkling::v1::detail
