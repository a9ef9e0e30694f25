// Without exceptions, a window's refused merge is returned, and does not abort.
// flags: -fno-exceptions -fno-rtti -O0

#include <inkling/adaptors/windowed.hpp>
#include <inkling/membership/bloom_filter.hpp>

int main() {
  using filter = inkling::bloom_filter<int>;
  inkling::windowed ours(filter({.capacity = 10}), {.buckets = 2});
  inkling::windowed theirs = ours;
  theirs.insert(7);
  theirs.bucket(1) = filter({.capacity = 1000});
  const bool refused = !inkling::try_merge(ours, theirs) && !inkling::try_merge_saved(ours, inkling::serialize(theirs));
  return refused && ours.empty() ? 0 : 1;
}
