// Without exceptions or RTTI, every structure works, the try_ calls return errors, and other errors print and abort.
// flags: -fno-exceptions -fno-rtti -O0
// expect: all loaded.*inkling: precision is 99

#include <cstdio>

#include "standalone/every_structure.hpp"

int main() {
  using namespace inkling;
  if (test::every_structure_works() && !try_view<bloom_filter<int>>(std::string_view("not a frame"))) {
    std::fputs("all loaded\n", stderr);
  }
  return hyperloglog<int>({.precision = 99}).empty() ? 0 : 1;
}
