// A pointer's value differs from run to run, so it is no key.
// expect: hasher<[^>]*(Key|int)

#include <inkling/membership/bloom_filter.hpp>

inkling::bloom_filter<int*> filter({.capacity = 1});
