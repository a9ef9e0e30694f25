// A crawler's set of seen URLs, which grows as needed and survives a restart.
//
//     seen_urls STATE FILE...    prints the URLs, one a line, that no earlier run with this STATE has seen
//     seen_urls                  shows the same on generated URLs, and a daily crawl in which URLs expire
//
// A FILE of "-" is standard input. At most one new URL in a million is taken for a seen one, and skipped.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <inkling/membership/expiring_filter.hpp>
#include <inkling/membership/scalable_bloom_filter.hpp>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "common.hpp"

namespace {

using url_set = inkling::scalable_bloom_filter<std::string>;

constexpr url_set::options goal{.initial_capacity = 10'000, .false_positive_rate = 1e-6};

/// A state that cannot be read is an error: starting afresh would overwrite it, and crawl everything again.
url_set load(const std::filesystem::path& state) {
  if (!std::filesystem::exists(state)) {
    return url_set(goal);
  }
  std::ifstream in = example::open_input(state);
  inkling::result<url_set> seen = inkling::try_deserialize<url_set>(in);
  if (!seen) {
    throw std::runtime_error(state.string() + ": " + seen.error().what());
  }
  if (in.peek() != std::istream::traits_type::eof()) {
    throw std::runtime_error(state.string() + ": holds more than a set of URLs, and saving would lose the rest");
  }
  return std::move(*seen);
}

/// URLs go out before the state says that they did, so a crash can repeat some but never lose one.
void save(const url_set& seen, const std::filesystem::path& state) {
  if (!std::cout.flush()) {
    example::fail_with_errno("standard output");
  }
  example::replace_file(state, [&](std::ostream& out) { inkling::serialize(seen, out); });
}

void print_new_urls(const std::filesystem::path& state, std::span<const std::string_view> files) {
  url_set seen = load(state);
  std::uint64_t total = 0;
  std::uint64_t fresh = 0;
  std::uint64_t unsaved = 0;
  for (const std::string_view file : files) {
    example::for_each_line(file, [&](std::string_view url) {
      ++total;
      if (!seen.insert(url)) {
        return;
      }
      std::cout << example::printable(url) << '\n';
      ++fresh;
      // A larger set is saved less often, so that saving stays a small share of the work.
      ++unsaved;
      if (unsaved >= 100'000 && unsaved >= seen.memory_bytes() / 64) {
        save(seen, state);
        unsaved = 0;
      }
    });
  }
  save(seen, state);
  std::cerr << fresh << " of " << total << " URLs were new; " << seen << '\n';
}

/// Links to 1,000 pages a day, of which 100 are new. No page is fetched twice in a week, and then it is due again.
void crawl_daily() {
  inkling::expiring_filter<std::string> fetched({.capacity = 2000, .false_positive_rate = 1e-6, .periods = 7});
  for (int day = 1; day <= 9; ++day) {
    int due = 0;
    for (int page = 100 * day; page < 100 * day + 1000; ++page) {
      const std::string url = "https://example.org/page/" + std::to_string(page);
      due += !fetched.may_contain(url) && fetched.insert(url) ? 1 : 0;  // a plain insert would renew the page
    }
    std::cout << "day " << day << ": " << due << " due; " << fetched << '\n';
    fetched.advance();
  }
}

void demonstrate() {
  const auto crawl = [](url_set& seen, int first, int last) {
    int fresh = 0;
    for (int page = first; page <= last; ++page) {
      fresh += seen.insert("https://example.org/page/" + std::to_string(page)) ? 1 : 0;
    }
    std::cout << "pages " << first << " to " << last << ": " << fresh << " new; " << seen << '\n';
  };
  std::cout << "No files were given, so these URLs are generated.\n";
  url_set before(goal);
  crawl(before, 1, 60'000);
  std::cout << "Saved, and loaded again.\n";
  auto after = inkling::deserialize<url_set>(inkling::serialize(before));
  crawl(after, 40'001, 100'000);
  std::cout << "With an expiring filter, a page is due again after a week.\n";
  crawl_daily();
}

}  // namespace

int main(int argc, char** argv) {
  return example::run("seen_urls", argc, argv, [](const example::arguments& arguments) {
    if (arguments.empty() && !example::has_piped_input()) {
      demonstrate();
    } else if (arguments.size() < 2 || arguments[0].empty() || arguments[0].starts_with('-')) {
      throw std::runtime_error("usage: seen_urls STATE FILE...  (a FILE of - is standard input)");
    } else {
      print_new_urls(arguments[0], std::span(arguments).subspan(1));
    }
  });
}
