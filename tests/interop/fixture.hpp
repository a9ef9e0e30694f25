#pragma once

#include <cstddef>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

namespace inkling::test {

inline std::string read_whole_file(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) {
    throw std::runtime_error("cannot read " + path);
  }
  return {std::istreambuf_iterator<char>(in), {}};
}

inline std::string as_string(const std::vector<std::byte>& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::string with_byte_at(std::string bytes, std::size_t offset, unsigned value) {
  bytes.at(offset) = static_cast<char>(value);
  return bytes;
}

#if defined(INKLING_TEST_DIR)
/// `live/run.sh --fixtures` writes these with the real programs.
inline std::string read_fixture(const std::string& name) {
  return read_whole_file(INKLING_TEST_DIR "/interop/fixtures/" + name);
}
#endif

}  // namespace inkling::test
