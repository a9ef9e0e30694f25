// A fixed block list, built once and then queried where it lies: processes that map the file share one copy of it.
//
//     block_list build FILTER LIST...     each line of a LIST is an entry; "-" is standard input
//     block_list check FILTER [FILE...]   prints the lines that are blocked, and 1 in 65,536 of the others
//     block_list                          shows both on a generated list
//
// `check --no-verify` skips the checksum, so that even a very large filter opens at once.

#include <sys/mman.h>
#include <sys/stat.h>

#include <cstdio>
#include <inkling/membership/binary_fuse_filter.hpp>
#include <memory>
#include <span>
#include <utility>

#include "common.hpp"

namespace {

using block_list = inkling::binary_fuse16<std::string_view>;
using file_handle = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

constexpr const char* usage = "usage: block_list build FILTER LIST... | check [--no-verify] FILTER [FILE...]";

/// A whole file, mapped for reading. The mapping outlives the descriptor.
class mapped_file {
 public:
  mapped_file(const file_handle& file, const std::string& name) {
    struct stat status{};
    if (!file || fstat(fileno(file.get()), &status) != 0) {
      example::fail_with_errno(name);
    }
    if (!S_ISREG(status.st_mode) || status.st_size == 0 || !std::in_range<std::size_t>(status.st_size)) {
      throw std::runtime_error(name + ": is empty or not a regular file; make a filter with `block_list build`");
    }
    size_ = static_cast<std::size_t>(status.st_size);
    address_ = mmap(nullptr, size_, PROT_READ, MAP_SHARED, fileno(file.get()), 0);
    if (address_ == MAP_FAILED) {
      example::fail_with_errno(name);
    }
  }
  mapped_file(const mapped_file&) = delete;
  mapped_file& operator=(const mapped_file&) = delete;
  ~mapped_file() { munmap(address_, size_); }

  [[nodiscard]] std::span<const std::byte> bytes() const { return {static_cast<const std::byte*>(address_), size_}; }

 private:
  void* address_ = nullptr;
  std::size_t size_ = 0;
};

void build(const std::string& path, std::span<const std::string_view> lists) {
  // Swapped arguments must not turn a list into a filter.
  example::check_replaceable(path, "a filter", [](std::istream& in) { (void)inkling::deserialize<block_list>(in); });
  const block_list hashing;
  std::vector<inkling::hashed> entries;  // eight bytes each, however long the lines are
  for (const std::string_view list : lists) {
    example::for_each_line(list, [&](std::string_view entry) { entries.push_back(hashing.hash_of(entry)); });
  }
  const block_list blocked(entries);
  // A rename, so that processes which have the old file mapped go on undisturbed.
  example::replace_file(path, [&](std::ostream& out) { inkling::serialize(blocked, out); });
  std::cout << blocked.size() << " distinct entries in " << inkling::serialized_size(blocked) << " bytes\n";
}

void check(const std::string& path, std::span<const std::string_view> inputs, bool verify) {
  const mapped_file file(file_handle(std::fopen(path.c_str(), "rb"), std::fclose), path);
  const auto blocked = inkling::try_view<block_list>(file.bytes(), {.verify_payload = verify});
  if (!blocked) {
    throw std::runtime_error(path + ": " + blocked.error().what());
  }
  constexpr std::string_view standard_input[] = {"-"};
  for (const std::string_view input : inputs.empty() ? std::span<const std::string_view>(standard_input) : inputs) {
    example::for_each_line(input, [&](std::string_view line) {
      if (blocked->may_contain(line)) {
        std::cout << example::printable(line) << '\n';
      }
    });
  }
}

void demonstrate() {
  constexpr std::size_t count = 200'000;
  std::vector<std::string> hosts(2 * count);
  for (std::size_t number = 0; number < hosts.size(); ++number) {
    hosts[number] = "host" + std::to_string(number) + ".example";
  }
  const std::vector<std::byte> frame = inkling::serialize(block_list(std::span(hosts).first(count)));
  const file_handle scratch(std::tmpfile(), std::fclose);
  if (!scratch || std::fwrite(frame.data(), frame.size(), 1, scratch.get()) != 1 || std::fflush(scratch.get()) != 0) {
    example::fail_with_errno("a temporary file");
  }

  const mapped_file file(scratch, "a temporary file");
  const inkling::view<block_list> blocked(file.bytes());
  std::vector<std::uint8_t> answers(count);
  std::cout << "no arguments: a generated list of " << blocked.size() << " hosts, mapped from a file of "
            << file.bytes().size() << " bytes\n"
            << "blocked " << blocked.may_contain_each(std::span(hosts).first(count), answers) << " of them\n"
            << "blocked " << blocked.may_contain_each(std::span(hosts).last(count), answers) << " of " << count
            << " other hosts; " << count * blocked.false_positive_rate() << " are expected\n"
            << usage << '\n';
}

void run(std::span<const std::string_view> args) {
  const std::size_t filter = args.size() > 1 && args[0] == "check" && args[1] == "--no-verify" ? 2 : 1;
  const bool has_filter = args.size() > filter && !args[filter].starts_with('-');
  if (args.empty() && !example::has_piped_input()) {
    demonstrate();
  } else if (!args.empty() && args[0] == "--help") {
    std::cout << usage << '\n';
  } else if (has_filter && args[0] == "build" && args.size() > 2) {
    build(std::string(args[filter]), args.subspan(filter + 1));
  } else if (has_filter && args[0] == "check") {
    check(std::string(args[filter]), args.subspan(filter + 1), filter == 1);
  } else {
    throw std::runtime_error(usage);
  }
}

}  // namespace

int main(int argc, char** argv) { return example::run("block_list", argc, argv, run); }
