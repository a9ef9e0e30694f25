#pragma once

#include <cstddef>
#include <inkling/core/serialize.hpp>
#include <inkling/membership/detail/filter_queries.hpp>
#include <iosfwd>
#include <optional>
#include <span>
#include <utility>

namespace inkling { inline namespace v1 {

struct view_options {
  /// False skips the checksum, so that a large mapped file opens at once. Damage may then give wrong answers, but
  /// never a read outside the bytes.
  bool verify_payload = true;
};

/// A filter whose frame can be queried where it lies.
template <class S>
concept viewable = serializable<S> && requires(detail::byte_reader& in) {
  {
    detail::state_of<S>::probe_type::parse(in)
  } -> std::same_as<std::optional<typename detail::state_of<S>::probe_type>>;
};

/// Bytes that outlive the call: an lvalue, or a span or string view.
template <class Bytes>
concept borrowed_bytes = byte_source<std::remove_cvref_t<Bytes>> && std::ranges::borrowed_range<Bytes>;

namespace detail {

template <viewable S>
using probe_of = typename state_of<S>::probe_type;

template <viewable S>
class view_base : public key_hashing<typename S::key_type, typename S::hasher_type> {
 public:
  view_base(from_state_t /*unused*/, probe_of<S> probe, typename S::hasher_type hash)
      : view_base::key_hashing(std::move(hash)), state_(std::move(probe)) {}

 protected:
  probe_of<S> state_;
};

template <viewable S>
result<probe_of<S>> parse_probe(std::span<const std::byte> bytes, view_options how,
                                const typename S::hasher_type& hash) {
  frame_header header;
  byte_reader in = open_frame(bytes, header, how.verify_payload);
  require_frame_of<S>(in, header, hash);
  std::optional<probe_of<S>> probe = probe_of<S>::parse(in);
  return in.finish() && probe ? result<probe_of<S>>(std::move(*probe)) : result<probe_of<S>>(in.failure());
}

}  // namespace detail

/// Queries a saved filter in place, as from a mapped file, with the filter's own probe code.
/// It copies and allocates nothing, and works at any alignment. The bytes must outlive it.
///
///     inkling::view<inkling::binary_fuse8<std::string>> blocked(mapped_bytes);
///     if (blocked.may_contain(host)) ...
template <viewable S>
class view : public detail::filter_queries<detail::view_base<S>> {
  using base = detail::filter_queries<detail::view_base<S>>;

 public:
  using base::base;
  using options = view_options;

  /// Throws as `deserialize` does.
  template <borrowed_bytes Bytes>
  explicit view(Bytes&& bytes, options how = {}, const typename S::hasher_type& hash = {})
      : base(detail::from_state, detail::parse_probe<S>(detail::as_byte_span(bytes), how, hash).value(), hash) {}

  /// The options of the filter that was saved.
  [[nodiscard]] typename S::options parameters() const { return detail::access::parameters_of<S>(this->state_); }
  [[nodiscard]] bool empty() const { return this->state_.empty(); }
  [[nodiscard]] static constexpr std::size_t memory_bytes() noexcept { return sizeof(view); }

  [[nodiscard]] std::uint64_t size() const
    requires requires(const detail::probe_of<S>& probe) { probe.size(); }
  {
    return this->state_.size();
  }

  [[nodiscard]] double estimated_size() const
    requires requires(const detail::probe_of<S>& probe) { probe.estimated_size(); }
  {
    return this->state_.estimated_size();
  }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const view& /*unused*/) {
    return out << detail::concat({"view(", name_of(detail::access::frame_type_of<S>().kind), ")"});
  }
};

/// As `view`'s constructor, but returns the error.
template <viewable S, borrowed_bytes Bytes>
result<view<S>> try_view(Bytes&& bytes, view_options how = {}, const typename S::hasher_type& hash = {}) {
  result<detail::probe_of<S>> probe = detail::parse_probe<S>(detail::as_byte_span(bytes), how, hash);
  return probe ? result<view<S>>(view<S>(detail::from_state, std::move(*probe), hash)) : result<view<S>>(probe.error());
}

}}  // namespace inkling::v1
