#pragma once

// What the examples share: reading users' files, and printing their text safely.

#include <cerrno>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace example {

using arguments = std::vector<std::string_view>;

/// `text`, with every byte that could steer a terminal written as \xNN.
inline std::string printable(std::string_view text) {
  std::string out;
  const auto escape = [&out](unsigned char byte) {
    constexpr std::string_view digits = "0123456789abcdef";
    out += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
  };
  const auto at = [text](std::size_t index) {
    return static_cast<unsigned char>(index < text.size() ? text[index] : 0);
  };
  const auto continues = [&at](std::size_t index) { return at(index) >= 0x80 && at(index) < 0xC0; };
  for (std::size_t index = 0; index < text.size();) {
    const unsigned char lead = at(index);
    const std::size_t length = lead < 0xC2 || lead > 0xF4 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    bool plain = length > 1 ? !(lead == 0xC2 && at(index + 1) < 0xA0) : lead >= 0x20 && lead < 0x7F;  // C1, C0, DEL
    for (std::size_t next = 1; next < length; ++next) {
      plain = plain && continues(index + next);
    }
    if (plain) {
      out += text.substr(index, length);
    } else {
      escape(lead);
    }
    index += plain ? length : 1;
  }
  return out;
}

/// A line without its byte-order mark and carriage return.
inline std::string_view cleaned(std::string_view line) noexcept {
  line.remove_prefix(line.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  line.remove_suffix(line.ends_with('\r') ? 1 : 0);
  return line;
}

inline bool is_utf16(std::string_view start) noexcept {
  return start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF");
}

[[noreturn]] inline void fail_with_errno(std::string_view name) {
  throw std::system_error(errno, std::generic_category(), std::string(name));
}

inline std::ifstream open_input(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) {
    fail_with_errno(path.string());
  }
  if (std::filesystem::is_directory(path)) {
    throw std::runtime_error(path.string() + ": is a folder, not a file");
  }
  return in;
}

/// Refuses a slip in the last name before the first file is read. It opens none, since one may be a pipe.
inline void check_inputs(const arguments& names) {
  bool has_standard_input = false;
  for (const std::string_view name : names) {
    std::error_code failure;
    if (name == "-") {
      if (std::exchange(has_standard_input, true)) {
        throw std::runtime_error("- is given twice; standard input can be read only once");
      }
    } else if (std::filesystem::is_directory(std::filesystem::status(name, failure))) {
      throw std::runtime_error(std::string(name) + ": is a folder, not a file");
    } else if (failure) {
      throw std::system_error(failure, std::string(name));
    }
  }
}

/// Calls `use` on each line of the file that is not blank. "-" is standard input.
template <std::invocable<std::string_view> Use>
void for_each_line(std::string_view name, Use&& use) {
  std::ifstream file = name == "-" ? std::ifstream() : open_input(name);
  std::istream& in = name == "-" ? std::cin : file;
  for (std::string line; std::getline(in, line);) {
    const std::string_view text = cleaned(line);
    if (is_utf16(text) || text.find_first_of(std::string_view("\0\r", 2)) != std::string_view::npos) {
      throw std::runtime_error(std::string(name) + ": is binary, UTF-16 or has CR line ends; it must be UTF-8 lines");
    }
    if (!text.empty()) {
      use(text);
    }
  }
  if (in.bad() || (name == "-" && std::ferror(stdin) != 0)) {
    fail_with_errno(name);
  }
}

/// Writes beside `path` and then renames, so that a crash leaves the old file whole.
template <std::invocable<std::ostream&> Write>
void replace_file(const std::filesystem::path& path, Write&& write) {
  const std::filesystem::path partial = path.string() + ".partial";
  std::ofstream out(partial, std::ios::binary);
  if (!out) {
    fail_with_errno(path.string());
  }
  try {
    write(out);
    out.close();
    if (!out) {
      fail_with_errno(path.string());
    }
    std::filesystem::rename(partial, path);
  } catch (...) {
    const std::error_code cause(out ? 0 : errno, std::generic_category());  // such as a full disk
    std::error_code ignored;
    out.close();
    std::filesystem::remove(partial, ignored);
    if (cause) {
      throw std::system_error(cause, path.string());
    }
    throw;
  }
}

template <std::integral Number>
Number parse_number(std::string_view name, std::string_view text, Number lowest, Number highest) {
  Number value{};
  const std::from_chars_result read = std::from_chars(text.data(), text.data() + text.size(), value);
  if (read.ec != std::errc() || read.ptr != text.data() + text.size() || value < lowest || value > highest) {
    throw std::runtime_error(std::string(name) + " is \"" + std::string(text) + "\"; it must be a number from " +
                             std::to_string(lowest) + " to " + std::to_string(highest));
  }
  return value;
}

/// Runs a program, and turns whatever it throws into one line on standard error and exit status 1.
template <std::invocable<const arguments&> Program>
int run(std::string_view name, int argc, char** argv, Program&& program) noexcept {
  try {
    program(arguments(argv + 1, argv + argc));
    if (!std::cout.flush()) {
      fail_with_errno("standard output");
    }
    return 0;
  } catch (const std::exception& failure) {
    std::cerr << name << ": " << printable(failure.what()) << '\n';
    return 1;
  }
}

}  // namespace example
