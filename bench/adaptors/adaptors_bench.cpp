#include <inkling/adaptors/concurrent.hpp>
#include <inkling/adaptors/windowed.hpp>
#include <inkling/cardinality/hyperloglog.hpp>
#include <inkling/frequency/count_min.hpp>
#include <inkling/membership/blocked_bloom_filter.hpp>
#include <inkling/membership/bloom_filter.hpp>
#include <inkling/quantile/ddsketch.hpp>
#include <mutex>
#include <string>
#include <thread>

#include "support/race.hpp"

namespace inkling::bench {
namespace {

constexpr std::uint32_t inserts_per_thread = 500'000;

/// Two threads insert distinct keys, one at a time.
template <std::invocable<std::uint32_t> Insert>
void insert_from_two_threads(Insert insert) {
  const auto work = [&insert](std::uint32_t first) {
    for (std::uint32_t key = first; key < first + inserts_per_thread; ++key) {
      insert(key);
    }
  };
  std::thread other(work, inserts_per_thread);
  work(0);
  other.join();
}

template <mergeable S>
void add_concurrent_race(const std::string& name, const typename S::options& options) {
  add_race("concurrent/" + name + "/insert/2 threads", "the plain structure behind a std::mutex", [options] {
    concurrent shared{S(options)};
    S plain(options);
    std::mutex mutex;
    const auto locked_insert = [&](std::uint32_t key) {
      const std::scoped_lock lock(mutex);
      plain.insert(key);
    };
    return race(2 * inserts_per_thread,
                {[&] { insert_from_two_threads([&shared](std::uint32_t key) { shared.insert(key); }); },
                 [&] { shared.clear(); }},
                {[&] { insert_from_two_threads(locked_insert); }, [&] { plain.clear(); }});
  });
}

void add_adaptor_races() {
  for (const auto& [size, capacity] : {std::pair<std::string, std::uint64_t>("1e6", 1'000'000), {"5e7", 50'000'000}}) {
    add_concurrent_race<bloom_filter<std::uint64_t>>("bloom_filter/" + size, {.capacity = capacity});
    add_concurrent_race<blocked_bloom_filter<std::uint64_t>>("blocked_bloom_filter/" + size, {.capacity = capacity});
  }
  add_concurrent_race<hyperloglog<std::uint64_t>>("hyperloglog", {});
  add_concurrent_race<count_min<std::uint64_t>>("count_min", {});
  add_concurrent_race<ddsketch<>>("ddsketch", {});

  add_race("windowed/hyperloglog/merged/720 dense buckets", "", [] {
    windowed month(hyperloglog<std::uint64_t>(), {.buckets = 720});
    for (std::uint64_t user = 0; user < 720 * 10'000; ++user) {
      month.bucket(user / 10'000).insert(user);
    }
    return race(1, {[&] { keep(month.merged().estimate()); }});
  });
}

const registration adaptor_races(add_adaptor_races);

}  // namespace
}  // namespace inkling::bench
