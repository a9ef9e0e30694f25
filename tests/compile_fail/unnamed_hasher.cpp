// expect: a hasher with state needs fingerprint

#include <inkling/cardinality/hyperloglog.hpp>
#include <string>

struct salted {
  std::uint64_t salt = 0;
  std::uint64_t operator()(const std::string& key) const { return key.size() + salt; }
};

int main() { return static_cast<int>(inkling::serialize(inkling::hyperloglog<std::string, salted>()).size()); }
