// Finds the files in a folder that are nearly the same, without comparing every pair.
//
//     near_duplicates [--threshold PERCENT] [FOLDER]
//
// Each file that resembles an earlier one is printed beside its closest match. With no folder, it makes up documents.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <inkling/similarity/minhash_lsh.hpp>
#include <iostream>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "common.hpp"

namespace {

using sketch = inkling::minhash<std::string>;

/// About two words. Much shorter runs occur in every long text, and would make all of them look alike.
constexpr std::size_t shingle_bytes = 12;

/// Reads a piece at a time, so a file of any size fits. Every run of white space counts as one space.
template <std::invocable<std::span<char>> Read>
sketch sketch_of(Read read_into) {
  sketch result;
  std::string piece(std::size_t{1} << 16, '\0');
  std::string text;
  bool after_space = false;
  for (bool first = true;; first = false) {
    std::string_view bytes(piece.data(), read_into(piece));
    if (bytes.empty()) {
      break;
    }
    bytes.remove_prefix(first && bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    for (const char byte : bytes) {
      const bool is_space = byte == ' ' || (byte >= '\t' && byte <= '\r');
      if (!is_space) {
        text.append(after_space && !text.empty() ? 1 : 0, ' ').push_back(byte);
      }
      after_space = is_space;
    }
    if (text.size() > shingle_bytes) {
      result.insert_range(inkling::shingles(text, shingle_bytes));
      text.erase(0, text.size() - shingle_bytes);  // the last shingle carries over, and counts once
    }
  }
  result.insert_range(inkling::shingles(text, shingle_bytes));
  return result;
}

class duplicate_finder {
 public:
  explicit duplicate_finder(int percent) : index_({.threshold = percent / 100.0}) {}

  void add(const std::string& name, const sketch& document) {
    ++documents_;
    const auto closest = index_.query(document, 1);
    for (const auto& [other, similarity] : closest) {
      ++duplicates_;
      std::cout << std::lround(100 * similarity) << "%\t" << example::printable(name) << '\t'
                << example::printable(other) << '\n';
    }
    if (closest.empty() || closest.front().similarity < 1) {  // a copy would only lengthen later answers
      index_.insert(name, document);
    }
  }

  void summarize() const {
    std::cout << duplicates_ << " of " << documents_ << " files resemble an earlier one; the index takes "
              << index_.memory_bytes() / 1000 << " KB\n";
  }

 private:
  inkling::minhash_lsh<std::string, sketch> index_;
  std::size_t documents_ = 0;
  std::size_t duplicates_ = 0;
};

/// Returns how many files could not be read. Symbolic links are passed over, and gzipped files are unpacked.
std::size_t add_folder(duplicate_finder& finder, const std::filesystem::path& folder) {
  if (!std::filesystem::is_directory(folder)) {
    throw std::runtime_error(folder.string() + ": is not a folder");
  }
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::directory_entry& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() && !entry.is_symlink()) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  std::size_t unread = 0;
  for (const std::filesystem::path& file : files) {
    try {
      finder.add(file.generic_string(), sketch_of(example::input_file(file.string())));
    } catch (const std::runtime_error& failure) {
      std::cerr << "near_duplicates: cannot read " << example::printable(failure.what()) << '\n';
      ++unread;
    }
  }
  return unread;
}

void add_generated(duplicate_finder& finder) {
  std::cout << "No folder given: 2000 generated documents, and an edited copy of every 200th.\n";
  const auto add = [&finder](const std::string& name, int number, int edited_words) {
    std::stringstream text;
    for (int word = 0; word < 200; ++word) {
      text << inkling::default_hasher{.seed = word < edited_words ? 1U : 0U}(number * 200 + word) % 100'000 << ' ';
    }
    finder.add(name + std::to_string(number), sketch_of([&text](std::span<char> out) {
                 return static_cast<std::size_t>(text.read(out.data(), std::ssize(out)).gcount());
               }));
  };
  for (int number = 0; number < 2000; ++number) {
    add("document-", number, 0);
  }
  for (int number = 0; number < 2000; number += 200) {
    add("edited-", number, 5);
  }
}

void find_near_duplicates(example::arguments arguments) {
  int percent = 80;
  if (arguments.size() >= 2 && arguments[0] == "--threshold") {
    percent = example::parse_number("--threshold", arguments[1], 1, 100);
    arguments.erase(arguments.begin(), arguments.begin() + 2);
  }
  if (arguments.size() > 1 || (arguments.empty() ? example::has_piped_input() : arguments[0].starts_with('-'))) {
    throw std::runtime_error("usage: near_duplicates [--threshold PERCENT] [FOLDER]");
  }
  duplicate_finder finder(percent);
  std::size_t unread = 0;
  if (arguments.empty()) {
    add_generated(finder);
  } else {
    unread = add_folder(finder, arguments[0]);
  }
  finder.summarize();
  if (unread != 0) {
    throw std::runtime_error(std::to_string(unread) + " files could not be read, and were left out");
  }
}

}  // namespace

int main(int argc, char** argv) { return example::run("near_duplicates", argc, argv, find_near_duplicates); }
