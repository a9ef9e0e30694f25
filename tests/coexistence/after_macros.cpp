// Built after another library's header and all of ours. A macro can delete a call and leave code that still compiles,
// as Qt's empty `emit` does, so this checks values too.

#include <iostream>

#include "standalone/every_structure.hpp"

int main() {
  inkling::tdigest<> digest;
  for (int index = 0; index < 1000; ++index) {
    digest.insert(index < 990 ? 1.0 : 1000.0);
  }
  const auto reloaded = inkling::deserialize<inkling::tdigest<>>(inkling::serialize(digest));
  const double median = digest.quantile(0.5);
  std::cout << "median " << median << ", values after a reload " << reloaded.count() << '\n';
  return median == 1 && reloaded.count() == 1000 && inkling::test::every_structure_works() ? 0 : 1;
}
