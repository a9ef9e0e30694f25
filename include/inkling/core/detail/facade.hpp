#pragma once

#include <concepts>
#include <cstddef>
#include <inkling/core/detail/holder.hpp>
#include <inkling/core/serialize.hpp>
#include <iosfwd>
#include <memory_resource>
#include <new>
#include <optional>
#include <string>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

/// The class that does a structure's work, on hashes or values. It may also have, and the facade then offers:
///  - `State(options, resource)`, with `needs_options` if some option has no default;
///  - `clear()`, `merge(other)`, `size()` and `static heap_bytes_for(options)`;
///  - `save(byte_writer&)` and `static std::optional<State> load(byte_reader&, resource)`, with `element`
///    for the frame's header. `load` never throws an `error`, and is empty only if the reader failed.
/// It needs no plain copy and no assignment: the facade makes those from the two constructors below.
template <class State>
concept has_default_options = !requires { State::needs_options; };

/// A state that is never saved has no kind of its own, and gives a `name` to print.
template <structure_state State>
constexpr std::string_view printed_name() noexcept {
  if constexpr (requires { State::name; }) {
    return State::name;
  } else {
    return name_of(State::kind);
  }
}

/// The calls that every structure has, written once.
template <class Derived, structure_state State, structure Hashing = no_hashing>
class facade : public Hashing {
  static constexpr bool keyed = !std::same_as<Hashing, no_hashing>;
  static constexpr bool built_from_options = std::constructible_from<State, typename State::options, resource_ptr>;

 public:
  using options = typename State::options;
  using typename Hashing::hasher_type;

  facade()
    requires(built_from_options && has_default_options<State> && std::default_initializable<hasher_type>)
      : facade(from_state, State(options{}, std::pmr::get_default_resource()), {}) {}

  explicit facade(const options& goal, hasher_type hash = {},
                  std::pmr::memory_resource* resource = std::pmr::get_default_resource())
    requires(built_from_options)
      : facade(from_state, State(goal, checked_resource(resource)), std::move(hash)) {}

  /// Structures without a hasher take the resource second.
  template <std::derived_from<std::pmr::memory_resource> Resource>
  facade(const options& goal, Resource* resource)
    requires(built_from_options && !keyed)
      : facade(goal, {}, resource) {}

  /// A copy that lives on `resource`. A plain copy lives on the default resource, as a `std::pmr` container's does.
  template <std::same_as<Derived> Other>
  facade(const Other& other, std::pmr::memory_resource* resource)
      : Hashing(other), state_(access::state(other), checked_resource(resource)) {}

  facade(from_state_t /*unused*/, State&& state, hasher_type hash)
      : Hashing(std::move(hash)), state_(std::move(state)) {}

  facade(const facade& other) : Hashing(other), state_(other.state_, std::pmr::get_default_resource()) {}
  facade(facade&& other) noexcept : Hashing(other), state_(std::move(other.state_)) {}
  ~facade() = default;

  /// Assignment keeps this object's resource.
  facade& operator=(const facade& other) {
    if (this != &other) {
      State copy(other.state_, resource());
      Hashing::operator=(other);
      replace_state(std::move(copy));
    }
    return *this;
  }

  /// Across resources this copies. Should that run out of memory, it takes `other`'s memory and resource instead.
  facade& operator=(facade&& other) noexcept {
    if (this != &other && (resource() == other.resource() || !try_copy(other))) {
      replace_state(std::move(other.state_));
      Hashing::operator=(other);
    }
    return *this;
  }

  /// The options that this structure stands for now.
  [[nodiscard]] options parameters() const { return state_.parameters(); }
  [[nodiscard]] std::pmr::memory_resource* resource() const noexcept { return state_.resource(); }
  [[nodiscard]] bool empty() const { return state_.empty(); }
  /// The object and its heap memory.
  [[nodiscard]] std::size_t memory_bytes() const { return sizeof(Derived) + state_.heap_bytes(); }

  /// What `memory_bytes()` will be, before anything is allocated.
  [[nodiscard]] static std::size_t bytes_for(const options& goal)
    requires requires { State::heap_bytes_for(goal); }
  {
    return sizeof(Derived) + State::heap_bytes_for(goal);
  }

  [[nodiscard]] std::uint64_t size() const
    requires requires(const State& state) { state.size(); }
  {
    return state_.size();
  }

  void clear()
    requires requires(State& state) { state.clear(); }
  {
    state_.clear();
  }

  /// Afterwards this answers for both inputs. If the two cannot merge: incompatible_error, and no change.
  void merge(const Derived& other)
    requires requires(State& state, const State& source) { state.merge(source); }
  {
    require_same_hasher(*this, other);
    state_.merge(access::state(other));
  }

  friend bool operator==(const Derived& left, const Derived& right) {
    return hash_alike(left, right) && access::state(left) == access::state(right);
  }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Derived& object) {
    return out << concat(
               {printed_name<State>(), "(", access::state(object).describe(), ", ", object.memory_bytes(), " bytes)"});
  }

 protected:
  State state_;

 private:
  friend access;

  // Rebuilds rather than assigns, since a std::pmr container's assignment would keep its old resource.
  void replace_state(State&& state) noexcept {
    state_.~State();
    ::new (static_cast<void*>(&state_)) State(std::move(state));
  }

  bool try_copy(const facade& other) noexcept {
#if INKLING_HAS_EXCEPTIONS
    try {
      *this = other;
    } catch (...) {
      return false;
    }
#else
    *this = other;
#endif
    return true;
  }

  static constexpr frame_type saved_as() {
    if constexpr (requires { State::bucket_frame; }) {
      frame_type type = State::bucket_frame;
      ++type.windows;
      return type;
    } else {
      frame_type type{.kind = State::kind};
      if constexpr (requires { typename Derived::key_type; }) {
        type.key = shape_of<typename Derived::key_type>;
      }
      if constexpr (requires { State::element; }) {
        type.element = State::element;
      }
      return type;
    }
  }

  void save_payload(byte_writer& out) const
    requires requires(const State& state) { state.save(out); }
  {
    state_.save(out);
  }

  static std::optional<Derived> load_payload(byte_reader& in, const hasher_type& hash, resource_ptr resource) {
    std::optional<State> state = [&] {
      if constexpr (requires { State::load(in, resource); }) {
        return State::load(in, resource);
      } else {
        return State::load(in, hash, resource);  // a state that keeps keys hashes them again
      }
    }();
    if (!state || !in.ok()) {
      return std::nullopt;
    }
    return Derived(from_state, std::move(*state), hash);
  }
};

}}}  // namespace inkling::v1::detail
