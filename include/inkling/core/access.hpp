#pragma once

#include <concepts>
#include <inkling/core/frame.hpp>
#include <inkling/core/key_hashing.hpp>
#include <inkling/core/table.hpp>
#include <optional>
#include <utility>

namespace inkling::inline v1::detail {

/// Marks the constructor that wraps a finished state.
struct from_state_t {};
inline constexpr from_state_t from_state;

template <class S>
concept structure = requires { typename std::remove_cvref_t<S>::hasher_type; };

/// The one door to a structure's insides, for frames, views, adaptors and foreign formats.
struct access {
  template <structure S>
  static constexpr auto& state(S& object) noexcept {
    return object.state_;
  }

  /// The hasher, or `no_hasher`.
  template <structure S>
  static typename S::hasher_type hasher_of(const S& object) {
    if constexpr (std::same_as<typename S::hasher_type, no_hasher>) {
      return {};
    } else {
      return object.hash_function();
    }
  }

  template <structure S>
  static constexpr element_type element_of() {
    return S::frame_type().element;
  }

  template <structure S>
  static constexpr structure_kind kind_of() {
    return S::frame_type().kind;
  }

  /// The header of `S`'s frames, but for the size.
  template <structure S>
  static frame_info frame_type(const typename S::hasher_type& hash) {
    frame_info info = S::frame_type();
    info.version = format_version;
    if constexpr (requires { hash.template fingerprint_for<typename S::key_type>(); }) {
      info.hasher_fingerprint = hash.template fingerprint_for<typename S::key_type>();  // it hashes by width
    } else {
      info.hasher_fingerprint = fingerprint_of(hash);
    }
    return info;
  }

  template <structure S>
  static constexpr bool can_save = requires(const S& object, byte_writer& out) { object.save_payload(out); };

  template <structure S>
  static void save(const S& object, byte_writer& out) {
    object.save_payload(out);
  }

  /// Empty only after `in` has failed.
  template <structure S>
  static std::optional<S> load(byte_reader& in, const typename S::hasher_type& hash, resource_ptr resource) {
    return S::load_payload(in, hash, resource);
  }
};

/// The non-public class that does `S`'s work. `S(from_state, state, hash)` wraps one.
template <structure S>
using state_of = std::remove_reference_t<decltype(access::state(std::declval<S&>()))>;

}  // namespace inkling::inline v1::detail
