#pragma once

#include <concepts>
#include <cstddef>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>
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

inline void write_whole_file(const std::string& path, const std::vector<std::byte>& bytes) {
  std::ofstream out(path, std::ios::binary);
  if (!(out << as_string(bytes)).flush()) {
    throw std::runtime_error("cannot write " + path);
  }
}

template <std::regular Key>
Key parse_key(const std::string& line) {
  if constexpr (std::integral<Key>) {
    return static_cast<Key>(std::stoll(line));
  } else if constexpr (std::floating_point<Key>) {
    return static_cast<Key>(std::stod(line));
  } else {
    return line;
  }
}

inline std::string with_byte_at(const std::string& original, std::size_t offset, unsigned value) {
  std::string bytes = original;
  bytes.at(offset) = static_cast<char>(value);
  return bytes;
}

inline std::string with_bit_flipped(const std::string& bytes, std::size_t bit) {
  return with_byte_at(bytes, bit / 8, static_cast<unsigned char>(bytes.at(bit / 8)) ^ 1U << bit % 8);
}

/// How many of the proper prefixes of `sound` give a value from `try_decode`.
template <std::invocable<std::string_view> Decoder>
int truncations_accepted(std::string_view sound, Decoder try_decode) {
  int accepted = 0;
  for (std::size_t size = 0; size < sound.size(); ++size) {
    accepted += try_decode(sound.substr(0, size)) ? 1 : 0;
  }
  return accepted;
}

/// The empty string, text beyond ASCII, and every length of a hash's tail.
inline std::vector<std::string> odd_keys() {
  std::vector<std::string> keys = {"", "\xC3\xA9", "\xE6\x97\xA5\xE6\x9C\xAC\xE8\xAA\x9E", "\xF0\x9F\x99\x82"};
  for (const std::size_t length : {1U, 2U, 3U, 4U, 5U, 6U, 7U, 8U, 17U}) {
    keys.emplace_back("abcdefghijklmnopq", length);
  }
  return keys;
}

/// Adds the keys from "user-0" on.
template <std::movable S>
S with_users(S structure, int count) {
  for (int user = 0; user < count; ++user) {
    structure.insert("user-" + std::to_string(user));
  }
  return structure;
}

#if defined(INKLING_TEST_DIR)
/// `live/run.sh --fixtures` writes these with the real programs.
inline std::string read_fixture(const std::string& name) {
  return read_whole_file(INKLING_TEST_DIR "/interop/fixtures/" + name);
}
#endif

}  // namespace inkling::test
