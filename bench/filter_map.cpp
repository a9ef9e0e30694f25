// filter_map space|time prints the tab-separated data of the plots in docs/guide/choosing.md: every filter, at a
// million keys.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <inkling/membership/aleph_filter.hpp>
#include <inkling/membership/binary_fuse_filter.hpp>
#include <inkling/membership/blocked_bloom_filter.hpp>
#include <inkling/membership/bloom_filter.hpp>
#include <inkling/membership/counting_bloom_filter.hpp>
#include <inkling/membership/cuckoo_filter.hpp>
#include <inkling/membership/ribbon_filter.hpp>
#include <inkling/membership/scalable_bloom_filter.hpp>
#include <inkling/membership/tiny_bloom_filter.hpp>
#include <inkling/membership/xor_filter.hpp>
#include <iostream>
#include <span>
#include <string_view>
#include <vector>

#include "support/generator.hpp"
#include "support/timing.hpp"

namespace inkling::bench { namespace {

using key = std::uint64_t;
using key_span = std::span<const key>;

constexpr std::size_t key_count = 1'000'000;
constexpr std::uint64_t first_capacity = 1024;  // of the filters that grow

/// A filled filter of any type.
struct specimen {
  std::string_view name;
  double asked_rate;
  double bits_per_key;
  std::function<std::size_t(key_span, std::span<std::uint8_t>)> ask_range;
  std::function<std::size_t(key_span)> ask_singly;
};

using measurement = std::function<void(const specimen&)>;

template <membership_filter Filter>
void measure_built(const measurement& measure, std::string_view name, double rate, const Filter& filter) {
  measure({name, rate, 8 * static_cast<double>(filter.memory_bytes()) / key_count,
           [&](key_span queries, std::span<std::uint8_t> answers) { return filter.may_contain_each(queries, answers); },
           [&](key_span queries) {
             std::size_t hits = 0;
             for (const key query : queries) {
               hits += static_cast<std::size_t>(filter.may_contain(query));
             }
             return hits;
           }});
}

template <membership_filter Filter>
void measure_filled(const measurement& measure, std::string_view name, double rate, key_span keys,
                    std::uint64_t capacity = key_count) {
  Filter filter({capacity, rate});
  filter.insert_range(keys);
  measure_built(measure, name, rate, filter);
}

void measure_blooms(const measurement& measure, double rate, key_span keys) {
  measure_filled<bloom_filter<key>>(measure, "bloom_filter", rate, keys);
  measure_filled<blocked_bloom_filter<key>>(measure, "blocked_bloom_filter", rate, keys);
}

/// The filters that can be asked for any rate.
void measure_tunable(const measurement& measure, double rate, key_span keys) {
  measure_blooms(measure, rate, keys);
  measure_filled<counting_bloom_filter<key>>(measure, "counting_bloom_filter", rate, keys);
  measure_filled<cuckoo_filter<key>>(measure, "cuckoo_filter", rate, keys);
  measure_filled<scalable_bloom_filter<key>>(measure, "scalable_bloom_filter", rate, keys, first_capacity);
  measure_filled<aleph_filter<key>>(measure, "aleph_filter", rate, keys, first_capacity);
  measure_built(measure, "ribbon_filter", rate, ribbon_filter<key>(keys, {rate}));
}

template <std::unsigned_integral Fingerprint>
void measure_peeled(const measurement& measure, key_span keys) {
  constexpr double rate = 1.0 / (1 << (8 * sizeof(Fingerprint)));
  using fuse = binary_fuse_filter<key, Fingerprint>;
  measure_built(measure, "binary_fuse_filter", rate, fuse(keys));
  measure_built(measure, "binary_fuse_filter, arity 4", rate, fuse(keys, {.arity = 4}));
  measure_built(measure, "xor_filter", rate, xor_filter<key, Fingerprint>(keys));
}

/// Asks for fresh random keys until 1,000 are reported, which gives the rate to 3%, or until 200 million were asked.
void print_space(const specimen& filter) {
  test::generator random(2);
  std::vector<std::uint8_t> answers(key_count);
  std::size_t asked = 0;
  std::size_t hits = 0;
  for (; hits < 1000 && asked < 200 * key_count; asked += key_count) {
    hits += filter.ask_range(random.words(key_count), answers);
  }
  std::cout << filter.name << '\t' << filter.asked_rate << '\t' << filter.bits_per_key << '\t' << asked << '\t' << hits
            << '\n';
}

/// One word holds only a few keys, so the keys are dealt out among many words, and each word is asked once.
void print_tiny_space(key_span keys, std::size_t keys_per_word) {
  test::generator random(2);
  std::size_t words = 0;
  std::size_t hits = 0;
  for (; (words + 1) * keys_per_word <= keys.size(); ++words) {
    tiny_bloom_filter<key> word;
    word.insert_range(keys.subspan(words * keys_per_word, keys_per_word));
    hits += static_cast<std::size_t>(word.may_contain(random()));
  }
  std::cout << "tiny_bloom_filter\t\t" << 64.0 / static_cast<double>(keys_per_word) << '\t' << words << '\t' << hits
            << '\n';
}

void map_space(key_span keys) {
  std::cout << "filter\tasked_rate\tbits_per_key\tabsent_keys\tfalse_positives\n";
  for (const double rate : {0.1, 0.03, 0.01, 0.003, 1e-3, 1e-4, 1e-5}) {
    measure_tunable(print_space, rate, keys);
  }
  measure_peeled<std::uint8_t>(print_space, keys);
  measure_peeled<std::uint16_t>(print_space, keys);
  for (const std::size_t keys_per_word : {12U, 8U, 6U, 4U, 3U}) {
    print_tiny_space(keys, keys_per_word);
  }
}

/// Other work on the machine can only add time, so the fastest pass is the truest.
double best_ns(const side& pass) {
  double seconds = pass.seconds();
  for (int round = 1; round < 10; ++round) {
    seconds = std::min(seconds, pass.seconds());
  }
  return seconds * 1e9 / key_count;
}

void map_time(key_span keys) {
  test::generator random(2);
  const std::vector<key> absent = random.words(key_count);
  std::vector<key> mixed(key_count);
  for (key& query : mixed) {
    query = random.below(2) == 0 ? keys[detail::to_size(random.below(key_count))] : random();
  }
  std::vector<std::uint8_t> answers(key_count);
  const measurement print_time = [&](const specimen& filter) {
    std::cout << filter.name << '\t' << filter.asked_rate << '\t' << filter.bits_per_key << '\t'
              << best_ns({[&] { keep(filter.ask_range(mixed, answers)); }}) << '\t'
              << best_ns({[&] { keep(filter.ask_singly(mixed)); }}) << '\t'
              << best_ns({[&] { keep(filter.ask_range(absent, answers)); }}) << '\n';
  };

  std::cout << "filter\tasked_rate\tbits_per_key\trange_ns\tsingle_ns\tabsent_range_ns\n";
  measure_tunable(print_time, 1.0 / 256, keys);
  measure_peeled<std::uint8_t>(print_time, keys);
  for (const double rate : {1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9}) {
    measure_blooms(print_time, rate, keys);
  }
}

}}  // namespace inkling::bench

int main(int argc, char** argv) {
  const std::string_view mode = argc == 2 ? argv[1] : "";
  if (mode != "space" && mode != "time") {
    std::cerr << "usage: filter_map space|time\n";
    return 2;
  }
  std::cout.precision(4);
  const auto keys = inkling::test::generator(1).words(inkling::bench::key_count);
  (mode == "space" ? inkling::bench::map_space : inkling::bench::map_time)(keys);
}
