// Our side of datadog.sh: datadog_client OUT [IN...] < VALUES
// Merges the messages in the files IN, adds a value for each line, writes OUT, and prints the count and quantiles.

#include <inkling/interop/datadog.hpp>
#include <iostream>
#include <string>

#include "interop/fixture.hpp"

int main(int argc, char** argv) {
  namespace datadog = inkling::interop::datadog;
  using sketch = inkling::ddsketch<>;
  sketch all;
  for (int file = 2; file < argc; ++file) {
    all.merge(datadog::decode<sketch>(inkling::test::read_whole_file(argv[file]), datadog::dialect::python_js));
  }
  for (double value = 0; std::cin >> value;) {
    all.insert(value);
  }
  inkling::test::write_whole_file(argv[1], datadog::encode(all, datadog::dialect::python_js));
  std::cout << all.count();
  for (const double share : {0.05, 0.25, 0.5, 0.95}) {
    std::cout << ' ' << (all.empty() ? 0 : all.quantile(share).value);
  }
  std::cout << '\n';
}
