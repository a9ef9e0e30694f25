// "Was this key seen lately?", through a window of filters and through an expiring filter, alone and shared.

#include <atomic>
#include <inkling/adaptors/concurrent.hpp>
#include <inkling/adaptors/windowed.hpp>
#include <inkling/membership/bloom_filter.hpp>
#include <inkling/membership/expiring_filter.hpp>
#include <string>
#include <thread>
#include <vector>

#include "support/catch.hpp"

namespace inkling::test { namespace {

using page_filter = bloom_filter<std::string>;

windowed<page_filter> window_of_pages() {
  return {page_filter({.capacity = 1000, .false_positive_rate = 1e-12}), {.buckets = 3}};
}

/// Four threads offer the same keys. Returns how many offers were told that their key is new.
template <std::predicate<const std::string&> Offer>
int count_new_on_threads(int keys, Offer offer) {
  std::atomic<int> told_new = 0;
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int key = 0; key < keys; ++key) {
        told_new += offer(std::to_string(key)) ? 1 : 0;
      }
    });
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
  return told_new;
}

TEST_CASE("a window of filters answers for its newest buckets") {
  windowed<page_filter> window = window_of_pages();
  CHECK(window.insert_if_new("old"));
  window.advance(2);
  CHECK_FALSE(window.insert_if_new("old"));
  CHECK(window.may_contain("old"));
  CHECK(window.may_contain(window.hash_of("old"), 3));
  CHECK_FALSE(window.may_contain("old", 2));
  CHECK_FALSE(window.may_contain("other"));
  CHECK(fails_with(errc::parameter, [&] { return window.may_contain("old", 0); }, "newest_buckets"));
  CHECK(fails_with(errc::parameter, [&] { return window.may_contain("old", 4); }, "newest_buckets"));

  window.bucket(1) = page_filter({.capacity = 10}, {.seed = 9});
  window.bucket(1).insert("reseeded");
  CHECK(window.may_contain("reseeded"));

  window.advance();
  CHECK(window.insert_if_new("old"));
}

TEST_CASE("a window of windows answers, and a key that would be cut is absent") {
  windowed hours(windowed(bloom_filter<int>({.capacity = 10, .false_positive_rate = 1e-9}), {.buckets = 2}),
                 {.buckets = 2});
  CHECK(hours.insert_if_new(5));
  hours.bucket(0).advance();
  hours.advance();
  CHECK(hours.may_contain(5));
  CHECK_FALSE(hours.may_contain(5.5));
  CHECK(fails_with(errc::parameter, [&] { return hours.insert_if_new(5.5); }));
}

TEST_CASE("just one thread is told that a key is new in the window") {
  concurrent window(window_of_pages());
  CHECK(count_new_on_threads(500, [&](const std::string& key) { return window.insert_if_new(key); }) == 500);
  CHECK(window.may_contain("499"));

  concurrent seen(expiring_filter<std::string>({.capacity = 500, .false_positive_rate = 1e-12, .periods = 2}));
  CHECK(count_new_on_threads(500, [&](const std::string& key) { return seen.insert(key); }) == 500);
  seen.advance();
  CHECK(count_new_on_threads(100, [&](const std::string& key) { return seen.insert(key); }) == 0);
  seen.advance();
  CHECK(seen.may_contain("99"));
  CHECK_FALSE(seen.may_contain("100"));
  CHECK(seen.take().size() == 100);
}

}}  // namespace inkling::test
