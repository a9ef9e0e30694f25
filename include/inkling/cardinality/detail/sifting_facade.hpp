#pragma once

#include <initializer_list>
#include <inkling/cardinality/detail/sifting.hpp>
#include <inkling/simd/keyed_facade.hpp>

namespace inkling { inline namespace v1 { namespace detail {

template <class Derived, structure_state State, class Key, hasher<Key> Hash>
class sifting_facade : public keyed_facade<Derived, State, Key, Hash> {
 public:
  using keyed_facade<Derived, State, Key, Hash>::keyed_facade;

  /// The same as `insert` on each key, but faster. If it throws, the keys before the offending one are inside.
  template <key_range<Key> Range = std::initializer_list<Key>>
  void insert_range(Range&& keys) {
    insert_sifted(*this, this->state_, keys);
  }
};

}}}  // namespace inkling::v1::detail
