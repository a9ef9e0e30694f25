#include <algorithm>
#include <cmath>
#include <inkling/membership/aleph_filter.hpp>
#include <inkling/membership/blocked_bloom_filter.hpp>
#include <inkling/membership/bloom_filter.hpp>
#include <inkling/membership/counting_bloom_filter.hpp>
#include <inkling/membership/cuckoo_filter.hpp>
#include <inkling/membership/expiring_filter.hpp>
#include <inkling/membership/ribbon_filter.hpp>
#include <inkling/membership/scalable_bloom_filter.hpp>
#include <limits>

#include "support/catch.hpp"

namespace inkling::test { namespace {

template <membership_filter F>
double table_bits(const typename F::options& goal) {
  return 8 * static_cast<double>(F::bytes_for(goal) - sizeof(F));
}

template <membership_filter F>
double bits_a_key(const F& filter, std::uint64_t keys) {
  return 8 * static_cast<double>(filter.memory_bytes() - sizeof(F)) / static_cast<double>(keys);
}

template <membership_filter F>
void check_range_of_bits(double lowest, double highest) {
  CHECK(F::rate_for_bits(lowest) < 1);
  CHECK(F::rate_for_bits(highest) > 0);
  for (const double bits : {-1.0, lowest - 0.1, highest + 0.1, std::numeric_limits<double>::quiet_NaN()}) {
    CHECK(fails_with(errc::parameter, [&] { return F::rate_for_bits(bits); }, "bits_per_key"));
  }
}

/// Its table is a whole number of units.
template <membership_filter F>
void check_bloom_bits(double lowest, double highest, double unit_bits) {
  check_range_of_bits<F>(lowest, highest);
  CHECK(fails_with(errc::parameter, [] { return F::rate_for_bits(10, 0); }, "capacity"));
  for (const double bits : {lowest, 6.5, 10.0, 16.0, 24.0, highest}) {
    for (const std::uint64_t keys : {1U, 2U, 7U, 20U, 32U, 36U, 38U, 100U, 999U, 1'000'000U}) {
      INFO(bits << " bits, " << keys << " keys");
      const double asked = bits * static_cast<double>(keys);
      const double exact = table_bits<F>({keys, F::rate_for_bits(bits, keys)});
      CHECK(std::abs(exact - std::max(asked, unit_bits)) <= unit_bits / 2);
      // Without the capacity it is rounded up, and a small table needs up to a unit more for the same rate.
      CHECK(std::abs(table_bits<F>({keys, F::rate_for_bits(bits)}) - asked) <= 0.01 * asked + 2 * unit_bits);
    }
  }
}

TEST_CASE("a Bloom filter takes the bits asked for, to the nearest word or block") {
  check_bloom_bits<bloom_filter<int>>(1, 48, 64);
  check_bloom_bits<blocked_bloom_filter<int>>(1, 48, 256);
  check_bloom_bits<counting_bloom_filter<int>>(4, 192, 256);
  // The textbook rate with 10 bits and 7 probes.
  CHECK(std::abs(bloom_filter<int>::rate_for_bits(10) / std::pow(1 - std::exp(-0.7), 7) - 1) < 0.001);
}

TEST_CASE("a cuckoo or expiring filter has the widest fingerprints that fit in the bits asked for") {
  using budget_cuckoo = cuckoo_filter<int>;
  using expiring = expiring_filter<int>;
  check_range_of_bits<budget_cuckoo>(8.5, 48);
  check_range_of_bits<expiring>(13.4, 48);
  constexpr std::uint64_t many = 10'000'000;
  for (const double bits : {8.5, 10.0, 12.7, 16.0, 32.0}) {
    INFO(bits);
    CHECK(std::abs(table_bits<budget_cuckoo>({many, budget_cuckoo::rate_for_bits(bits)}) / many -
                   std::floor(bits * 0.95) / 0.95) < 0.05);
  }
  for (const std::uint64_t periods : {1U, 12U, 60U}) {
    for (const double bits : {16.0, 20.5, 32.0}) {
      INFO(bits << " bits, " << periods << " periods");
      const double taken = table_bits<expiring>({many, expiring::rate_for_bits(bits, periods), periods}) / many;
      CHECK(std::abs(taken - std::floor(bits * 0.9) / 0.9) < 0.05);
    }
  }
  // 100 keys have 168 slots, and 8 bytes follow the table.
  CHECK(table_bits<budget_cuckoo>({100, budget_cuckoo::rate_for_bits(16, 100)}) == 168 * 9 + 64);
  CHECK(fails_with(errc::parameter, [] { return budget_cuckoo::rate_for_bits(10, 100); }, "13.5"));
  CHECK(fails_with(errc::parameter, [] { return budget_cuckoo::rate_for_bits(10, 1); }, "so few keys"));
  CHECK(fails_with(errc::parameter, [] { return expiring::rate_for_bits(16, 0); }, "periods"));
}

TEST_CASE("a filter that grows takes the bits asked for until it first does") {
  using scalable = scalable_bloom_filter<int>;
  using budget_aleph = aleph_filter<int>;
  check_range_of_bits<scalable>(4, 48);
  check_range_of_bits<budget_aleph>(14.8, 48);
  constexpr std::uint64_t keys = 52'000;
  for (const double bits : {14.8, 16.0, 20.0, 32.0}) {
    INFO(bits);
    CHECK(std::abs(bits_a_key(scalable({keys, scalable::rate_for_bits(bits)}), keys) - bits) < 0.1);
    // A bit of a slot is 64/52 bits a key. A table that starts large has fewer doublings ahead, which may save another.
    const double taken = bits_a_key(budget_aleph({keys, budget_aleph::rate_for_bits(bits)}), keys);
    CHECK(taken < bits + 0.1);
    CHECK(taken > bits - 2 * 64.0 / 52);
  }
}

TEST_CASE("a ribbon filter takes the bits asked for") {
  using ribbon = ribbon_filter<std::uint64_t>;
  check_range_of_bits<ribbon>(1, 30);
  const std::vector<std::uint64_t> keys = generator(1).words(50'000);
  for (const double bits : {1.0, 6.5, 10.0, 30.0}) {
    INFO(bits);
    CHECK(std::abs(bits_a_key(ribbon(keys, {ribbon::rate_for_bits(bits)}), keys.size()) / bits - 1) < 0.03);
  }
}

}}  // namespace inkling::test
