// A decoder must survive whatever loads as a batch, and any order of true symbols of false sets. If it says that it is
// done, its answer must fit its own set and the first symbol; if it refuses a push, it must be unchanged.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <inkling/reconciliation/riblt.hpp>
#include <span>
#include <string>
#include <vector>

#include "fuzz/sealed_frames.hpp"

namespace {

using inkling::test::require;

constexpr unsigned local_keys = 8;

template <inkling::riblt_key Key>
Key key_for(unsigned number) {
  if constexpr (std::integral<Key>) {
    return number;
  } else {
    return Key(number * 3, static_cast<char>(number * 64));
  }
}

template <inkling::riblt_key Key>
class peer {
 public:
  explicit peer(bool irregular)
      : receiver_(local_set(), {.irregular = irregular, .max_symbols = 200, .max_bytes = 6000}) {}

  template <class Message>
    requires requires(inkling::riblt_decoder<Key>& receiver, const Message& message) { receiver.push(message); }
  void push(const Message& message, const inkling::riblt_symbol<Key>& first) {
    const inkling::riblt_decoder<Key> before = receiver_;
    try {
      receiver_.push(message);
    } catch (const inkling::error&) {
      require(receiver_ == before);
    }
    if (receiver_.decoded() && !before.decoded()) {
      inkling::riblt_encoder<Key> claimed(local_set());
      for (const Key& key : receiver_.remote_only()) {
        require(claimed.insert(key));
      }
      for (const Key& key : receiver_.local_only()) {
        require(claimed.erase(key));
      }
      require(claimed.next().checksum == first.checksum);
    }
  }

 private:
  static std::vector<Key> local_set() {
    std::vector<Key> keys(local_keys);
    for (unsigned number = 0; number < local_keys; ++number) {
      keys[number] = key_for<Key>(number);
    }
    return keys;
  }

  inkling::riblt_decoder<Key> receiver_;
};

template <inkling::riblt_key Key>
void push_frames(std::span<const std::byte> input) {
  using batch_type = inkling::riblt_batch<Key>;
  for (const std::vector<std::byte>& frame : inkling::test::sealed_frames<batch_type>(input)) {
    const inkling::result<batch_type> batch = inkling::try_deserialize<batch_type>(frame);
    if (batch && !batch->empty()) {
      require(inkling::deserialize<batch_type>(inkling::serialize(*batch)) == *batch);
      peer<Key> receiver(batch->parameters().irregular);
      receiver.push(*batch, batch->symbols().front());
      for (const inkling::riblt_symbol<Key>& symbol : batch->symbols()) {
        receiver.push(symbol, batch->symbols().front());
      }
    }
  }
}

/// A fuzzer cannot guess checksums, so here each byte changes the sender's set, or sends one of its symbols.
template <inkling::riblt_key Key>
void push_from_a_changing_set(std::span<const std::byte> script) {
  const bool irregular = script.size() % 2 == 1;
  inkling::riblt_encoder<Key> sender({.irregular = irregular});
  peer<Key> receiver(irregular);
  std::vector<inkling::riblt_symbol<Key>> sent;
  for (const std::byte step : script.first(std::min<std::size_t>(script.size(), 96))) {
    const auto number = std::to_integer<unsigned>(step);
    if (number == 255) {
      sender.rewind();
    } else if (number >= 128) {
      sent.push_back(sender.next());
      receiver.push(sent.back(), sent.front());
    } else if (!sender.insert(key_for<Key>(number % 32))) {
      require(sender.erase(key_for<Key>(number % 32)));
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::span<const std::byte> input = std::as_bytes(std::span(data, size));
  push_frames<std::uint64_t>(input);
  push_frames<std::string>(input);
  push_from_a_changing_set<std::uint64_t>(input);
  push_from_a_changing_set<std::string>(input);
  return 0;
}
