#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <inkling/cardinality/detail/theta/theta_state.hpp>
#include <inkling/interop/detail/datasketches/datasketches_common.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

// DataSketches' compact Theta. It keeps 63-bit hashes below theta.
// Its hash x is our 2x, and its theta t our limit 2t - 1.

namespace inkling { inline namespace v1 { namespace detail::datasketches::theta {

inline constexpr unsigned read_only_flag = 2;
inline constexpr unsigned empty_flag = 4;
inline constexpr unsigned compact_flag = 8;
inline constexpr unsigned ordered_flag = 16;
inline constexpr unsigned single_flag = 32;  // only Java sets it

inline constexpr unsigned plain_version = 3;
inline constexpr unsigned compressed_version = 4;
inline constexpr std::uint16_t default_seed_hash = 0x93CC;
inline constexpr std::uint64_t exact_theta = INT64_MAX;
/// Narrower gaps take some 2^55 distinct keys. Without this floor, one byte of input could claim 64 of memory.
inline constexpr unsigned least_gap_bits = 8;

struct header {
  std::uint64_t theta = exact_theta;
  std::uint32_t count = 0;
  unsigned gap_bits = 0;  ///< 0 if the hashes are stored whole.
  bool ordered = true;
};

inline header read_fields(byte_reader& in) {
  const preamble start = read_preamble(in, family::theta, plain_version, compressed_version);
  const bool compressed = start.version == compressed_version;
  const unsigned most_words = compressed ? 2 : 3;
  in.require(start.words >= 1 && start.words <= most_words,
             {"the preamble has ", start.words, " words; this version has 1 to ", most_words});
  header head;
  unsigned count_bytes = 0;
  if (compressed) {
    head.gap_bits = read_within<std::uint8_t>(in, "the bit width of an entry", least_gap_bits, 63);
    count_bytes = read_within<std::uint8_t>(in, "the byte width of the count", 1, 4);
  } else {
    in.bytes(2);
  }
  const unsigned flags = read_flags(in, read_only_flag | empty_flag | compact_flag | ordered_flag | single_flag);
  const bool empty = (flags & empty_flag) != 0;
  head.ordered = compressed || (flags & ordered_flag) != 0;
  const auto seed_hash = in.fixed<std::uint16_t>();  // Java leaves it 0 in an empty sketch
  in.require(empty || seed_hash == default_seed_hash, {"the seed hash is ", seed_hash, "; only the default seed of ",
                                                       default_seed, " is read, whose hash is ", default_seed_hash});
  if (!compressed && start.words == 1) {
    head.count = empty ? 0 : 1;
  } else if (!compressed) {
    head.count = in.fixed<std::uint32_t>();
    in.bytes(sizeof(float));
  }
  if (start.words == most_words) {
    const auto theta = in.fixed<std::uint64_t>();
    in.require(theta != 0 && theta <= exact_theta, {"theta is ", theta, "; it must be from 1 to ", exact_theta});
    head.theta = empty ? exact_theta : theta;
  }
  for (unsigned place = 0; place < count_bytes; ++place) {
    head.count |= std::uint32_t{read_byte(in)} << 8 * place;
  }
  in.require(!empty || head.count == 0, {"the sketch is flagged empty, and has ", head.count, " hashes"});
  in.require(head.count <= theta_state::max_k,
             {"there are ", head.count, " hashes; a sketch holds at most ", theta_state::max_k});
  return head;
}

/// Walks a field of `width` bits at bit `position` of a stream that runs high bit first. For each byte that the field
/// touches, `visit(byte index, shift in the byte, shift in the field, mask)`.
template <std::invocable<std::size_t, unsigned, unsigned, unsigned> Visitor>
void for_each_byte_of_field(std::uint64_t position, unsigned width, Visitor visit) {
  while (width != 0) {
    const unsigned room = 8 - static_cast<unsigned>(position % 8);
    const unsigned taken = (std::min)(room, width);
    width -= taken;
    visit(to_size(position / 8), room - taken, width, (1U << taken) - 1);
    position += taken;
  }
}

/// A sum that wraps comes out below the hash before it, and is refused for that.
inline void unpack_gaps(std::span<const std::byte> packed, unsigned gap_bits, std::span<std::uint64_t> hashes) {
  std::uint64_t hash = 0;
  for (std::size_t index = 0; index < hashes.size(); ++index) {
    for_each_byte_of_field(std::uint64_t{index} * gap_bits, gap_bits,
                           [&](std::size_t place, unsigned in_byte, unsigned in_field, unsigned mask) {
                             hash += (std::to_integer<std::uint64_t>(packed[place]) >> in_byte & mask) << in_field;
                           });
    hashes[index] = hash;
  }
}

/// The bytes hold no k. It is `least_k`, or if that is too small the next power of two that loses no hash.
inline std::optional<theta_state> read(byte_reader& in, std::uint64_t least_k, resource_ptr resource) {
  if (least_k < theta_state::min_k || least_k > theta_state::max_k) {
    in.refuse({"k is ", least_k, "; it must be from ", theta_state::min_k, " to ", theta_state::max_k},
              errc::parameter);
  }
  const header head = read_fields(in);
  const std::span<const std::byte> stored =
      in.bytes(divide_rounding_up(std::uint64_t{head.count} * (head.gap_bits != 0 ? head.gap_bits : 64), 8));
  if (!in.ok()) {
    return std::nullopt;
  }
  std::vector<std::uint64_t> hashes(head.count);
  if (head.gap_bits != 0) {
    unpack_gaps(stored, head.gap_bits, hashes);
  } else {
    byte_reader(stored).array(std::span(hashes));
  }
  if (!head.ordered) {
    std::sort(hashes.begin(), hashes.end());
  }
  std::uint64_t previous = 0;
  for (std::uint64_t& hash : hashes) {
    if (hash <= previous || hash >= head.theta) {
      in.refuse({"the hash ", hash, " must be above the one before it, ", previous, ", and below theta, ", head.theta});
      return std::nullopt;
    }
    previous = std::exchange(hash, 2 * hash);
  }
  return theta_state(to_size(head.count <= least_k ? least_k : std::bit_ceil(head.count)),
                     head.theta == exact_theta ? smallest_hashes::no_limit : 2 * head.theta - 1, hashes, resource);
}

inline void write_plain(byte_writer& out, std::uint64_t theta, std::span<const std::uint64_t> hashes) {
  const unsigned words = theta != exact_theta ? 3 : (hashes.size() > 1 ? 2 : 1);
  write_preamble(out, family::theta, {words, plain_version});
  write_bytes(out,
              {0, 0, read_only_flag | compact_flag | ordered_flag | (words == 1 && hashes.empty() ? empty_flag : 0)});
  out.fixed(default_seed_hash);
  if (words > 1) {
    out.fixed(std::uint64_t{hashes.size()});  // 32 bits, and 32 unused
  }
  if (words > 2) {
    out.fixed(theta);
  }
  out.array(hashes);
}

inline void write_compressed(byte_writer& out, std::uint64_t theta, std::vector<std::uint64_t> gaps) {
  std::uint64_t previous = 0;
  std::uint64_t all_bits = (1U << least_gap_bits) - 1;
  for (std::uint64_t& gap : gaps) {
    gap -= std::exchange(previous, gap);
    all_bits |= gap;
  }
  const auto gap_bits = static_cast<unsigned>(64 - std::countl_zero(all_bits));
  const auto count = static_cast<std::uint32_t>(gaps.size());
  const auto count_bytes = static_cast<unsigned>(4 - std::countl_zero(count) / 8);
  write_preamble(out, family::theta, {theta != exact_theta ? 2U : 1U, compressed_version});
  write_bytes(out, {gap_bits, count_bytes, read_only_flag | compact_flag | ordered_flag});
  out.fixed(default_seed_hash);
  if (theta != exact_theta) {
    out.fixed(theta);
  }
  for (unsigned place = 0; place < count_bytes; ++place) {
    out.fixed(static_cast<std::uint8_t>(count >> 8 * place));
  }
  std::vector<std::byte> packed(to_size(divide_rounding_up(std::uint64_t{count} * gap_bits, 8)));
  for (std::size_t index = 0; index < count; ++index) {
    for_each_byte_of_field(std::uint64_t{index} * gap_bits, gap_bits,
                           [&](std::size_t place, unsigned in_byte, unsigned in_field, unsigned mask) {
                             packed[place] |= static_cast<std::byte>((gaps[index] >> in_field & mask) << in_byte);
                           });
  }
  out.bytes(packed);
}

/// As in DataSketches, a sketch with no hash, or an exact one with a single hash, is never compressed.
inline void write(byte_writer& out, const theta_state& state, bool compress) {
  const std::uint64_t theta = state.limit() / 2 < exact_theta ? state.limit() / 2 + 1 : exact_theta;
  std::vector<std::uint64_t> hashes;
  const listed_hashes held(state.hashes());
  hashes.reserve(held.span().size());
  for (const std::uint64_t hash : held.span()) {
    // The hasher gives even numbers, but a caller's own `hashed` may be any.
    if (hash / 2 > (hashes.empty() ? 0 : hashes.back()) && hash / 2 < theta) {
      hashes.push_back(hash / 2);
    }
  }
  if (compress && hashes.size() > (theta == exact_theta ? 1U : 0U)) {
    write_compressed(out, theta, std::move(hashes));
  } else {
    write_plain(out, theta, hashes);
  }
}

}}}  // namespace inkling::v1::detail::datasketches::theta
