#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/bit_array.hpp>
#include <inkling/core/detail/frame_type.hpp>
#include <inkling/core/detail/type_shape.hpp>
#include <inkling/core/frame_info.hpp>
#include <inkling/interop/detail/murmur3.hpp>
#include <inkling/membership/detail/bloom/bloom_fill.hpp>
#include <inkling/membership/detail/filter_goal.hpp>
#include <inkling/simd/merge.hpp>
#include <optional>
#include <span>
#include <string>

namespace inkling { inline namespace v1 { namespace detail {

/// Guava's BloomFilterStrategies, by the number that its files start with.
enum class guava_strategy : std::uint8_t { murmur128_mitz_32 = 0, murmur128_mitz_64 = 1 };

/// Guava's table and probes. `Funnel` names the bytes of a key, so that a frame loads only under the same kind.
template <element_type Funnel>
class guava_state {
 public:
  static constexpr frame_type saved_as{.kind = structure_kind::guava_bloom_filter, .element = plain_shape<Funnel>};

  guava_state(const filter_goal& goal, resource_ptr resource) : guava_state(goal, shape_for(goal), resource) {}
  guava_state(const guava_state& other, resource_ptr resource)
      : goal_(other.goal_), shape_(other.shape_), bits_(other.bits_, resource) {}

  static std::size_t heap_bytes_for(const filter_goal& goal) { return checked_table_bytes(shape_for(goal).words, 8); }

  [[nodiscard]] const filter_goal& goal() const noexcept { return goal_; }
  [[nodiscard]] bool empty() const noexcept { return bits_.bits().none(); }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return bits_.size_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return bits_.resource(); }
  [[nodiscard]] std::string describe() const { return describe_goal(goal_); }

  bool insert(murmur3_halves hash) noexcept {
    bool is_new = false;
    for (std::uint64_t probe = 0; probe < shape_.probes; ++probe) {
      is_new |= bits_.set(bit_of(hash, probe));
    }
    return is_new;
  }

  /// It has no 64-bit hash, so nothing can be fetched ahead.
  static void prefetch() noexcept {}

  [[nodiscard]] bool may_contain(murmur3_halves hash) const noexcept {
    std::uint64_t probe = 0;
    while (probe < shape_.probes && bits_.bits().test(bit_of(hash, probe))) {
      ++probe;
    }
    return probe == shape_.probes;
  }

  [[nodiscard]] double false_positive_rate() const noexcept {
    return std::pow(static_cast<double>(bits_.bits().ones()) / static_cast<double>(64 * shape_.words),
                    static_cast<double>(shape_.probes));
  }

  [[nodiscard]] double estimated_size() const noexcept {
    return keys_for_fill(static_cast<double>(bits_.bits().ones()), 64 * shape_.words) /
           static_cast<double>(shape_.probes);
  }

  void clear() { bits_.reset(shape_.words); }

  void merge(const guava_state& other, status& outcome) {
    if (merge_goal(other.goal_, other.shape_, outcome)) {
      simd::merge_words(bits_.bytes().data(), other.bits_.bits().bytes().data(), bits_.words().size(),
                        simd::bitwise_or);
    }
  }

  void merge_saved(byte_reader& in) {
    const filter_goal goal = load_goal(in);
    const encoded saved = parse(in);
    if (in.finish() && merge_goal(goal, saved.layout, in.outcome())) {
      add_bits(saved);
    }
  }

  /// As BloomFilter.writeTo: big-endian.
  void encode(byte_writer& out) const {
    out.fixed(static_cast<std::uint8_t>(shape_.strategy));
    out.fixed(static_cast<std::uint8_t>(shape_.probes));
    out.fixed(byte_swapped(static_cast<std::uint32_t>(shape_.words)));
    for (std::size_t index = 0; index < shape_.words; ++index) {
      out.fixed(byte_swapped(bits_.bits().word(index)));
    }
  }

  /// The file has no options, so these are the ones for which its shape is the best.
  static std::optional<guava_state> decode(byte_reader& in, resource_ptr resource) {
    const encoded saved = parse(in);
    if (!in.ok()) {
      return std::nullopt;
    }
    const auto capacity = static_cast<std::uint64_t>(static_cast<double>(64 * saved.layout.words) * log_two /
                                                     static_cast<double>(saved.layout.probes));
    guava_state state({(std::max)(capacity, std::uint64_t{1}), std::ldexp(1.0, -static_cast<int>(saved.layout.probes))},
                      saved.layout, resource);
    state.add_bits(saved);
    return state;
  }

