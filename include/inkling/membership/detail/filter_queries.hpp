#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <inkling/simd/keyed_facade.hpp>

namespace inkling { inline namespace v1 {

/// Where `may_contain_each` puts its answers: a contiguous range of `bool` or `std::uint8_t`.
template <class Range>
concept answer_range = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                       (std::same_as<std::ranges::range_reference_t<Range>, bool&> ||
                        std::same_as<std::ranges::range_reference_t<Range>, std::uint8_t&>);

namespace detail {

inline void require_room(std::size_t room, std::size_t needed) {
  if (needed > room) {
    fail(errc::parameter, {"out has room for ", room, " answers; it needs one for each key, at least ", needed});
  }
}

/// `may_contain_each` as a plain loop.
template <structure Filter, key_range<typename Filter::key_type> Range>
std::size_t answer_one_by_one(const Filter& filter, Range& keys, std::span<std::uint8_t> answers) {
  std::size_t answered = 0;
  std::size_t hits = 0;
  for (const std::ranges::range_value_t<Range>& key : keys) {
    require_room(answers.size(), answered + 1);
    answers[answered] = filter.may_contain(key) ? 1 : 0;
    hits += answers[answered++];
  }
  return hits;
}

/// `may_contain_each(keys, answers)` writes 0 or 1 for each key, and returns their sum.
template <class Probe, class Keys>
concept answers_each = requires(const Probe& probe, const Keys& keys, std::uint8_t* answers) {
  { probe.may_contain_each(keys, answers) } -> std::same_as<std::size_t>;
};

/// Answers lookups on hashes. A probe that is faster hashing and probing in one loop also takes `word_keys`.
template <class Probe>
concept filter_probe = answers_each<Probe, hashed_keys> && requires(const Probe& probe, std::uint64_t hash) {
  { probe.may_contain(hash) } -> std::same_as<bool>;
  { probe.false_positive_rate() } -> std::same_as<double>;
};

/// The lookups of every filter and view. `Base`'s state is a `filter_probe`, or has `probe()`, which gives one.
template <structure Base>
class filter_queries : public Base {
 public:
  using Base::Base;
  using typename Base::key_type;

  /// False means that the key is certainly absent.
  template <key_or_hashed<key_type> Argument = key_type>
  [[nodiscard]] INKLING_INLINE bool may_contain(const Argument& key) const {
    if constexpr (has_two_zeros && !std::same_as<Argument, hashed>) {
      if (canonical_word(as_key<key_type>(key)) == 0) {
        return may_contain(this->hash_of(key_type{0})) || may_contain(this->hash_of(-key_type{0}));
      }
    }
    return fits<key_type>(key) && probe().may_contain(this->hash_of(key).value);
  }

  /// Sets `out[i]` to `may_contain(keys[i])`, but faster, and returns the number of hits.
  /// An `out` that is shorter than `keys` is a parameter_error.
  template <key_range<key_type> Range = std::initializer_list<key_type>, answer_range Answers>
  std::size_t may_contain_each(Range&& keys, Answers&& out) const {
    const auto room = static_cast<std::size_t>(std::ranges::size(out));
    if constexpr (std::ranges::sized_range<Range>) {
      require_room(room, static_cast<std::size_t>(std::ranges::size(keys)));
    }
    auto* const answers = reinterpret_cast<std::uint8_t*>(std::ranges::data(out));
    const filter_probe auto& table = probe();
    if constexpr (word_range<Range, key_type, typename Base::hasher_type> &&
                  answers_each<std::remove_cvref_t<decltype(table)>, word_keys>) {
      return table.may_contain_each(word_keys::of(keys, this->hash_function()), answers);
    } else if constexpr (has_two_zeros && !std::same_as<std::ranges::range_value_t<Range>, hashed>) {
      return answer_one_by_one(*this, keys, {answers, room});
    } else if constexpr (!always_fits<key_type, std::ranges::range_value_t<Range>>) {
      return answer_those_that_fit(keys, {answers, room});
    } else {
      std::size_t answered = 0;
      std::size_t hits = 0;
      for_each_hash_block(*this, keys, [&](hash_block ready, hash_block upcoming) {
        require_room(room, answered + ready.size());
        hits += table.may_contain_each(hashed_keys{ready, upcoming}, answers + answered);
        answered += ready.size();
      });
      return hits;
    }
  }

  /// The chance that an absent key is reported, as the filter is filled now. It may read the whole table.
  [[nodiscard]] double false_positive_rate() const { return probe().false_positive_rate(); }

 private:
  /// A foreign format may hash 0.0 and -0.0 apart. They are equal, so a lookup of either must find both.
  static constexpr bool has_two_zeros =
      real_key<key_type> && requires { typename Base::hasher_type::hashes_sign_of_zero; };

  /// A key that would be cut was never inserted, so it is absent.
  template <key_range<key_type> Range>
  std::size_t answer_those_that_fit(Range& keys, std::span<std::uint8_t> answers) const {
    key_type block[block_keys];
    std::uint8_t whole[block_keys];
    std::size_t answered = 0;
    std::size_t hits = 0;
    const auto end = std::ranges::end(keys);
    for (auto next = std::ranges::begin(keys); next != end;) {
      std::size_t count = 0;
      for (; count < block_keys && next != end; ++count, ++next) {
        const std::ranges::range_value_t<Range>& key = *next;
        whole[count] = fits<key_type>(key) ? 1 : 0;
        block[count] = whole[count] != 0 ? as_key<key_type>(key) : key_type();
      }
      require_room(answers.size(), answered + count);
      may_contain_each(std::span<const key_type>(block, count), answers.subspan(answered));
      for (std::size_t index = 0; index < count; ++index) {
        hits += answers[answered++] &= whole[index];
      }
    }
    return hits;
  }

  [[nodiscard]] INKLING_INLINE decltype(auto) probe() const noexcept {
    if constexpr (requires { this->state_.probe(); }) {
      return this->state_.probe();
    } else {
      return (this->state_);
    }
  }
};

template <class Derived, structure_state State, class Key, hasher<Key> Hash>
using filter_facade = filter_queries<keyed_facade<Derived, State, Key, Hash>>;

}  // namespace detail
}}  // namespace inkling::v1
