// Loading a frame from a stream takes at most 2.1 times its size, also just past a power of two.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <inkling/membership/blocked_bloom_filter.hpp>
#include <iostream>
#include <new>
#include <sstream>

#include "support/resources.hpp"

namespace {

std::size_t bytes_in_use = 0;
std::size_t peak_bytes = 0;

/// Each block has its size in front of it.
constexpr std::size_t prefix_bytes = alignof(std::max_align_t);

}  // namespace

// Never inlined, where GCC would take the step back to the prefix for a read outside the object.
INKLING_NOINLINE void* operator new(std::size_t size) {
  void* const block = std::malloc(size + prefix_bytes);
  if (block == nullptr) {
    throw std::bad_alloc();
  }
  *static_cast<std::size_t*>(block) = size;
  bytes_in_use += size;
  peak_bytes = std::max(peak_bytes, bytes_in_use);
  return static_cast<std::byte*>(block) + prefix_bytes;
}

INKLING_NOINLINE void operator delete(void* memory) noexcept {
  if (memory != nullptr) {
    void* const block = static_cast<std::byte*>(memory) - prefix_bytes;
    bytes_in_use -= *static_cast<std::size_t*>(block);
    std::free(block);
  }
}

void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }

int main() {
  using filter = inkling::blocked_bloom_filter<int>;
  const filter saved({.capacity = 6'400'000});
  const auto frame_bytes = static_cast<double>(inkling::serialized_size(saved));
  std::stringstream stream;
  inkling::serialize(saved, stream);

  inkling::test::watched_resource resource;
  const std::size_t before = peak_bytes = bytes_in_use;
  const bool same = inkling::deserialize<filter>(stream, {}, &resource) == saved;
  const double scratch = static_cast<double>(peak_bytes - before) / frame_bytes;
  // The table is made after the buffer has stopped growing, so it stands beside one frame, not beside the peak.
  const double beside_table = 1 + static_cast<double>(resource.peak_bytes()) / frame_bytes;
  std::cout << frame_bytes << " bytes; reading: " << scratch << ", loading: " << beside_table << '\n';
  return same && frame_bytes > (1 << 23) && scratch >= 1 && scratch <= 1.6 && beside_table <= 2.1 ? 0 : 1;
}
