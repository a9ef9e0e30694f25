#pragma once

// What the examples share: their arguments and errors here, and users' files and text in the headers below.

#include <charconv>
#include <concepts>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

#include "input.hpp"
#include "printable.hpp"
#include "replace_file.hpp"

namespace example {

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
