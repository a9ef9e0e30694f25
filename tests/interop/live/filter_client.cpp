// Our side of parquet.sh and guava.sh. Keys come one a line on standard input.
//   filter_client FORMAT TYPE build CAPACITY RATE   writes a filter of the keys
//   filter_client FORMAT TYPE add FILE              writes the filter in FILE, with the keys added
//   filter_client FORMAT TYPE probe FILE            prints 0 or 1 for each key

#include <inkling/interop/guava.hpp>
#include <inkling/interop/parquet.hpp>
#include <iostream>
#include <string>
#include <vector>

#include "interop/fixture.hpp"

namespace {

namespace guava = inkling::interop::guava;
namespace parquet = inkling::interop::parquet;
using arguments = std::vector<std::string>;

template <inkling::membership_filter Filter>
void use_keys(Filter& filter, bool probing) {
  for (std::string line; std::getline(std::cin, line);) {
    const auto parsed = inkling::test::parse_key<typename Filter::key_type>(line);
    if (probing) {
      std::cout << filter.may_contain(parsed);
    } else {
      filter.insert(parsed);
    }
  }
}

template <std::regular Key>
void run(const arguments& words) {
  const bool building = words.at(2) == "build";
  const bool probing = words.at(2) == "probe";
  const std::string saved = building ? "" : inkling::test::read_whole_file(words.at(3));
  const std::uint64_t capacity = building ? std::stoull(words.at(3)) : 0;
  const double rate = building ? std::stod(words.at(4)) : 0;
  if (words.at(0) == "parquet") {
    using filter_type = inkling::blocked_bloom_filter<Key, parquet::hasher>;
    filter_type filter = building ? parquet::make_filter<Key>({capacity, rate}) : parquet::decode<filter_type>(saved);
    use_keys(filter, probing);
    std::cout << (probing ? "\n" : inkling::test::as_string(parquet::encode(filter)));
  } else {
    using filter_type = guava::bloom_filter<Key>;
    filter_type filter = building ? filter_type({capacity, rate}) : guava::decode<filter_type>(saved);
    use_keys(filter, probing);
    std::cout << (probing ? "\n" : inkling::test::as_string(guava::encode(filter)));
  }
}

}  // namespace

int main(int argc, char** argv) {
  const arguments words(argv + 1, argv + argc);
  const std::string& type = words.at(1);
  (type == "string"  ? run<std::string>
   : type == "int32" ? run<std::int32_t>
   : type == "int64" ? run<std::int64_t>
   : type == "float" ? run<float>
                     : run<double>)(words);
}
