// Forty bytes that claim a terabyte are refused, from memory and from a stream, under a cap of 256 MB.

#include <inkling/membership/bloom_filter.hpp>
#include <iostream>
#include <sstream>

#include "support/frames.hpp"
#include "support/resources.hpp"

#if __has_include(<sys/resource.h>)
#include <sys/resource.h>
#endif

int main() {
  using namespace inkling;
  using filter = bloom_filter<int>;

  std::vector<std::byte> lie = test::claiming(serialize(filter({.capacity = 1})), std::uint64_t{1} << 40);
  lie.resize(40);
  std::istringstream stream(std::string(reinterpret_cast<const char*>(lie.data()), lie.size()));
  test::watched_resource resource;

#if __has_include(<sys/resource.h>) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
  const rlimit cap{256 << 20, 256 << 20};  // sanitizers reserve terabytes of their own, so there the count must do
  setrlimit(RLIMIT_AS, &cap);
#endif

  const bool refused = try_deserialize<filter>(lie, {}, &resource).error().code() == errc::format &&
                       try_deserialize<filter>(stream, {}, &resource).error().code() == errc::format &&
                       try_view<filter>(lie, {.verify_payload = false}).error().code() == errc::format;
  std::cout << "refused: " << refused << ", peak bytes: " << resource.peak_bytes() << '\n';
  return refused && resource.peak_bytes() < (1U << 20) ? 0 : 1;
}
