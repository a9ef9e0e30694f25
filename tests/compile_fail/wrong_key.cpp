// A string is no key of a filter of integers.
// expect: key_or_hashed

#include <inkling/membership/bloom_filter.hpp>

bool ask(const inkling::bloom_filter<int>& filter) { return filter.may_contain("text"); }
