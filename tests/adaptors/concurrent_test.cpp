#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <inkling/adaptors/concurrent.hpp>
#include <inkling/cardinality/hyperloglog.hpp>
#include <inkling/frequency/count_min.hpp>
#include <inkling/frequency/top_k.hpp>
#include <inkling/membership/blocked_bloom_filter.hpp>
#include <inkling/membership/bloom_filter.hpp>
#include <inkling/quantile/ddsketch.hpp>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/resources.hpp"
#include "support/subject.hpp"

namespace inkling::test {
namespace {

constexpr std::size_t writer_count = 4;
constexpr std::size_t keys_per_writer = 6000;
constexpr std::uint32_t shared_key_count = writer_count * keys_per_writer;

using shared_bloom = bloom_filter<std::uint64_t>;
using shared_blocked = blocked_bloom_filter<std::uint64_t>;
using shared_counts = count_min<std::uint64_t, default_hasher, std::uint32_t>;

static_assert(membership_filter<concurrent<shared_bloom>> && concurrent<shared_blocked>::is_lock_free);
static_assert(cardinality_sketch<concurrent<hyperloglog<std::uint64_t>>> &&
              frequency_sketch<concurrent<shared_counts>>);
static_assert(!concurrent<ddsketch<>>::is_lock_free);

/// Gives each writer its own keys, a few at a time, and calls `meanwhile` until all are done.
void run_writers(const std::function<void(items)>& write, const std::function<void()>& meanwhile) {
  std::atomic<std::size_t> running = writer_count;
  std::vector<std::thread> writers;
  writers.reserve(writer_count);
  for (std::size_t writer = 0; writer < writer_count; ++writer) {
    writers.emplace_back([&, writer] {
      for (std::size_t done = 0; done < keys_per_writer; done += 300) {
        write(item_run(writer * keys_per_writer + done, 300));
        std::this_thread::yield();
      }
      --running;
    });
  }
  while (running != 0) {
    meanwhile();
    std::this_thread::yield();
  }
  for (std::thread& writer : writers) {
    writer.join();
  }
}

void in_threads(std::size_t count, const std::function<void()>& work) {
  std::vector<std::thread> threads(count);
  for (std::thread& thread : threads) {
    thread = std::thread(work);
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
}

template <mergeable S>
void fill_from_threads(concurrent<S>& shared, const std::function<void()>& meanwhile) {
  run_writers(
      [&shared](items keys) {
        shared.insert_range(keys.first(40));
        for (const item key : keys.subspan(40)) {
          shared.insert(static_cast<std::uint32_t>(key));
        }
      },
      meanwhile);
}

/// Returns what each `take()` under load gave.
template <mergeable S>
std::vector<S> check_against_one_thread(S expected) {
  expected.insert(shared_key_count);  // what it starts with is kept
  concurrent shared(expected);
  expected.insert_range(item_run(0, shared_key_count));
  fill_from_threads(shared, [&] { static_cast<void>(serialize(shared.snapshot())); });
  CHECK(shared.snapshot() == expected);
  CHECK(shared.memory_bytes() > expected.memory_bytes());
  CHECK(shared.take() == expected);
  CHECK(shared.empty());

  std::vector<S> taken;
  shared.insert(shared_key_count);
  fill_from_threads(shared, [&] {
    if (taken.size() < 100) {
      taken.push_back(shared.take());
    }
  });
  taken.push_back(shared.take());
  CHECK(merge_all(taken) == expected);

  fill_from_threads(shared, [&] { shared.clear(); });
  shared.clear();
  CHECK(shared.empty());
  return taken;
}

template <membership_filter Filter>
void check_shared_filter() {
  const Filter blank({.capacity = shared_key_count, .false_positive_rate = 1e-4});
  std::vector<bool> whole(shared_key_count);
  for (const Filter& part : check_against_one_thread(blank)) {
    for (std::size_t key = 0; key < shared_key_count; ++key) {
      whole[key] = whole[key] || part.may_contain(key);
    }
  }
  CHECK(std::ranges::count(whole, false) == 0);  // no key's bits were split between two results

  concurrent shared(blank);
  std::atomic<std::uint64_t> newest = 0;
  std::size_t missed = 0;
  CHECK(shared.insert(0));
  CHECK(!shared.insert(0));
  run_writers(
      [&](items keys) {
        for (const item key : keys) {
          shared.insert(key);
          newest = key;
        }
      },
      [&] { missed += shared.may_contain(newest.load()) ? 0U : 1U; });
  CHECK(missed == 0);
  std::vector<std::uint8_t> found(shared_key_count);
  CHECK(shared.may_contain_each(item_run(0, shared_key_count), found) == shared_key_count);
  CHECK(detail::math::stored(shared.false_positive_rate()) ==
        detail::math::stored(shared.snapshot().false_positive_rate()));
}

/// Long runs of new keys and of repeats, so that each kind meets an insert that expects the other.
template <membership_filter Filter>
void check_reports_of_new_keys() {
  Filter plain({.capacity = shared_key_count});
  concurrent alone(plain);
  concurrent shared(plain);
  std::size_t disagreements = 0;
  for (std::uint64_t first = 0; first < 2000; first += 100) {
    for (const item key : item_run(first, 200)) {
      disagreements += alone.insert(key) == plain.insert(key) ? 0U : 1U;
    }
  }
  CHECK(disagreements == 0);

  // Every writer inserts the same key at about the same time, and then waits for the rest.
  plain.clear();
  std::vector<std::atomic<bool>> reported(300);
  std::atomic<std::size_t> inserts = 0;
  in_threads(writer_count, [&] {
    for (std::size_t key = 0; key < reported.size(); ++key) {
      if (shared.insert(key)) {
        reported[key] = true;
      }
      ++inserts;
      detail::poll_until([&] { return inserts >= writer_count * (key + 1); });
    }
  });
  for (std::size_t key = 0; key < reported.size(); ++key) {
    disagreements += reported[key] == plain.insert(key) ? 0U : 1U;
  }
  CHECK(disagreements == 0);
}

}  // namespace

TEST_CASE("concurrent Bloom filters say which keys are new") {
  check_reports_of_new_keys<shared_bloom>();
  check_reports_of_new_keys<shared_blocked>();
}

TEST_CASE("a thread expects new keys only while most are") {
  detail::novelty_forecast forecast;
  const auto expects_new_after = [&forecast](int new_in_ten) {
    for (int key = 0; key < 100; ++key) {
      forecast.record(key % 10 >= 10 - new_in_ten);
    }
    return forecast.expects_new();
  };
  CHECK(!forecast.expects_new());
  CHECK(expects_new_after(10));
  CHECK(!expects_new_after(0));
  CHECK(!expects_new_after(5));
  CHECK(expects_new_after(9));
}

TEST_CASE("concurrent Bloom filters lose and split no insert") {
  check_shared_filter<shared_bloom>();
  check_shared_filter<shared_blocked>();
}

TEST_CASE("concurrent HyperLogLog equals the single-threaded one") {
  check_against_one_thread(hyperloglog<std::uint64_t>({.precision = 10}));
  concurrent<hyperloglog<std::uint64_t>> shared;
  CHECK(shared.insert(1));
  CHECK(!shared.insert(1));
  CHECK(shared.estimate().lower <= 1);
  CHECK(shared.estimate().upper >= 1);
}

TEST_CASE("a HyperLogLog's estimate or take that races with a take has all or nothing") {
  const std::vector<item> keys = item_run(0, 5000);
  concurrent shared(hyperloglog<std::uint64_t>({.precision = 10}));
  shared.insert_range(keys);
  const hyperloglog<std::uint64_t> whole = shared.take();
  std::size_t partial = 0;
  for (int round = 0; round < 100; ++round) {
    shared.insert_range(keys);
    std::thread taker([&] { static_cast<void>(shared.take()); });
    while (true) {
      const hyperloglog<std::uint64_t> seen = round % 2 == 0 ? shared.snapshot() : shared.take();
      if (seen != whole) {
        partial += seen.empty() ? 0U : 1U;
        break;
      }
    }
    taker.join();
  }
  CHECK(partial == 0);
}

TEST_CASE("of two threads that insert and then ask, one sees the other's insert") {
  // On a busy machine each round waits for the scheduler, so the rounds are cut short.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  std::atomic<std::uint32_t> rounds = 50'000;
  concurrent<shared_counts> shared;
  std::atomic<std::uint32_t> arrivals = 0;
  std::atomic<std::size_t> next_thread = 0;
  std::vector<std::uint64_t> seen[2];
  in_threads(2, [&] {
    std::vector<std::uint64_t>& own = seen[next_thread++];
    for (std::uint32_t round = 1; round <= rounds; ++round) {
      if (std::chrono::steady_clock::now() > deadline) {
        rounds = round;
      }
      ++arrivals;
      for (int spins = 0; arrivals < 2 * round && round <= rounds; ++spins) {  // the two must start within nanoseconds
        if (spins > 500) {
          std::this_thread::yield();
        }
      }
      shared.insert(7);
      own.push_back(shared.estimate(7).upper);
    }
  });
  std::size_t unseen = 0;
  for (std::size_t round = 0; round < std::min(seen[0].size(), seen[1].size()); ++round) {
    unseen += std::max(seen[0][round], seen[1][round]) < 2 * (round + 1) ? 1U : 0U;
  }
  CHECK(unseen == 0);
}

TEST_CASE("a Count-Min with room for one or two replicas loses nothing") {
  for (const double epsilon : {2e-5, 1e-5}) {
    shared_counts expected({.epsilon = epsilon});
    concurrent shared(expected);
    expected.insert_range(item_run(0, shared_key_count));
    fill_from_threads(shared, [] {});
    CHECK(shared.take() == expected);
  }
}

TEST_CASE("concurrent Count-Min keeps each insert in one result") {
  std::size_t uneven_rows = 0;
  for (const shared_counts& part : check_against_one_thread(shared_counts({.epsilon = 0.01}))) {
    const auto& state = detail::access::state(part);
    std::vector<std::uint64_t> row_sums(state.shape().rows);
    for (std::size_t index = 0; index < state.counters().size(); ++index) {
      row_sums[index / state.shape().width] += state.counters()[index];
    }
    uneven_rows += row_sums == std::vector(row_sums.size(), part.total_weight()) ? 0U : 1U;
  }
  CHECK(uneven_rows == 0);
}

TEST_CASE("concurrent Count-Min takes weight up to its limit, and keeps a decay's slack") {
  shared_counts plain({.epsilon = 0.01});
  plain.insert(7, 11);
  plain.decay(0.5);
  concurrent shared(plain);
  CHECK(shared.estimate(7).upper == plain.estimate(7).upper);
  shared.insert(1, UINT32_MAX - 7);
  CHECK(fails_with(errc::capacity, [&] { shared.insert(2, 3); }));
  CHECK(fails_with(errc::parameter, [&] { shared.insert(2, -1); }));
  CHECK(fails_with(errc::capacity, [&] { shared.insert_range({2, 3, 4}); }));
  plain.insert(1, UINT32_MAX - 7);
  plain.insert_range({2, 3});
  CHECK(shared.total_weight() == UINT32_MAX);
  CHECK(shared.take() == plain);
  CHECK(shared.estimate(7).upper == 0);
}

TEST_CASE("a Count-Min query that races with takes sees one generation") {
  concurrent shared(shared_counts({.epsilon = 0.01}));
  std::atomic<bool> done = false;
  std::thread taker([&] {
    for (int turn = 0; turn < 2000; ++turn) {
      shared.insert(2, 1000);
      shared.insert(1, 50);
      shared.clear();
    }
    done = true;
  });
  std::size_t wrong = 0;
  while (!done) {
    const bounded<std::uint64_t> count = shared.estimate(1);
    wrong += count.upper == 0 || (count.upper == 50 && count.lower == 40) ? 0U : 1U;  // less 1% of the total
  }
  taker.join();
  CHECK(wrong == 0);
}

TEST_CASE("a read is run again if a swap came between") {
  detail::generations<int> buffers(1);
  const int seen = buffers.read([&buffers](const int& buffer) {
    const int before = buffer;
    if (before == 1) {
      buffers.swap_and_drain([] { return 2; }, [](int& old) { old = 0; });
    }
    return before;
  });
  CHECK(seen == 2);
}

TEST_CASE("concurrent shards any other mergeable structure") { check_against_one_thread(ddsketch<>()); }

TEST_CASE("a shard's lock admits one thread at a time") {
  constexpr std::size_t turns = 500;
  detail::shard_lock lock;
  std::size_t count = 0;
  in_threads(writer_count, [&] {
    for (std::size_t turn = 0; turn < turns; ++turn) {
      const std::scoped_lock held(lock);
      const std::size_t before = count;
      std::this_thread::yield();
      count = before + 1;
    }
  });
  CHECK(count == writer_count * turns);
}

TEST_CASE("a swap waits for each of two pins that share a stripe") {
  using buffers_type = detail::generations<int>;
  for (const std::size_t last : {0U, 1U}) {
    buffers_type buffers(0);
    std::optional<buffers_type::pin> pins[2];
    pins[0].emplace(buffers);
    pins[1].emplace(buffers);
    int drained = 0;
    std::thread swapper(
        [&] { buffers.swap_and_drain([] { return 0; }, [&](int& old) { drained = std::exchange(old, 0); }); });
    detail::poll_until([&] { return buffers.generation() == 1; });
    pins[1 - last].reset();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));  // a chance for a swap that does not wait
    **pins[last] = 7;
    pins[last].reset();
    const buffers_type::pin later(buffers);  // in the other buffer, so the swap does not wait for it
    swapper.join();
    CHECK(drained == 7);
    CHECK(*later == 0);
  }
}

