#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <inkling/adaptors/insert_grouped.hpp>
#include <inkling/reconciliation/riblt.hpp>
#include <memory_resource>
#include <new>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "support/laws.hpp"
#include "support/resources.hpp"
#include "support/simd_paths.hpp"

namespace inkling::test { namespace {

using word_encoder = riblt_encoder<std::uint64_t>;
using word_decoder = riblt_decoder<std::uint64_t>;
using word_batch = riblt_batch<std::uint64_t>;
using text_encoder = riblt_encoder<std::string>;
using text_decoder = riblt_decoder<std::string>;
using riblt_words = std::vector<std::uint64_t>;
using riblt_texts = std::vector<std::string>;

static_assert(std::copyable<word_encoder> && std::copyable<text_decoder> && serializable<word_batch>);
static_assert(std::is_nothrow_move_assignable_v<text_encoder> && std::is_nothrow_move_assignable_v<text_decoder>);
static_assert(!mergeable<word_encoder> && !riblt_key<double> && !riblt_key<bool> && !riblt_key<std::string_view>);
static_assert(!std::constructible_from<word_encoder, std::vector<hashed>>);

template <std::ranges::contiguous_range Found, riblt_key Key>
bool same_riblt_keys(const Found& found, const std::vector<Key>& expected) {
  return found.size() == expected.size() &&
         std::set<Key>(found.begin(), found.end()) == std::set<Key>(expected.begin(), expected.end());
}

/// Sends batches through their bytes until the receiver is done.
template <riblt_key Key, hasher<Key> Hash>
void riblt_transfer(riblt_encoder<Key, Hash>& sender, riblt_decoder<Key, Hash>& receiver) {
  while (!receiver.decoded()) {
    receiver.push(deserialize<riblt_batch<Key, Hash>>(serialize(sender.next(1 + sender.position() / 4))));
  }
}

template <riblt_key Key, hasher<Key> Hash = default_hasher>
bool reconciles(const std::vector<Key>& shared, const std::vector<Key>& theirs, const std::vector<Key>& ours,
                const riblt_options& options = {}) {
  riblt_encoder<Key, Hash> sender(shared, options);
  sender.insert_range(theirs);
  std::vector<Key> local = ours;
  local.insert(local.end(), shared.begin(), shared.end());
  riblt_decoder<Key, Hash> receiver(local, options);
  riblt_transfer(sender, receiver);
  return same_riblt_keys(receiver.remote_only(), theirs) && same_riblt_keys(receiver.local_only(), ours);
}

riblt_texts riblt_lines(generator& random, std::size_t count) {
  riblt_texts lines(count);
  for (std::string& line : lines) {
    // One draw a statement: compilers evaluate arguments in different orders.
    const auto filler = static_cast<char>(random.below(3) * 64);
    const std::string tail(detail::to_size(random.below(60)), filler);
    line = std::to_string(random()) + tail;
  }
  return lines;
}

TEST_CASE("riblt finds the exact difference, on either side or both", "[riblt]") {
  generator random(1);
  int wrong = 0;
  for (const bool irregular : {false, true}) {
    for (const std::size_t differing : {0U, 1U, 2U, 10U, 1000U}) {
      for (const std::size_t theirs : {std::size_t{0}, differing / 2, differing}) {
        for (const std::size_t shared : {0U, 300U}) {
          const riblt_words common = random.words(shared);
          const riblt_words remote = random.words(theirs);
          wrong += reconciles(common, remote, random.words(differing - theirs), {.irregular = irregular}) ? 0 : 1;
        }
      }
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("riblt finds a million differing keys", "[riblt][.large]") {
  generator random(2);
  const riblt_words theirs = random.words(500'000);
  const riblt_words ours = random.words(500'000);
  CHECK(reconciles(random.words(1000), theirs, ours, {.max_symbols = 2'000'000}));
  CHECK(reconciles({}, theirs, ours, {.irregular = true, .max_symbols = 2'000'000}));
}

TEST_CASE("riblt takes strings of any length and content, and byte arrays", "[riblt]") {
  using namespace std::string_literals;
  generator random(3);
  const riblt_texts awkward = {"", "\0"s, "\0\0"s, "\x80", "a\x80", "a\x80\0"s, "a", std::string(100'000, 'x')};
  const riblt_texts shared = riblt_lines(random, 500);
  CHECK(reconciles(shared, awkward, riblt_lines(random, 200)));
  CHECK(reconciles(shared, riblt_lines(random, 200), awkward, {.irregular = true}));

  using digest = std::array<std::uint8_t, 11>;
  CHECK(reconciles<digest>({{1}, {2}}, {{0}, {3, 4}}, {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 5}}));
  const std::vector<std::byte> frame = serialize(riblt_encoder<digest>().next(1));
  CHECK(fails_with(errc::incompatible, [&] { return deserialize<riblt_batch<std::array<char, 12>>>(frame); }, "11"));
}

TEST_CASE("riblt is exact under a hasher that is linear in the keys", "[riblt]") {
  CHECK(reconciles<std::int64_t, prehashed>({8, 9}, {0, 1, 2, 3, -1}, {4, 5, 6, 7}));
}

TEST_CASE("riblt counts a repeated key once", "[riblt]") {
  word_encoder sender({1, 2, 2, 3, 3});
  word_decoder receiver(std::set<int>{1, 4});
  CHECK(!receiver.decoded());
  CHECK(word_decoder({4, 1, 4, 1}) == receiver);
  while (!receiver.decoded()) {
    receiver.push(sender.next());
  }
  CHECK(same_riblt_keys(receiver.remote_only(), riblt_words{2, 3}));
  CHECK(same_riblt_keys(receiver.local_only(), riblt_words{4}));

  const std::uint64_t used = receiver.symbols_used();
  receiver.push(sender.next(10));
  CHECK(receiver.decoded());
  CHECK(receiver.symbols_used() == used);
  CHECK(receiver.position() == used + 10);
  std::ostringstream text;
  text << sender << receiver;
  CHECK(text.str().starts_with("riblt_encoder(3 keys"));
  CHECK(text.str().find("riblt_decoder(2 keys") != text.str().npos);
}

TEST_CASE("a riblt encoder's stream depends only on its set, whatever its history", "[riblt]") {
  generator random(4);
  const riblt_texts keys = riblt_lines(random, 300);
  text_encoder sender({.irregular = true});
  std::set<std::string> model;
  int wrong = 0;
  for (int step = 0; step < 4000; ++step) {
    const std::string& key = keys[detail::to_size(random.below(keys.size()))];
    const std::uint64_t action = random.below(100);
    if (step == 2000) {
      const text_encoder taken = std::move(sender);
      sender.clear();  // NOLINT(bugprone-use-after-move): clearing is allowed
      model.clear();
    } else if (action < 55) {
      wrong += sender.insert(std::string_view(key)) == model.insert(key).second ? 0 : 1;
    } else if (action < 97) {
      wrong += sender.erase(key) == (model.erase(key) == 1) ? 0 : 1;
    } else if (action < 98) {
      sender = text_encoder(sender);
    } else {
      text_encoder fresh(model, {.irregular = true});
      const std::uint64_t count = random.below(static_cast<std::uint64_t>(step % 2000 + 1));
      sender.rewind();
      wrong += sender.next(count) == fresh.next(count) && sender.next() == fresh.next() && sender == fresh ? 0 : 1;
    }
  }
  CHECK(wrong == 0);
  CHECK(sender.size() == model.size());
}

TEST_CASE("insert_grouped fills riblt encoders as the loop does", "[riblt]") {
  generator random(13);
  const riblt_words keys = random.words(700);
  std::vector<std::size_t> groups;
  std::vector<word_encoder> looped(3);
  for (const std::uint64_t key : keys) {
    groups.push_back(detail::to_size(random.below(looped.size())));
    looped[groups.back()].insert(key);
  }
  std::vector<word_encoder> grouped(3);
  insert_grouped(grouped, groups, keys);
  for (std::size_t group = 0; group < looped.size(); ++group) {
    CHECK(grouped[group].next(20) == looped[group].next(20));
  }
}

TEST_CASE("riblt batches obey the laws of frames, on every path", "[riblt]") {
  generator random(5);
  const riblt_words words = random.words(1000);
  word_encoder sender(words);
  const word_batch first = sender.next(40);
  check_frame_laws("riblt_batch", first);
  on_every_simd_path([&] { CHECK(word_encoder(words).next(40) == first); });

  text_encoder text_sender(riblt_lines(random, 200), {.irregular = true});
  text_sender.next(500);
  check_frame_laws("riblt_batch_irregular", text_sender.next(12));
}

TEST_CASE("a riblt symbol of 8-byte keys takes about 17 bytes", "[riblt]") {
  const riblt_words keys = generator(6).words(50'000);
  for (const bool irregular : {false, true}) {
    word_encoder sender(keys, {.irregular = irregular});
    CHECK(serialized_size(sender.next(64)) <= 64 * 20);
    CHECK(serialized_size(sender.next(2000)) <= 2000 * 172 / 10);
  }
}

TEST_CASE("riblt steps follow the power law that they approximate", "[riblt]") {
  generator random(7);
  double worst = 0;
  for (const std::uint64_t percent : {11U, 50U, 68U, 82U}) {
    const detail::symbol_density density(percent);
    const double alpha = static_cast<double>(percent) / 100;
    for (const std::uint64_t word : random.words(5000)) {
      constexpr std::uint32_t position = 100'000;
      const auto uniform = static_cast<double>(word) * 0x1p-64;
      const double exact = std::min((position + (1 + 1 / alpha) / 2) * std::pow(uniform, -alpha), 0x1p31);
      worst = std::max(worst, std::abs(density.next(position, word) / exact - 1));
    }
    CHECK(density.next(detail::end_of_stream - 1, 0) == detail::end_of_stream);
    CHECK(density.next(0, UINT64_MAX) == 1);
  }
  CHECK(worst < 0.0003);  // linear interpolation over 32 pieces is off by at most alpha (alpha + 1) / 8192
}

TEST_CASE("a riblt decoder refuses a lost, repeated or foreign batch, and goes on", "[riblt]") {
  const riblt_words keys = generator(8).words(100);
  word_encoder sender(keys);
  const word_batch first = sender.next(10);
  const word_batch second = sender.next(10);
  word_decoder receiver;
  const auto refuses = [&](const word_batch& batch, const char* words) {
    return fails_with(errc::incompatible, [&] { receiver.push(batch); }, words);
  };
  CHECK(refuses(second, "lost"));
  CHECK(refuses(word_encoder(keys, {.irregular = true}).next(10), "irregular"));
  CHECK(refuses(word_encoder(keys, {}, {.seed = 1}).next(10), "hasher"));
  receiver.push(first);
  CHECK(refuses(first, "repeated"));
  receiver.push(second);
  sender.insert(1);
  CHECK(refuses(word_encoder(sender).next(10), "rewind"));
  sender.erase(1);
  riblt_transfer(sender, receiver);
  CHECK(same_riblt_keys(receiver.remote_only(), keys));
}

TEST_CASE("a false or endless riblt stream ends at max_symbols", "[riblt]") {
  generator random(9);
  const riblt_words keys = random.words(50);
  const auto ends = [&](auto next_symbol) {
    word_decoder receiver(keys, {.max_symbols = 2000});
    const auto push_all = [&] {
      while (!receiver.decoded()) {
        receiver.push(next_symbol());
      }
    };
    return fails_with(errc::capacity, push_all, "max_symbols") && receiver.position() == 2000 &&
           receiver.remote_only().size() + receiver.local_only().size() <= 2000 && receiver.memory_bytes() < 200'000;
  };
  CHECK(ends([&] { return riblt_symbol<std::uint64_t>{random(), random(), random.below(3)}; }));
  CHECK(ends([&] { return word_encoder({random()}).next(); }));
  CHECK(ends([&] { return word_encoder({random.below(3), keys[detail::to_size(random.below(3))]}).next(); }));
  word_encoder foreign(keys, {}, {.seed = 1});
  CHECK(ends([&] { return foreign.next(); }));
}

TEST_CASE("a riblt decoder bounds the memory and work that a peer can cause", "[riblt]") {
  text_decoder receiver({.max_bytes = 1 << 20});
  const auto push_long_sums = [&] {
    for (int symbol = 0; symbol < 100; ++symbol) {
      receiver.push({.sum = std::string(100'000, 'x'), .checksum = 1, .count = 5});
    }
  };
  CHECK(fails_with(errc::capacity, push_long_sums, "max_bytes"));
  CHECK(receiver.memory_bytes() < 1'100'000);

  // These keys all fall into one 32nd of the decoder's table.
  riblt_words colliding;
  for (std::uint64_t key = 0; colliding.size() < 3000; ++key) {
    if (detail::key_checksum(default_hasher{}(key)) >> 59 == 0) {
      colliding.push_back(key);
    }
  }
  word_encoder sender(colliding);
  word_decoder victim({.max_symbols = 5000, .max_bytes = 1});
  CHECK(fails_with(errc::capacity, [&] { victim.push(sender.next(5000)); }, "steps"));
  CHECK(victim.empty());
}

TEST_CASE("riblt is unchanged when memory runs out, and then goes on", "[riblt]") {
  generator random(10);
  const riblt_texts theirs = riblt_lines(random, 30);
  const riblt_texts ours = riblt_lines(random, 30);
  watched_resource memory;
  text_encoder sender({}, {}, &memory);
  text_decoder receiver(ours, {}, {}, &memory);
  int failures = 0;
  int changed = 0;
  const auto persist = [&](auto& object, auto call) {
    const auto before = object;  // NOLINT(performance-unnecessary-copy-initialization): `call` changes it
    for (std::size_t allowed = 0;; ++allowed) {
      memory.fail_after(allowed);
      try {
        return call();
      } catch (const std::bad_alloc&) {
        ++failures;
        changed += object == before ? 0 : 1;
      }
    }
  };
  for (const std::string& key : theirs) {
    persist(sender, [&] { return sender.insert(key); });
    persist(sender, [&] { return sender.next(); });
  }
  sender.rewind();
  while (!receiver.decoded()) {
    const riblt_batch<std::string> batch = persist(sender, [&] { return sender.next(40); });
    persist(receiver, [&] { receiver.push(batch); });
  }
  CHECK(failures > 30);
  CHECK(changed == 0);
  CHECK(same_riblt_keys(receiver.remote_only(), theirs));
  CHECK(same_riblt_keys(receiver.local_only(), ours));
  sender.clear();
  receiver.clear();
  CHECK(memory.bytes_in_use() == 0);
  CHECK(sender.empty());
  CHECK(receiver.empty());
}

/// Throws from every call after the first `*allowed`.
struct riblt_failing_hasher {
  std::size_t* allowed;

  /// Without this, comparing hashers would use up calls.
  [[nodiscard]] static std::uint64_t fingerprint() { return 7; }

  std::uint64_t operator()(std::uint64_t key) const {
    if (*allowed == 0) {
      throw std::range_error("hasher");
    }
    --*allowed;
    return key;
  }
};

TEST_CASE("riblt loses nothing when the hasher throws", "[riblt]") {
  const riblt_words ours = generator(11).words(600);
  const riblt_words theirs = generator(12).words(100);
  std::size_t allowed = 300;
  const riblt_failing_hasher hash{&allowed};

  riblt_encoder<std::uint64_t, riblt_failing_hasher> sender({}, hash);
  CHECK_THROWS_AS(sender.insert_range(ours), std::range_error);
  CHECK(sender.size() == 300);
  allowed = SIZE_MAX;
  sender.insert_range(theirs);

  riblt_decoder<std::uint64_t, riblt_failing_hasher> receiver(ours, {}, hash);
  const auto before = receiver;
  const auto batch = sender.next(1000);
  for (const std::size_t calls : {0U, 1U, 50U, 399U}) {  // each of the 400 differing keys takes one
    allowed = calls;
    CHECK_THROWS_AS(receiver.push(batch), std::range_error);
    CHECK(receiver == before);
  }
  allowed = SIZE_MAX;
  receiver.push(batch);
  CHECK(receiver.decoded());
  CHECK(same_riblt_keys(receiver.remote_only(), theirs));
  CHECK(same_riblt_keys(receiver.local_only(), riblt_words(ours.begin() + 300, ours.end())));
}

TEST_CASE("riblt refuses options and requests past its limits", "[riblt]") {
  for (const std::uint64_t limit : {std::uint64_t{0}, (std::uint64_t{1} << 40) + 1, UINT64_MAX}) {
    CHECK(fails_with(errc::parameter, [=] { return word_encoder({.max_symbols = limit}); }, "max_symbols"));
    CHECK(fails_with(errc::parameter, [=] { return word_decoder({.max_bytes = limit}); }, "max_bytes"));
  }
  word_encoder sender({1}, {.max_symbols = 1});
  CHECK(fails_with(errc::capacity, [&] { return sender.next(UINT64_MAX); }));
  CHECK(sender.next(0).empty());
  CHECK(sender.next().sum == 1);
  CHECK(fails_with(errc::capacity, [&] { return sender.next(); }, "max_symbols"));
  CHECK(sender.position() == 1);
}

TEST_CASE("ever longer keys leave few dead sums in an arena", "[riblt]") {
  watched_resource upstream;
  std::pmr::monotonic_buffer_resource arena(&upstream);
  text_encoder sender({}, {}, &arena);
  static_cast<void>(sender.next());
  for (std::size_t length = 16; length <= 16'000; length += 16) {
    const std::string key(length, 'k');
    sender.insert(key);
    sender.erase(key);
  }
  CHECK(upstream.peak_bytes() <= 4 * sender.memory_bytes());
}

TEST_CASE("an encoder and a decoder that were moved from work after clear", "[riblt]") {
  const riblt_options options{.irregular = true};
  word_encoder sender({1, 2}, options);
  word_decoder receiver({2, 3}, options);
  receiver.push(sender.next(64));
  const word_encoder moved_sender = std::move(sender);
  const word_decoder moved_receiver = std::move(receiver);
  sender.clear();    // NOLINT(bugprone-use-after-move)
  receiver.clear();  // NOLINT(bugprone-use-after-move)
  CHECK(sender.parameters() == moved_sender.parameters());
  CHECK(receiver.parameters() == moved_receiver.parameters());
  sender.insert(9U);
  receiver.push(sender.next(1));
  CHECK(receiver.decoded());
  CHECK(same_riblt_keys(receiver.remote_only(), riblt_words{9}));
}

TEST_CASE("riblt never takes a key for the one that it would be cut to", "[riblt]") {
  const std::vector<std::int64_t> wide{(std::int64_t{1} << 32) + 7};
  riblt_encoder<std::int32_t> sender({7});
  CHECK(fails_with(errc::parameter, [&] { return sender.insert(wide[0]); }));
  CHECK(fails_with(errc::parameter, [&] { sender.insert_range(wide); }));
  CHECK(fails_with(errc::parameter, [&] { return riblt_decoder<std::int32_t>(wide); }));
  CHECK_FALSE(sender.erase(wide[0]));
  CHECK(sender.erase(std::int64_t{7}));
}

}}  // namespace inkling::test
