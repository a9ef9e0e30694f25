#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <inkling/core/detail/facade.hpp>
#include <inkling/membership/detail/filter_queries.hpp>
#include <inkling/membership/detail/hash_list.hpp>
#include <memory_resource>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

/// A state that is built once, from sorted and distinct hashes. `check` refuses bad options before a key is read.
template <class State>
concept static_state = structure_state<State> && requires(const typename State::options& goal, resource_ptr resource) {
  State::check(goal);
  State(hash_block(), goal, resource);
};

/// The constructors of the filters that take all their keys at once.
template <class Derived, static_state State, class Key, hasher<Key> Hash>
class static_facade : public facade<Derived, State, key_hashing<Key, Hash>> {
  using base = facade<Derived, State, key_hashing<Key, Hash>>;

 public:
  using base::base;
  using typename base::options;

  /// The filter of no keys.
  static_facade()
    requires std::default_initializable<Hash>
      : static_facade(std::span<const hashed>()) {}

  /// Reads each key once. Only the finished table lives on `resource`; working memory comes from `new`.
  template <key_range<Key> Range>
  explicit static_facade(Range&& keys, const options& goal = {}, const Hash& hash = {},
                         std::pmr::memory_resource* resource = std::pmr::get_default_resource())
      : base(from_state, build(keys, goal, hash, checked_resource(resource)), hash) {}

  static_facade(std::initializer_list<Key> keys, const options& goal = {}, const Hash& hash = {},
                std::pmr::memory_resource* resource = std::pmr::get_default_resource())
      : base(from_state, build(keys, goal, hash, checked_resource(resource)), hash) {}

  template <std::same_as<hashed> Hashed>  // a template, so that `{}` means the list of keys
  static_facade(std::initializer_list<Hashed> keys, const options& goal = {}, const Hash& hash = {},
                std::pmr::memory_resource* resource = std::pmr::get_default_resource())
      : base(from_state, build(keys, goal, hash, checked_resource(resource)), hash) {}

 private:
  template <key_range<Key> Range>
  static State build(Range& keys, const options& goal, const Hash& hash, resource_ptr resource) {
    State::check(goal);
    std::uint64_t expected = 0;
    if constexpr (std::ranges::sized_range<Range>) {
      expected = static_cast<std::uint64_t>(std::ranges::size(keys));
    }
    hash_list list(expected, std::pmr::new_delete_resource());
    const key_hashing<Key, Hash> keyed(hash);
    block_hasher<Key, Hash, Range> source(keyed, keys);
    std::uint64_t block[block_keys];
    for (std::size_t count = block_keys; count != 0;) {
      source.fill(block, count);
      list.append({block, count});
    }
    list.sort_distinct();
    return State(list.hashes(), goal, resource);
  }
};

template <class Derived, static_state State, class Key, hasher<Key> Hash>
using static_filter_facade = filter_queries<static_facade<Derived, State, Key, Hash>>;

}}}  // namespace inkling::v1::detail
