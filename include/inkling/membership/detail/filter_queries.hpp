#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <inkling/membership/detail/lookups.hpp>
#include <inkling/simd/keyed_facade.hpp>

namespace inkling { inline namespace v1 { namespace detail {

/// The lookups of every filter and view. `Base`'s state is a `filter_probe`, or has `probe()`, which gives one.
template <structure Base>
class filter_queries : public Base {
 public:
  using Base::Base;
  using typename Base::key_type;

  /// False means that the key is certainly absent.
  template <key_or_hashed<key_type> Argument = key_type>
  [[nodiscard]] INKLING_INLINE bool may_contain(const Argument& key) const {
    return look_up(*this, probe(), key);
  }

  /// Sets `out[i]` to `may_contain(keys[i])`, but faster, and returns the number of hits.
  /// An `out` that is shorter than `keys` is a parameter_error.
  template <key_range<key_type> Range = std::initializer_list<key_type>, answer_range Answers>
  std::size_t may_contain_each(Range&& keys, Answers&& out) const {
    return look_up_each(*this, probe(), keys, answer_span(out));
  }

  /// The chance that an absent key is reported, as the filter is filled now. It may read the whole table.
  [[nodiscard]] double false_positive_rate() const { return probe().false_positive_rate(); }

 private:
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

}}}  // namespace inkling::v1::detail
