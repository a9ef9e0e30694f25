#pragma once

#include <concepts>
#include <cstdint>
#include <inkling/core/detail/key_hashing.hpp>
#include <inkling/core/detail/value_codec.hpp>
#include <inkling/reconciliation/detail/riblt/riblt_mapping.hpp>

namespace inkling { inline namespace v1 {

struct riblt_options {
  bool irregular = false;                 ///< Fewer symbols for a large difference. Both peers must agree on it.
  std::uint64_t max_symbols = 1'000'000;  ///< The longest stream: from 1 to 2^31.
  std::uint64_t max_bytes = 1 << 30;      ///< For string keys, the most memory that the symbols' sums may take.

  friend bool operator==(const riblt_options&, const riblt_options&) = default;
};

/// An integer, a `std::array` of bytes, or a string or vector of bytes.
template <class Key>
concept riblt_key =
    (std::integral<Key> && detail::fixed_width<Key>) || detail::byte_array<Key> || detail::owned_bytes<Key>;

/// One step of a stream: a summary of the keys that go into it.
template <riblt_key Key>
struct riblt_symbol {
  Key sum{};  ///< Their XOR. A string counts with a byte 0x80 after it, and the sum's trailing zeros are dropped.
  std::uint64_t checksum = 0;  ///< The XOR of their checksums.
  std::uint64_t count = 0;

  friend bool operator==(const riblt_symbol&, const riblt_symbol&) = default;
};

namespace detail {

inline constexpr std::uint64_t max_riblt_keys = std::uint64_t{1} << 31;

inline riblt_options checked_options(const riblt_options& goal) {
  checked_count("max_symbols", goal.max_symbols, 1, end_of_stream);
  checked_count("max_bytes", goal.max_bytes, 1, std::uint64_t{1} << 40);
  return goal;
}

/// Names the set that a stream stands for.
struct set_digest {
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;

  friend bool operator==(const set_digest&, const set_digest&) = default;
};

inline const char* code_name(bool irregular) noexcept { return irregular ? "irregular" : "regular"; }

}  // namespace detail
}}  // namespace inkling::v1
