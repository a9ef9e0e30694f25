#pragma once

#include <concepts>
#include <cstdint>
#include <inkling/core/bits.hpp>
#include <inkling/core/keys.hpp>
#include <inkling/core/xxhash.hpp>

namespace inkling::inline v1 {

/// `hash(key)` gives an unsigned integer, the same one for equal keys. A hasher may also have:
///  - a member type `is_avalanching`, if its 64 bits are well mixed already; otherwise they are remixed;
///  - a member type `is_transparent`, if it takes a `std::string_view` in place of a string key;
///  - `fingerprint()`, a 64-bit name for the function and its seed, which frames store and merges compare.
///    A hasher with state needs it to be saved, unless the keys are numbers or tuples of numbers;
///  - `ignores(key)`, true for keys that distinct counts and MinHash should skip.
template <class Hash, class Key>
concept hasher = std::copy_constructible<Hash> && requires(const Hash& hash, const Key& key) {
  { hash(key) } -> std::unsigned_integral;
};

/// What `hash_of(key)` returns. Structures with the same hasher take it in place of the key.
struct hashed {
  std::uint64_t value = 0;

  friend constexpr bool operator==(hashed, hashed) noexcept = default;
};

namespace detail {

/// What the default hasher XORs into a word before it mixes it.
constexpr std::uint64_t seed_mask(std::uint64_t seed) noexcept { return mix(seed + golden_step); }

}  // namespace detail

/// Hashes numbers by value, strings and byte spans with XXH3, and pairs, tuples and arrays of these.
/// It gives the same result on every CPU. Against keys that an adversary picks, use `siphash_hasher`.
struct default_hasher {
  using is_avalanching = void;
  using is_transparent = void;

  std::uint64_t seed = 0;

  template <detail::plain_key Key>
  INKLING_INLINE constexpr std::uint64_t operator()(const Key& key) const {
    return detail::hash_plain_key(
        key, [this](std::uint64_t word) { return detail::mix(word ^ detail::seed_mask(seed)); },
        [this](std::span<const std::byte> bytes) { return detail::xxh3(bytes, seed); });
  }

  [[nodiscard]] constexpr std::uint64_t fingerprint() const noexcept { return detail::seed_mask(seed); }

  friend constexpr bool operator==(default_hasher, default_hasher) noexcept = default;
};

/// For keys that are good 64-bit hashes already: they are used as they are.
struct prehashed {
  using is_avalanching = void;

  template <std::integral Key>
    requires(sizeof(Key) == sizeof(std::uint64_t))
  constexpr std::uint64_t operator()(Key key) const noexcept {
    return static_cast<std::uint64_t>(key);
  }

  [[nodiscard]] static constexpr std::uint64_t fingerprint() noexcept { return 1; }

  friend constexpr bool operator==(prehashed, prehashed) noexcept = default;
};

}  // namespace inkling::inline v1
