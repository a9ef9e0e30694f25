// Our side of redis.sh: redis_client strings|integers|doubles OUT [IN...] < KEYS
// Merges the Redis values in the files IN, adds one key for each line, writes the value to OUT and prints its count.

#include <concepts>
#include <cstddef>
#include <exception>
#include <fstream>
#include <inkling/interop/redis.hpp>
#include <iostream>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace {

namespace redis = inkling::interop::redis;

template <class Key, std::invocable<const std::string&> Parse>
int run(std::span<char*> files, Parse parse) {
  using sketch = inkling::hyperloglog<Key, redis::hasher>;
  sketch all;
  for (const char* path : files.subspan(1)) {
    std::ifstream in(path, std::ios::binary);
    all.merge(redis::decode<sketch>(std::string(std::istreambuf_iterator<char>(in), {})));
  }
  for (std::string line; std::getline(std::cin, line);) {
    all.insert(parse(line));
  }
  const std::vector<std::byte> bytes = redis::encode(all);
  std::ofstream out(files.front(), std::ios::binary);
  out.write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  std::cout << redis::count(all) << '\n';
  return out.flush() ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::span<char*> arguments(argv, static_cast<std::size_t>(argc));
  const std::string_view type = arguments.size() > 2 ? arguments[1] : "";
  if (type == "strings") {
    return run<std::string>(arguments.subspan(2), [](const std::string& line) { return line; });
  }
  if (type == "integers") {
    return run<long long>(arguments.subspan(2), [](const std::string& line) { return std::stoll(line); });
  }
  if (type == "doubles") {
    return run<double>(arguments.subspan(2), [](const std::string& line) { return std::stod(line); });
  }
  std::cerr << "usage: redis_client strings|integers|doubles OUT [IN...] < KEYS\n";
  return 2;
} catch (const std::exception& failure) {
  std::cerr << "redis_client: " << failure.what() << '\n';
  return 1;
}
