// Prints each message once a period, however many threads log it and however often.
//
//     quiet_logger [--seconds N] [FILE...]     a thread for each file; "-", or a pipe and no FILE, is standard input
//
// A Bloom filter has false positives, so about one new message in a million is dropped too: do not use it for audit
// logs.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <future>
#include <inkling/adaptors/concurrent.hpp>
#include <inkling/membership/bloom_filter.hpp>
#include <mutex>
#include <thread>

#include "common.hpp"

namespace {

class quiet_logger {
 public:
  explicit quiet_logger(std::chrono::seconds period) : timer_([this, period] { forget_every(period); }) {}
  quiet_logger(const quiet_logger&) = delete;
  quiet_logger& operator=(const quiet_logger&) = delete;

  ~quiet_logger() {
    stop_.set_value();
    timer_.join();
  }

  /// A repeat takes no lock.
  void log(std::string_view message) {
    const inkling::hashed hash = seen_.hash_of(message);
    if (seen_.may_contain(hash)) {
      return;
    }
    const std::scoped_lock lock(output_);
    if (!seen_.insert(hash)) {  // under the lock, since threads that race could each be told that it is new
      return;
    }
    if (++printed_ % capacity == 0) {
      seen_.clear();  // early, since an overfull filter would drop new messages
    }
    std::cout << example::printable(message) << '\n' << std::flush;
  }

  [[nodiscard]] std::uint64_t printed() const noexcept { return printed_; }

 private:
  static constexpr std::uint64_t capacity = 100'000;

  void forget_every(std::chrono::seconds period) {
    while (stopped_.wait_for(period) == std::future_status::timeout) {
      seen_.clear();  // a message that races with this is at worst printed again
    }
  }

  inkling::concurrent<inkling::bloom_filter<std::string>> seen_{
      inkling::bloom_filter<std::string>({.capacity = capacity, .false_positive_rate = 1e-6})};
  std::atomic<std::uint64_t> printed_ = 0;
  std::mutex output_;
  std::promise<void> stop_;
  std::future<void> stopped_ = stop_.get_future();
  std::thread timer_;
};

std::uint64_t log_file(quiet_logger& logger, std::string_view name) {
  std::uint64_t messages = 0;
  example::for_each_line(name, [&](std::string_view message) {
    logger.log(message);
    ++messages;
  });
  return messages;
}

std::uint64_t log_generated(quiet_logger& logger) {
  constexpr std::uint64_t messages = 200'000;
  for (std::uint64_t count = 0; count < messages; ++count) {
    logger.log("replica " + std::to_string(count % 5) + " does not answer");
  }
  return messages;
}

void run(example::arguments files) {
  int seconds = 60;
  if (!files.empty() && files.front().starts_with("--")) {
    if (files.front() != "--seconds" || files.size() < 2) {
      throw std::runtime_error("usage: quiet_logger [--seconds N] [FILE...]");
    }
    seconds = example::parse_number(files[0], files[1], 1, 86'400);
    files.erase(files.begin(), files.begin() + 2);
  }

  if (files.empty() && example::has_piped_input()) {
    files.emplace_back("-");
  }
  example::check_inputs(files);
  std::cin.tie(nullptr);
  quiet_logger logger{std::chrono::seconds(seconds)};
  std::vector<std::future<std::uint64_t>> threads;
  for (const std::string_view name : files) {
    threads.push_back(std::async(std::launch::async, log_file, std::ref(logger), name));
  }
  if (files.empty()) {
    std::cerr << "No file given, so two threads log generated messages.\n";
    threads.push_back(std::async(std::launch::async, log_generated, std::ref(logger)));
    threads.push_back(std::async(std::launch::async, log_generated, std::ref(logger)));
  }
  std::uint64_t messages = 0;
  for (std::future<std::uint64_t>& thread : threads) {
    messages += thread.get();
  }
  std::cerr << "printed " << logger.printed() << " of " << messages << " messages\n";
}

}  // namespace

int main(int argc, char** argv) { return example::run("quiet_logger", argc, argv, run); }
