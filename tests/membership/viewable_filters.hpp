#pragma once

#include <cstdint>
#include <inkling/membership/binary_fuse_filter.hpp>
#include <inkling/membership/blocked_bloom_filter.hpp>
#include <inkling/membership/bloom_filter.hpp>
#include <inkling/membership/counting_bloom_filter.hpp>
#include <inkling/membership/cuckoo_filter.hpp>
#include <inkling/membership/ribbon_filter.hpp>
#include <inkling/membership/xor_filter.hpp>
#include <numeric>
#include <span>
#include <vector>

#include "support/catch.hpp"

namespace inkling::test {

/// The numbers from 1 to `count`.
inline std::vector<std::uint64_t> first_numbers(std::size_t count) {
  std::vector<std::uint64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), std::uint64_t{1});
  return numbers;
}

/// Calls `visit(name, filter)` with each viewable filter of the numbers from 1 to `count`.
template <std::invocable<const char*, bloom_filter<std::uint64_t>> Visit>
void for_each_viewable_filter(std::size_t count, default_hasher hash, Visit visit) {
  using key = std::uint64_t;
  const std::vector<key> keys = first_numbers(count);
  const auto filled = [&keys](auto filter) {
    filter.insert_range(keys);
    return filter;
  };
  visit("bloom_filter", filled(bloom_filter<key>({.capacity = count + 1}, hash)));
  visit("blocked_bloom_filter", filled(blocked_bloom_filter<key>({.capacity = count + 1}, hash)));
  visit("counting_bloom_filter", filled(counting_bloom_filter<key>({.capacity = count + 1}, hash)));
  visit("cuckoo_filter", filled(cuckoo_filter<key>({.capacity = count + 1}, hash)));
  visit("binary_fuse8", binary_fuse8<key>(keys, {}, hash));
  visit("binary_fuse16", binary_fuse16<key>(keys, {.arity = 4}, hash));
  visit("xor8", xor8<key>(keys, {}, hash));
  visit("xor16", xor16<key>(keys, {}, hash));
  visit("ribbon_filter", ribbon_filter<key>(keys, {}, hash));
}

/// What it says of the numbers from 1 to `count`. Range calls and single ones must agree.
template <membership_filter Filter>
std::vector<std::uint8_t> answers_up_to(const Filter& filter, std::size_t count) {
  const std::vector<std::uint64_t> keys = first_numbers(count);
  std::vector<std::uint8_t> in_range(count);
  filter.may_contain_each(keys, in_range);
  std::vector<std::uint8_t> singly;
  singly.reserve(count);
  for (const std::uint64_t key : keys) {
    singly.push_back(filter.may_contain(key) ? 1 : 0);
  }
  CHECK(in_range == singly);
  return singly;
}

}  // namespace inkling::test
