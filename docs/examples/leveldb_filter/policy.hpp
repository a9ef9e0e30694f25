#pragma once

// A filter policy for LevelDB: set `Options::filter_policy` to one that outlives the database.
// LevelDB's own build has no RTTI, and a class that derives from one of its classes then needs -fno-rtti too.

#include <leveldb/filter_policy.h>
#include <leveldb/slice.h>

#include <algorithm>
#include <cstddef>
#include <inkling/membership/bloom_filter.hpp>
#include <span>
#include <string>
#include <string_view>

namespace example {

/// LevelDB makes a filter for each data block, which is a few dozen keys, and keeps its own checksums. So this stores
/// bare bytes, of the filter whose size comes in the smallest steps. It suits a comparator that compares every byte.
class bloom_policy : public leveldb::FilterPolicy {
 public:
  /// A number outside 1 to 48 is a parameter_error. It is checked here, since LevelDB cannot pass on an exception.
  explicit bloom_policy(double bits_per_key) : bits_per_key_(bits_per_key) {
    static_cast<void>(filter::rate_for_bits(bits_per_key));
  }

  /// LevelDB ignores filters that were saved under another name. Change it if you change the filter or the hasher.
  [[nodiscard]] const char* Name() const override { return "inkling.bloom_filter"; }

  void CreateFilter(const leveldb::Slice* keys, int count, std::string* out) const override {
    const auto capacity = static_cast<std::size_t>(std::max(count, 1));
    filter built({.capacity = capacity, .false_positive_rate = filter::rate_for_bits(bits_per_key_, capacity)});
    for (int index = 0; index < count; ++index) {
      built.insert(text_of(keys[index]));
    }
    const std::size_t start = out->size();
    out->resize(start + inkling::bare_size(built));
    inkling::serialize_bare(built, std::as_writable_bytes(std::span(*out).subspan(start)));
  }

  /// Bytes that cannot be read say "maybe": that costs a read of the block, where "no" would lose the key.
  [[nodiscard]] bool KeyMayMatch(const leveldb::Slice& key, const leveldb::Slice& bytes) const override {
    const inkling::result<inkling::bare_view<filter>> view = inkling::try_bare_view<filter>(text_of(bytes));
    return !view || view->may_contain(text_of(key));
  }

 private:
  using filter = inkling::bloom_filter<std::string_view>;

  static std::string_view text_of(const leveldb::Slice& slice) noexcept { return {slice.data(), slice.size()}; }

  double bits_per_key_;
};

}  // namespace example
