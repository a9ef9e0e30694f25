#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <inkling/core/serialize.hpp>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "support/generator.hpp"
#include "support/race.hpp"

// The races that all the Bloom filters run, at a rate of 1%.

namespace inkling::bench {

template <class Key>
concept bloom_race_key = std::same_as<Key, std::uint64_t> || std::same_as<Key, std::string>;

/// Key number `index`: a random word, or a URL of about 40 bytes.
template <bloom_race_key Key>
Key bloom_key(std::uint64_t index) {
  const std::uint64_t word = test::generator(index)();
  if constexpr (std::same_as<Key, std::string>) {
    return "https://example.org/" + std::to_string(word);
  } else {
    return word;
  }
}

/// One of ours, behind the four calls that are timed.
template <membership_filter Filter>
struct bloom_runner {
  using key = typename Filter::key_type;
  Filter filter;

  explicit bloom_runner(std::uint64_t capacity) : filter({capacity, 0.01}) {}
  explicit bloom_runner(Filter ready) : filter(std::move(ready)) {}
  void insert_range(std::span<const key> keys) { filter.insert_range(keys); }
  std::size_t look_up_range(std::span<const key> keys, std::span<std::uint8_t> out) const {
    return filter.may_contain_each(keys, out);
  }
};

/// A Boost.Bloom filter, likewise. Its bulk lookup writes the same answers as ours.
template <std::copyable Filter>
struct boost_bloom_runner {
  using key = typename Filter::value_type;
  Filter filter;

  explicit boost_bloom_runner(std::uint64_t capacity) : filter(static_cast<std::size_t>(capacity), 0.01) {}
  void insert_range(std::span<const key> keys) { filter.insert(keys.begin(), keys.end()); }
  std::size_t look_up_range(std::span<const key> keys, std::span<std::uint8_t> out) const {
    std::size_t hits = 0;
    filter.may_contain(keys.begin(), keys.end(), [&hits, next = out.data()](const key& /*unused*/, bool hit) mutable {
      *next++ = hit ? 1 : 0;
      hits += hit ? 1 : 0;
    });
    return hits;
  }
};

/// Two filters filled to `capacity`, keys that are inside, and queries of which a random half are.
template <std::movable Ours, std::movable Peer>
struct bloom_track {
  using key = typename Ours::key;
  Ours ours;
  Peer peer;
  std::vector<key> members;
  std::vector<key> queries;
  std::vector<std::uint8_t> answers;

  explicit bloom_track(std::uint64_t capacity) : ours(capacity), peer(capacity) {
    const std::uint64_t batch = std::min<std::uint64_t>(capacity, 1'000'000);
    for (std::uint64_t first = 0; first < capacity; first += batch) {
      members.clear();
      for (std::uint64_t index = first; index < first + batch; ++index) {
        members.push_back(bloom_key<key>(index));
      }
      ours.insert_range(members);
      peer.insert_range(members);
    }
    test::generator random(capacity);
    while (queries.size() < batch) {
      queries.push_back(bloom_key<key>(random.below(2 * capacity)));
    }
    answers.resize(queries.size());
  }

  /// Consecutive races share one track, since a large one takes seconds to fill.
  static bloom_track& of(std::uint64_t capacity) {
    static std::unique_ptr<bloom_track> last;
    static std::uint64_t last_capacity = 0;
    if (last_capacity != capacity) {
      last.reset();
      last = std::make_unique<bloom_track>(capacity);
      last_capacity = capacity;
    }
    return *last;
  }

  [[nodiscard]] double batch() const noexcept { return static_cast<double>(queries.size()); }

  /// The same keys go in again: an insert has no branch on what it finds, so it does the same work.
  side inserts(std::movable auto& runner, bool by_range) {
    return by_range ? side{[&] { runner.insert_range(members); }} : single_inserts(runner.filter);
  }

  side lookups(const std::movable auto& runner, bool by_range) {
    return by_range ? side{[&] { keep(runner.look_up_range(queries, answers)); }} : single_lookups(runner.filter);
  }

  side singly(std::movable auto& filter, bool inserting) {
    return inserting ? single_inserts(filter) : single_lookups(filter);
  }

  /// The faster of a runner's two calls.
  side best_call(std::movable auto& runner, bool inserting) {
    const side bulk = inserting ? inserts(runner, true) : lookups(runner, true);
    const side single = singly(runner.filter, inserting);
    return race(1, bulk, single, 5).ratio > 1 ? bulk : single;
  }

 private:
  side single_inserts(std::movable auto& filter) {
    return {[&] {
      for (const key& member : members) {
        filter.insert(member);
      }
    }};
  }

  side single_lookups(const std::movable auto& filter) {
    return {[&] {
      std::size_t hits = 0;
      for (const key& query : queries) {
        hits += filter.may_contain(query) ? 1U : 0U;
      }
      keep(+hits);
    }};
  }
};

/// Stands in where there is no peer.
struct no_bloom_peer {
  explicit no_bloom_peer(std::uint64_t /*capacity*/) {}
  static void insert_range(const std::ranges::range auto& /*keys*/) {}
};

/// Inserts and lookups, one key at a time and by range. A range call races the faster of the peer's two calls.
template <membership_filter Filter, std::movable Peer = no_bloom_peer>
void add_bloom_races(const std::string& structure, const std::string& size, std::uint64_t capacity) {
  constexpr bool has_peer = !std::same_as<Peer, no_bloom_peer>;
  for (const bool inserts : {true, false}) {
    for (const bool by_range : {false, true}) {
      std::string name = structure;
      name.append(inserts ? "/insert" : "/lookup").append(by_range ? "/range/" : "/single/").append(size);
      add_race(name, has_peer ? "Boost.Bloom" : "", [=] {
        auto& track = bloom_track<bloom_runner<Filter>, Peer>::of(capacity);
        const auto work = [&](auto& runner, bool range) {
          return inserts ? track.inserts(runner, range) : track.lookups(runner, range);
        };
        const auto keys = track.batch();
        if constexpr (has_peer) {
          return race(keys, work(track.ours, by_range),
                      by_range ? track.best_call(track.peer, inserts) : work(track.peer, false));
        } else {
          return race(keys, work(track.ours, by_range));
        }
      });
    }
  }
}

/// A view of the saved filter against the filter itself.
template <membership_filter Filter, membership_filter View>
void add_bloom_view_races(const std::string& structure, const std::string& size, std::uint64_t capacity) {
  for (const bool by_range : {false, true}) {
    std::string name = structure;
    name.append(by_range ? "/view/range/" : "/view/single/").append(size);
    add_race(name, "the owning filter", [=] {
      auto& track = bloom_track<bloom_runner<Filter>, no_bloom_peer>::of(capacity);
      // Aligned and paged as the filter's own table is, so that only the code differs.
      detail::table<std::byte> frame(serialized_size(track.ours.filter), std::pmr::get_default_resource());
      serialize(track.ours.filter, frame.span());
      const bloom_runner<View> viewer{View(frame.span())};
      return race(track.batch(), track.lookups(viewer, by_range), track.lookups(track.ours, by_range));
    });
  }
}

}  // namespace inkling::bench
