// Two processes, each with a set of lines, find their difference over a pipe. What they send follows the size of the
// difference, not of the sets.
//
//     reconcile_lines [OURS THEIRS]
//
// Lines that only OURS has are printed after "<", and those that only THEIRS has after ">". Order, repeats, blank
// lines and trailing blanks do not count. With no files, it makes up two sets.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <inkling/reconciliation/riblt.hpp>
#include <iostream>
#include <span>
#include <stdexcept>
#include <streambuf>
#include <string>
#include <string_view>
#include <vector>

#include "common.hpp"

namespace {

constexpr inkling::riblt_options options{.irregular = true, .max_symbols = 100'000'000};

/// One process's ends of two pipes, as a stream that counts its traffic.
class channel final : public std::streambuf {
 public:
  channel(int input, int output) : input_(input), output_(output) {}
  channel(const channel&) = delete;
  channel& operator=(const channel&) = delete;
  ~channel() override {
    close(input_);
    close(output_);
  }

  [[nodiscard]] std::uint64_t traffic() const { return traffic_; }

 private:
  int_type underflow() override {
    const ssize_t count = read(input_, buffer_, sizeof buffer_);
    if (count <= 0) {
      return traits_type::eof();
    }
    traffic_ += static_cast<std::uint64_t>(count);
    setg(buffer_, buffer_, buffer_ + count);
    return traits_type::to_int_type(buffer_[0]);
  }

  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    std::streamsize sent = 0;
    for (ssize_t step = 0;
         sent < count && (step = write(output_, bytes + sent, static_cast<std::size_t>(count - sent))) > 0;) {
      sent += step;
    }
    traffic_ += static_cast<std::uint64_t>(sent);
    return sent;
  }

  int input_;
  int output_;
  std::uint64_t traffic_ = 0;
  char buffer_[4096] = {};
};

/// The distinct lines of side 0 or 1.
std::vector<std::string> lines_of(const example::arguments& files, std::size_t side) {
  std::vector<std::string> lines;
  if (files.empty()) {
    for (std::size_t number = 5 * side; number < 100'000 + 5 * side; ++number) {
      lines.push_back("https://example.org/page/" + std::to_string(number));
    }
  } else {
    example::for_each_line(files[side], [&lines](std::string_view line) { lines.emplace_back(line); });
  }
  std::ranges::sort(lines);
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  return lines;
}

std::uint64_t bytes_of(std::span<const std::string> lines) {
  std::uint64_t total = 0;
  for (const std::string& line : lines) {
    total += line.size() + 1;
  }
  return total;
}

/// Answers each byte from the peer with a batch. Batches grow by an eighth, so few are needed and little is wasted.
void send_lines(const std::vector<std::string>& lines, channel& link) {
  inkling::riblt_encoder<std::string> sender(lines, options);
  std::iostream peer(&link);
  while (peer.get() != std::iostream::traits_type::eof()) {
    inkling::serialize(sender.next(4 + sender.position() / 8), peer);
  }
}

void print_sorted(char mark, std::span<const std::string> lines) {
  std::vector<std::string_view> sorted(lines.begin(), lines.end());
  std::ranges::sort(sorted);
  for (const std::string_view line : sorted) {
    std::cout << mark << ' ' << example::printable(line) << '\n';
  }
}

void receive_lines(const std::vector<std::string>& lines, channel& link) {
  inkling::riblt_decoder<std::string> receiver(lines, options);
  std::iostream peer(&link);
  while (!receiver.decoded()) {
    if (!peer.write("?", 1) || peer.peek() == std::iostream::traits_type::eof()) {
      throw std::runtime_error("the sender stopped before the difference was known");
    }
    receiver.push(inkling::deserialize<inkling::riblt_batch<std::string>>(peer));
  }
  const std::span<const std::string> ours = receiver.local_only();
  const std::span<const std::string> theirs = receiver.remote_only();
  print_sorted('<', ours);
  print_sorted('>', theirs);
  std::cout << ours.size() + theirs.size() << " lines differ. Sent " << link.traffic() << " bytes ("
            << receiver.position() << " symbols) for sets of " << bytes_of(lines) << " and "
            << bytes_of(lines) - bytes_of(ours) + bytes_of(theirs) << " bytes.\n";
}

/// Returns in both processes.
void reconcile(const example::arguments& files) {
  if (files.empty() ? example::has_piped_input() : files.size() != 2 || (files[0] == "-" && files[1] == "-")) {
    throw std::runtime_error("usage: reconcile_lines [OURS THEIRS], of which one may be - for standard input");
  }
  int requests[2];
  int batches[2];
  if (std::signal(SIGPIPE, SIG_IGN) == SIG_ERR || pipe(requests) != 0 || pipe(batches) != 0) {
    example::fail_with_errno("pipe");
  }
  const pid_t sender = fork();
  if (sender < 0) {
    example::fail_with_errno("fork");
  }
  close(sender == 0 ? requests[1] : requests[0]);
  close(sender == 0 ? batches[0] : batches[1]);
  if (sender == 0) {
    // Left open until the process ends, so that its error is printed before the receiver's.
    static channel link(requests[0], batches[1]);
    send_lines(lines_of(files, 1), link);
    return;
  }
  if (files.empty()) {
    std::cout << "No files given: two generated sets of 100000 lines.\n";
  }
  {
    channel link(batches[0], requests[1]);
    receive_lines(lines_of(files, 0), link);
  }
  waitpid(sender, nullptr, 0);
}

}  // namespace

int main(int argc, char** argv) { return example::run("reconcile_lines", argc, argv, reconcile); }