  void save(byte_writer& out) const {
    save_goal(out, goal_);
    encode(out);
  }

  static std::optional<guava_state> load(byte_reader& in, resource_ptr resource) {
    const auto goal = load_goal(in);
    std::optional<guava_state> state = decode(in, resource);
    if (state) {
      state->goal_ = goal;
    }
    return state;
  }

  /// As BloomFilter.equals, which knows nothing of the options.
  friend bool operator==(const guava_state& left, const guava_state& right) noexcept {
    return left.shape_ == right.shape_ && left.bits_ == right.bits_;
  }

 private:
  static constexpr std::uint64_t max_words = INT32_MAX;
  static constexpr double log_two = 0.6931471805599453;

  struct shape {
    guava_strategy strategy;
    std::uint64_t probes;
    std::uint64_t words;

    friend bool operator==(const shape&, const shape&) = default;
  };

  /// What `encode` wrote, where it lies.
  struct encoded {
    shape layout;
    bit_span big_endian_words;
  };

  guava_state(const filter_goal& goal, const shape& layout, resource_ptr resource)
      : goal_(goal), shape_(layout), bits_(layout.words, resource) {}

  static encoded parse(byte_reader& in) {
    const std::uint8_t strategy = in.fixed<std::uint8_t>();
    const shape found{static_cast<guava_strategy>(strategy), in.fixed<std::uint8_t>(),
                      byte_swapped(in.fixed<std::uint32_t>())};
    in.require(strategy <= 1, {"the Guava filter's strategy is ", strategy, "; it must be 0 or 1"});
    in.require(found.probes != 0, {"the Guava filter has no hash functions; it must have 1 to 255"});
    in.require(found.words != 0 && found.words <= max_words,
               {"the Guava filter claims ", found.words, " words; it must have 1 to ", max_words});
    return {found, bit_span(in.bytes(found.words, 8))};
  }

  /// The two are of one shape.
  void add_bits(const encoded& saved) noexcept {
    const std::span<std::uint64_t> words = bits_.words();
    for (std::size_t index = 0; index < words.size(); ++index) {
      words[index] |= little_endian(byte_swapped(saved.big_endian_words.word(index)));
    }
  }

  /// The first step of a merge, and the only one that can be refused.
  bool merge_goal(const filter_goal& goal, const shape& layout, status& outcome) {
    if (shape_ != layout) {
      outcome.refuse_merge(describe(), describe_goal(goal));
      return false;
    }
    goal_ = merged_goal(goal_, goal);
    return true;
  }

  /// Guava 31's arithmetic, step for step, so that the same options give the same file.
  static shape shape_for(const filter_goal& goal) {
    const auto keys = static_cast<double>(checked_count("capacity", goal.capacity, 1, INT64_MAX));
    const double rate = checked_probability("false_positive_rate", goal.false_positive_rate);
    const double bits = std::fmax(1, std::floor(-keys * std::log(rate) / (log_two * log_two)));
    const double probes = std::fmax(1, std::round(bits / keys * log_two));
    if (bits > 64.0 * max_words || probes > UINT8_MAX) {
      fail(errc::parameter, {"a capacity of ", goal.capacity, " at a rate of ", rate, " needs ", bits, " bits and ",
                             probes, " probes; Guava holds ", 64 * max_words, " and 255"});
    }
    return {guava_strategy::murmur128_mitz_64, static_cast<std::uint64_t>(probes),
            divide_rounding_up(static_cast<std::uint64_t>(bits), 64)};
  }

  [[nodiscard]] std::uint64_t bit_of(murmur3_halves hash, std::uint64_t probe) const noexcept {
    if (shape_.strategy == guava_strategy::murmur128_mitz_64) {
      return ((hash.first + probe * hash.second) & INT64_MAX) % (64 * shape_.words);
    }
    const auto combined = static_cast<std::uint32_t>(hash.first + (probe + 1) * (hash.first >> 32));
    return (combined > INT32_MAX ? ~combined : combined) % (64 * shape_.words);
  }

  filter_goal goal_;
  shape shape_;
  bit_array bits_;
};

}}}  // namespace inkling::v1::detail