TEST_CASE("more threads than stripes lose no insert") {
  constexpr std::size_t thread_count = 2 * detail::max_stripes + 6;
  constexpr std::size_t key_count = 200;
  concurrent<ddsketch<>> values;
  concurrent counts(shared_counts({.epsilon = 0.01}));
  std::atomic<std::size_t> started = 0;
  std::atomic<std::uint64_t> taken_values = 0;
  std::atomic<std::uint64_t> taken_weight = 0;
  std::atomic<std::uint64_t> taken_counts = 0;
  in_threads(thread_count, [&] {
    counts.insert(0);  // draws the thread's number, which it holds while the rest draw theirs
    ++started;
    detail::poll_until([&] { return started == thread_count; });
    for (std::uint32_t key = 0; key < key_count; ++key) {
      values.insert(key);
      counts.insert(key);
    }
    taken_values += values.take().count();
    const shared_counts part = counts.take();
    taken_weight += part.total_weight();
    for (const std::uint32_t count : detail::access::state(part).counters()) {
      taken_counts += count;
    }
  });
  CHECK(taken_values == thread_count * key_count);
  CHECK(taken_weight == thread_count * (key_count + 1));
  CHECK(taken_counts == 5 * taken_weight);  // once in each row
}

TEST_CASE("shards take braces, and keep the slack of a sketch that has decayed to nothing") {
  top_k<int> plain;
  plain.insert(7);
  plain.decay(1e-12);
  concurrent shared(plain);
  CHECK(shared.snapshot().estimate(7).upper == 1);
  shared.insert_range({8, 8});
  CHECK(shared.take().estimate(8).lower == 2);
}

