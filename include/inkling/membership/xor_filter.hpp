#pragma once

#include <cstdint>
#include <inkling/membership/detail/peeling/peeled_state.hpp>
#include <inkling/membership/detail/static_facade.hpp>
#include <inkling/membership/detail/xor/xor_layout.hpp>
#include <inkling/membership/view.hpp>

namespace inkling { inline namespace v1 {

/// A filter of a fixed set, built once from all its keys. Up to about 20,000 keys it is smaller than a Binary Fuse
/// filter; beyond that it is larger, and slower to build.
/// Guarantee: it always builds; no false negative; false positives at 1/256 or 1/65536, by `Fingerprint`.
/// Cost: 1.23 fingerprints a key and 32 more, and three reads a lookup. Building takes linear time and about 21 bytes a
/// key. Paper: Graf and Lemire, "Xor Filters: Faster and Smaller Than Bloom and Cuckoo Filters", 2020.
///
///     const inkling::xor8<std::string> blocked(hosts);
///     if (blocked.may_contain(host)) ...
template <class Key, detail::fingerprint_type Fingerprint, hasher<Key> Hash = default_hasher>
class xor_filter
    : public detail::static_filter_facade<xor_filter<Key, Fingerprint, Hash>,
                                          detail::peeled_state<detail::xor_layout, Fingerprint>, Key, Hash> {
 public:
  using xor_filter::filter_queries::filter_queries;
};

template <class Key, hasher<Key> Hash = default_hasher>
using xor8 = xor_filter<Key, std::uint8_t, Hash>;

template <class Key, hasher<Key> Hash = default_hasher>
using xor16 = xor_filter<Key, std::uint16_t, Hash>;

}}  // namespace inkling::v1
