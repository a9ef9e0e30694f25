// Each structure against itself: on more keys, on patterned keys, and on strings by range call and one at a time.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <inkling/inkling.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "support/generator.hpp"
#include "support/race.hpp"

namespace inkling::bench::scaling { namespace {

constexpr std::size_t base_count = 1'000'000;

/// Quantile sketches take doubles, and the rest integers. Both are exact below 2^53.
template <class S>
using number_for = std::conditional_t<quantile_sketch<S>, double, std::uint64_t>;

template <class Number>
concept number = std::same_as<Number, double> || std::same_as<Number, std::uint64_t>;

template <number Number>
std::vector<Number> numbers(std::size_t count, const std::function<std::uint64_t(std::uint64_t)>& at) {
  std::vector<Number> all(count);
  for (std::size_t index = 0; index < count; ++index) {
    all[index] = static_cast<Number>(at(index));
  }
  return all;
}

std::uint64_t random_at(std::uint64_t index) { return test::generator(index)() >> 11; }

/// Builds an `S` that is sized for `items`, and fills it.
template <std::movable S, std::semiregular Item>
void fill(std::span<const Item> items, bool as_range) {
  const auto insert_all = [&](auto target) {
    if (as_range) {
      target.insert_range(items);
    } else {
      for (const Item& item : items) {
        target.insert(item);
      }
    }
    keep(target);
  };
  if constexpr (requires(S& encoder) { encoder.next(1); }) {
    keep(S(items).next(1000));
  } else if constexpr (!requires(S& target) { target.insert_range(items); }) {
    keep(S(items));
  } else if constexpr (requires(typename S::options goal) { goal.capacity; }) {
    insert_all(S({.capacity = items.size()}));
  } else {
    insert_all(S());
  }
}

/// `multiset` filters keep each copy of a key and only so many, so repeats are left out for them.
template <std::movable S>
void add_races(const std::string& name, bool is_multiset = false) {
  using item = number_for<S>;
  add_race("scaling/" + name + "/1e8 keys", "itself on 1e6 keys, 100 times", [] {
    const std::vector<item> many = numbers<item>(100 * base_count, random_at);
    const auto in_parts = [&] {
      for (std::size_t first = 0; first < many.size(); first += base_count) {
        fill<S>(std::span(many).subspan(first, base_count), true);
      }
    };
    return race(100 * base_count, {[&] { fill<S, item>(many, true); }}, {in_parts}, 1);
  });
  const std::pair<const char*, std::function<std::uint64_t(std::uint64_t)>> patterns[] = {
      {"sequential", [](std::uint64_t index) { return index; }},
      {"ascending", [](std::uint64_t index) { return index << 32 | random_at(index) >> 21; }},
      {"descending", [](std::uint64_t index) { return (base_count - index) << 32; }},
      {"1000 repeated", [](std::uint64_t index) { return random_at(random_at(index) % 1000); }},
      {"1 repeated", [](std::uint64_t /*index*/) { return std::uint64_t{7}; }}};
  for (const auto& pattern : std::span(patterns).first(is_multiset ? 3 : 5)) {
    add_race("patterns/" + name + "/" + pattern.first, "itself on random keys", [at = pattern.second] {
      const std::vector<item> patterned = numbers<item>(base_count, at);
      const std::vector<item> random = numbers<item>(base_count, random_at);
      return race(base_count, {[&] { fill<S, item>(patterned, true); }}, {[&] { fill<S, item>(random, true); }}, 3);
    });
  }
}

/// URLs of about 40 bytes, whose text lies in no order on the heap.
std::vector<std::string> scattered_urls(std::size_t count) {
  std::vector<std::string> urls(count);
  for (std::size_t index = 0; index < count; ++index) {
    urls[index] = "https://example.org/" + std::to_string(random_at(index));
  }
  std::sort(urls.begin(), urls.end());
  return urls;
}

template <std::movable S>
void add_string_race(const std::string& name) {
  add_race("strings/" + name + "/insert_range/4e6", "its own single inserts", [] {
    const std::vector<std::string> urls = scattered_urls(4 * base_count);
    return race(4 * base_count, {[&] { fill<S, std::string>(urls, true); }},
                {[&] { fill<S, std::string>(urls, false); }}, 5);
  });
}

void add_scaling_races() {
  using key = std::uint64_t;
  add_races<bloom_filter<key>>("bloom_filter");
  add_races<blocked_bloom_filter<key>>("blocked_bloom_filter");
  add_races<counting_bloom_filter<key>>("counting_bloom_filter");
  add_races<scalable_bloom_filter<key>>("scalable_bloom_filter");
  add_races<cuckoo_filter<key>>("cuckoo_filter", true);
  add_races<aleph_filter<key>>("aleph_filter");
  add_races<binary_fuse8<key>>("binary_fuse8");
  add_races<xor8<key>>("xor8");
  add_races<ribbon_filter<key>>("ribbon_filter");
  add_races<hyperloglog<key>>("hyperloglog");
  add_races<exaloglog<key>>("exaloglog");
  add_races<theta_sketch<key>>("theta_sketch");
  add_races<count_min<key>>("count_min");
  add_races<top_k<key>>("top_k");
  add_races<minhash<key>>("minhash");
  add_races<ddsketch<>>("ddsketch");
  add_races<kll<>>("kll");
  add_races<tdigest<>>("tdigest");
  add_races<riblt_encoder<key>>("riblt_encoder");

  add_string_race<bloom_filter<std::string>>("bloom_filter");
  add_string_race<blocked_bloom_filter<std::string>>("blocked_bloom_filter");
  add_string_race<cuckoo_filter<std::string>>("cuckoo_filter");
  add_string_race<hyperloglog<std::string>>("hyperloglog");
  add_string_race<theta_sketch<std::string>>("theta_sketch");
  add_string_race<count_min<std::string>>("count_min");
  add_string_race<top_k<std::string>>("top_k");
  add_string_race<minhash<std::string>>("minhash");
}

const registration races(add_scaling_races);

}}  // namespace inkling::bench::scaling