TEST_CASE("a sharded take whose last copy throws removes nothing") {
  // It has no move, so returning it copies.
  struct tally {
    int count = 0;
    int* copies_left;

    explicit tally(int* allowance) : copies_left(allowance) {}
    tally(const tally& other) : count(other.count), copies_left(other.copies_left) {
      if ((*copies_left)-- == 0) {
        throw std::bad_alloc();
      }
    }
    tally& operator=(const tally&) = default;
    void insert(int /*key*/) { ++count; }
    void merge(const tally& other) { count += other.count; }
  };
  int copies_left = 100;
  concurrent shared{tally(&copies_left)};
  shared.insert(1);
  int taken = 0;
  for (int allowed = 0; allowed < 10; ++allowed) {
    copies_left = allowed;
    try {
      taken += shared.take().count;
    } catch (const std::bad_alloc&) {
      CHECK(allowed < 9);
    }
  }
  CHECK(taken == 1);
}

TEST_CASE("a take that runs out of memory removes nothing") {
  watched_resource resource;
  const auto check_take = [&resource](auto blank) {
    concurrent shared(std::move(blank));
    shared.insert(3);
    for (std::size_t allowed = 0; !shared.empty(); ++allowed) {
      resource.fail_after(allowed);
      try {
        const bool took_contents = !shared.take().empty();
        CHECK(took_contents);
        CHECK(allowed > 0);
      } catch (const std::bad_alloc&) {
        CHECK(!shared.empty());
      }
    }
    resource.never_fail();
  };
  check_take(shared_bloom({.capacity = 10}, {}, &resource));
  check_take(shared_counts({}, {}, &resource));
  check_take(hyperloglog<std::uint64_t>({}, {}, &resource));
  check_take(ddsketch<>({}, &resource));
  CHECK(resource.bytes_in_use() == 0);
}

}  // namespace inkling::test
