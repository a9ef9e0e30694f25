#pragma once

#include <cstdint>
#include <inkling/membership/detail/binary_fuse/fuse_layout.hpp>
#include <inkling/membership/detail/peeling/peeled_state.hpp>
#include <inkling/membership/detail/static_facade.hpp>
#include <inkling/membership/view.hpp>

namespace inkling { inline namespace v1 {

/// A filter of a fixed set, built once from all its keys: smaller than a Bloom filter, and three reads a lookup.
/// Guarantee: it always builds; no false negative; false positives at 1/256 or 1/65536, by `Fingerprint`.
/// Cost: from a million keys up, 1.13 fingerprints a key, or 1.08 with `{.arity = 4}`. Building takes linear time
/// and about 20 bytes a key.
/// Paper: Graf and Lemire, "Binary Fuse Filters: Fast and Smaller Than Xor Filters", 2022.
///
///     const inkling::binary_fuse8<std::string> blocked(hosts);
///     if (blocked.may_contain(host)) ...
template <class Key, detail::fingerprint_type Fingerprint, hasher<Key> Hash = default_hasher>
class binary_fuse_filter
    : public detail::static_filter_facade<binary_fuse_filter<Key, Fingerprint, Hash>,
                                          detail::peeled_state<detail::fuse_layout, Fingerprint>, Key, Hash> {
 public:
  using binary_fuse_filter::filter_queries::filter_queries;
};

template <class Key, hasher<Key> Hash = default_hasher>
using binary_fuse8 = binary_fuse_filter<Key, std::uint8_t, Hash>;

template <class Key, hasher<Key> Hash = default_hasher>
using binary_fuse16 = binary_fuse_filter<Key, std::uint16_t, Hash>;

}}  // namespace inkling::v1
