// Our side of redis.sh: redis_client strings|integers|doubles OUT [IN...] < KEYS
// Merges the Redis values in the files IN, adds one key for each line, writes the value to OUT and prints its count.

#include <concepts>
#include <cstddef>
#include <exception>
#include <inkling/interop/redis.hpp>
#include <iostream>
#include <span>
#include <string>
#include <string_view>

#include "interop/fixture.hpp"

namespace {

namespace redis = inkling::interop::redis;

template <std::regular Key>
int run(std::span<char*> files) {
  using sketch = inkling::hyperloglog<Key, redis::hasher>;
  sketch all;
  for (const char* path : files.subspan(1)) {
    all.merge(redis::decode<sketch>(inkling::test::read_whole_file(path)));
  }
  for (std::string line; std::getline(std::cin, line);) {
    all.insert(inkling::test::parse_key<Key>(line));
  }
  inkling::test::write_whole_file(files.front(), redis::encode(all));
  std::cout << redis::count(all) << '\n';
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::span<char*> arguments(argv, static_cast<std::size_t>(argc));
  const std::string_view type = arguments.size() > 2 ? arguments[1] : "";
  if (type == "strings") {
    return run<std::string>(arguments.subspan(2));
  }
  if (type == "integers") {
    return run<long long>(arguments.subspan(2));
  }
  if (type == "doubles") {
    return run<double>(arguments.subspan(2));
  }
  std::cerr << "usage: redis_client strings|integers|doubles OUT [IN...] < KEYS\n";
  return 2;
} catch (const std::exception& failure) {
  std::cerr << "redis_client: " << failure.what() << '\n';
  return 1;
}
