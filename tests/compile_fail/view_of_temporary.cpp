// The view would outlive its bytes.
// expect: borrowed_bytes

#include <inkling/membership/bloom_filter.hpp>

inkling::view<inkling::bloom_filter<int>> dangling(std::vector<std::byte>(64));
