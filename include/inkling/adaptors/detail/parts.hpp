#pragma once

#include <concepts>
#include <cstddef>
#include <inkling/core/concepts.hpp>
#include <inkling/core/detail/table.hpp>
#include <memory_resource>
#include <type_traits>
#include <utility>

// Adaptors hold any mergeable type, also a user's own, which may have no resource and no `clear`.

namespace inkling { inline namespace v1 { namespace detail {

template <class S>
concept has_resource = std::constructible_from<S, const S&, resource_ptr> && requires(const S& part) {
  { part.resource() } -> std::same_as<resource_ptr>;
};

template <class S>
concept clearable = requires(S& part) { part.clear(); };

struct no_item {};

template <mergeable S>
consteval auto pick_item() {
  if constexpr (requires { typename S::key_type; }) {
    return std::type_identity<typename S::key_type>{};
  } else if constexpr (requires { typename S::value_type; }) {
    return std::type_identity<typename S::value_type>{};
  } else {
    return std::type_identity<no_item>{};
  }
}

/// What a braced argument of `insert` or `insert_range` is made into, since braces cannot be forwarded.
template <mergeable S>
using item_of = typename decltype(pick_item<S>())::type;

template <class S, class... Arguments>
concept inserts = requires(S& part, Arguments&&... arguments) { part.insert(std::forward<Arguments>(arguments)...); };

template <class S, class Range>
concept inserts_range = requires(S& part, Range& items) { part.insert_range(items); };

template <mergeable S>
resource_ptr resource_of([[maybe_unused]] const S& part) noexcept {
  if constexpr (has_resource<S>) {
    return part.resource();
  } else {
    return std::pmr::get_default_resource();
  }
}

template <mergeable S>
S copy_on(const S& part, [[maybe_unused]] resource_ptr resource) {
  if constexpr (has_resource<S>) {
    return S(part, resource);
  } else {
    return part;
  }
}

/// `part` without its contents. One that cannot be cleared is taken to be empty.
template <mergeable S>
S blank_of(const S& part, resource_ptr resource) {
  S blank = copy_on(part, resource);
  if constexpr (clearable<S>) {
    blank.clear();
  }
  return blank;
}

template <mergeable S>
bool is_known_empty([[maybe_unused]] const S& part) {
  if constexpr (requires { part.empty(); }) {
    return part.empty();
  } else {
    return false;
  }
}

template <mergeable S>
std::size_t memory_bytes_of([[maybe_unused]] const S& part) {
  if constexpr (requires { part.memory_bytes(); }) {
    return part.memory_bytes();
  } else {
    return sizeof(S);
  }
}

}}}  // namespace inkling::v1::detail
