#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <inkling/core/frame.hpp>
#include <inkling/core/math.hpp>
#include <inkling/membership/detail/capacity_options.hpp>
#include <inkling/membership/detail/cuckoo_layout.hpp>
#include <optional>
#include <span>

namespace inkling::inline v1 {

struct cuckoo_filter_options {
  std::uint64_t capacity = 0;  ///< The most keys it will hold at once. It has no default.
  double false_positive_rate = 0.01;

  friend bool operator==(const cuckoo_filter_options&, const cuckoo_filter_options&) = default;
};

namespace detail {

/// The expected number of `keys` that share an absent key's fingerprint and buckets. Fingerprint 1 also stands for 0,
/// and the last term is for hashes that are equal outright. Only exact scalings are added, so FMA changes nothing.
inline double expected_cuckoo_matches(std::uint64_t keys, std::uint64_t buckets, unsigned bits) noexcept {
  const double compared = 2 * static_cast<double>(keys) / static_cast<double>(buckets);
  const int width = static_cast<int>(bits);
  return math::ldexp(compared, -width) + math::ldexp(compared, 1 - 2 * width) +
         math::ldexp(static_cast<double>(keys), -63);
}

/// Reads a cuckoo table that lies anywhere.
class cuckoo_probe {
 public:
  cuckoo_probe(const cuckoo_filter_options& goal, const cuckoo_layout& layout, std::uint64_t size,
               const std::byte* table) noexcept
      : goal_(goal), layout_(layout), size_(size), table_(table) {}

  static std::optional<cuckoo_probe> parse(byte_reader& in) {
    const auto goal = load_goal<cuckoo_filter_options>(in);
    const std::uint64_t buckets = in.varint("the bucket count", 2, cuckoo_layout::max_buckets);
    in.require(buckets % 2 == 0, {"the bucket count is ", buckets, "; it must be even"});
    const cuckoo_layout layout(
        buckets,
        static_cast<unsigned>(in.varint("the fingerprint width", cuckoo_layout::min_bits, cuckoo_layout::max_bits)));
    const std::uint64_t size = in.varint("the size", 0, layout.slots());
    in.align_table();
    const std::span<const std::byte> table = in.bytes(layout.table_bytes());
    return in.ok() ? std::optional(cuckoo_probe(goal, layout, size, table.data())) : std::nullopt;
  }

  [[nodiscard]] const cuckoo_filter_options& parameters() const noexcept { return goal_; }
  [[nodiscard]] const cuckoo_layout& layout() const noexcept { return layout_; }
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept { return {table_, to_size(layout_.table_bytes())}; }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  [[nodiscard]] INKLING_INLINE bool may_contain(std::uint64_t hash) const noexcept { return layout_.has(table_, hash); }

  /// Calls `work(index, place)` for each of `ready`, while the buckets of `upcoming` are fetched.
  template <std::invocable<std::size_t, cuckoo_place> Work>
  INKLING_INLINE void for_each_place(const cuckoo_places& ready, std::size_t ready_count, const cuckoo_places& upcoming,
                                     std::size_t upcoming_count, Work&& work) const {
    interleave(
        ready_count, [&](std::size_t index) INKLING_INLINE_LAMBDA { work(index, ready[index]); }, upcoming_count,
        [&upcoming, table = table_](std::size_t index) INKLING_INLINE_LAMBDA {
          simd::prefetch(table + to_size(upcoming.first[index] / 8));
          simd::prefetch(table + to_size(upcoming.second[index] / 8));
        });
  }

  /// The part of `upcoming` that is worth fetching.
  [[nodiscard]] hash_block to_fetch(hash_block upcoming) const noexcept {
    return layout_.table_bytes() <= simd::cached_table_bytes ? hash_block() : upcoming;
  }

  std::size_t may_contain_block(std::same_as<hash_block> auto ready, hash_block upcoming,
                                std::uint8_t* answers) const noexcept {
    cuckoo_places places;
    cuckoo_places next;
    upcoming = to_fetch(upcoming);
    layout_.locate(ready, places);
    layout_.locate(upcoming, next);
    if (!layout_.is_narrow()) {
      std::size_t hits = 0;
      for_each_place(places, ready.size(), next, upcoming.size(), [&](std::size_t index, const cuckoo_place& place) {
        answers[index] = static_cast<std::uint8_t>(layout_.wide_has(table_, place));
        hits += answers[index];
      });
      return hits;
    }
    // Only the loads are scalar, as they beat a hardware gather.
    alignas(64) std::uint64_t loaded[2][block_keys];
    for_each_place(places, ready.size(), next, upcoming.size(),
                   [&loaded, table = table_](std::size_t index, const cuckoo_place& place) INKLING_INLINE_LAMBDA {
                     loaded[0][index] = load_le<std::uint64_t>(table + to_size(place.first / 8));
                     loaded[1][index] = load_le<std::uint64_t>(table + to_size(place.second / 8));
                   });
    return compare_loaded(ready, places, loaded[0], loaded[1], answers);
  }

  [[nodiscard]] double false_positive_rate() const noexcept {
    const double each = expected_cuckoo_matches(1, layout_.buckets(), layout_.bits());
    return empty() ? 0 : -math::expm1(static_cast<double>(size_) * math::log1p(-each));
  }

 private:
  /// Answers for narrow buckets, from the words in which they start.
  std::size_t compare_loaded(std::same_as<hash_block> auto ready, const cuckoo_places& places,
                             const std::uint64_t* first, const std::uint64_t* second,
                             std::uint8_t* answers) const noexcept {
    return simd::dispatch([=, where = &places, shape = layout_](simd::instruction_set auto isa) INKLING_INLINE_LAMBDA {
      std::size_t hits = 0;
      simd::for_each_register(
          isa, ready.size(), [&]<simd::instruction_set Isa>(Isa, std::size_t index) INKLING_INLINE_LAMBDA {
            using words = typename Isa::words;
            const words once = Isa::load(where->fingerprint + index);
            const words twice = once | once << words(shape.bits());
            const words found =
                shape.matches<words>(Isa::load(first + index) >> (Isa::load(where->first + index) & std::uint64_t{7}),
                                     Isa::load(second + index) >> (Isa::load(where->second + index) & std::uint64_t{7}),
                                     twice | twice << words(2 * shape.bits()));
            const std::uint64_t flags = bits_to_bytes<Isa::lanes>(~Isa::equal(found, words(std::uint64_t{0})));
            const std::uint64_t ordered = little_endian(flags);
            std::memcpy(answers + index, &ordered, Isa::lanes);
            hits += to_size(flags * 0x0101010101010101 >> 56);
          });
      return hits;
    });
  }

  cuckoo_filter_options goal_;
  cuckoo_layout layout_;
  std::uint64_t size_;
  const std::byte* table_;
};

}  // namespace detail
}  // namespace inkling::inline v1
