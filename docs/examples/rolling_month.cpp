// Distinct keys over the last 30 days, and the keys that are trending.
//
//     rolling_month [FILE...]     a file a day, oldest first, with a key a line; "-" is standard input

#include <cstdint>
#include <inkling/adaptors/windowed.hpp>
#include <inkling/cardinality/hyperloglog.hpp>
#include <inkling/frequency/top_k.hpp>

#include "common.hpp"

namespace {

class rolling_month {
 public:
  /// Halving each day lets a key that is new and busy overtake one that has long been steady.
  void start_day() {
    days_.advance();
    trending_.decay(0.5);
    ++day_;
  }

  void add(std::string_view key) {
    days_.insert(key);
    trending_.insert(key);
  }

  void print_day() const {
    std::cout << "day " << day_ << ": " << days_.bucket(0).estimate() << " distinct today, "
              << days_.merged().estimate() << " in 30 days; trending:";
    for (const auto& [key, weight] : trending_.top(3)) {
      std::cout << "  " << example::printable(key) << ' ' << weight;
    }
    std::cout << '\n';
  }

 private:
  inkling::windowed<inkling::hyperloglog<std::string>> days_{inkling::hyperloglog<std::string>(), {.buckets = 30}};
  inkling::top_k<std::string> trending_{{.epsilon = 0.001}};
  std::uint64_t day_ = 0;
};

/// 5,000 one-off searches a day, one steady favourite, and a craze that starts on day 38.
void generate_day(rolling_month& month, int day) {
  for (int search = 0; search < 5000; ++search) {
    month.add("query-" + std::to_string(day * 5000 + search));
    if (search % 10 == 0) {
      month.add("weather");
    }
    if (search % 4 == 0 && day >= 38) {
      month.add("eclipse");
    }
  }
}

void run(example::arguments files) {
  if (!files.empty() && files.front().starts_with("--")) {
    throw std::runtime_error("usage: rolling_month [FILE...]");
  }
  if (files.empty() && example::has_piped_input()) {
    files.emplace_back("-");
  }
  example::check_inputs(files);
  rolling_month month;
  for (const std::string_view name : files) {
    month.start_day();
    example::for_each_line(name, [&month](std::string_view key) { month.add(key); });
    month.print_day();
  }
  if (files.empty()) {
    std::cout << "No file given, so these are 40 generated days.\n";
    for (int day = 1; day <= 40; ++day) {
      month.start_day();
      generate_day(month, day);
      month.print_day();
    }
  }
}

}  // namespace

int main(int argc, char** argv) { return example::run("rolling_month", argc, argv, run); }
