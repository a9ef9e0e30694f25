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

namespace inkling::inline v1::detail {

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

  /// How many of `other`'s tokens are not here.
  [[nodiscard]] std::size_t count_missing(token_set other) const noexcept {
    std::size_t missing = 0;
    for (const std::uint32_t token : other.tokens_) {
      missing += contains(token) ? 0U : 1U;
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
    std::size_t settled = size - size % batch;
    const std::size_t place = settled + count_up_to({tokens + settled, size - settled}, token);
    std::memmove(tokens + place + 1, tokens + place, (size - place) * sizeof token);
    tokens[place] = token;
    if ((size + 1) % batch != 0) {
      return;
    }
    std::uint32_t arrivals[batch];
    std::memcpy(arrivals, tokens + settled, sizeof arrivals);
    for (std::size_t left = batch; left > 0; --left) {
      const std::size_t staying = count_up_to({tokens, settled}, arrivals[left - 1]);
      std::memmove(tokens + staying + left, tokens + staying, (settled - staying) * sizeof token);
      tokens[staying + left - 1] = arrivals[left - 1];
      settled = staying;
    }
  }

  /// The count of tokens, plus the keys that shared one. Those are rare, so their number follows Poisson's law.
  [[nodiscard]] bounded<double> estimate(confidence wanted) const noexcept {
    constexpr double chance_of_sharing = 1.0 / 3 / (1 << token_address_bits);  // 1/3: the same leading zeros
    const auto count = static_cast<double>(size());
    const double mean = count * (count - 1) / 2 * chance_of_sharing;
    const auto quantile = [mean, chance_of_none = std::exp(-mean)](double share) {
      double shared = 0;
      double chance = chance_of_none;
      for (double so_far = chance; so_far < share && so_far + chance > so_far; so_far += chance) {
        chance *= mean / ++shared;
      }
      return shared;
    };
    const double tail = (1 - wanted.level()) / 2;
    return {.value = count + quantile(0.5), .lower = count + quantile(tail), .upper = count + quantile(1 - tail)};
  }

 private:
  static constexpr std::size_t batch = 256;

  [[nodiscard]] run settled() const noexcept { return tokens_.first(size() - size() % batch); }
  [[nodiscard]] run recent() const noexcept { return tokens_.last(size() % batch); }

  /// The last element that is at most `token`, or else the first. No branch depends on the data, so searches overlap.
  static const std::uint32_t* nearest(run sorted, std::uint32_t token) noexcept {
    const std::uint32_t* first = sorted.data();
    for (std::size_t length = sorted.size(); length > 1; length -= length / 2) {
      const std::uint32_t* const middle = first + length / 2;
      first = *middle <= token ? middle : first;
    }
    return first;
  }

  static bool holds(run sorted, std::uint32_t token) noexcept {
    return !sorted.empty() && *nearest(sorted, token) == token;
  }

  static std::size_t count_up_to(run sorted, std::uint32_t token) noexcept {
    return sorted.empty() || token < sorted.front()
               ? 0
               : static_cast<std::size_t>(nearest(sorted, token) - sorted.data()) + 1;
  }

  run tokens_;
};

}  // namespace inkling::inline v1::detail
