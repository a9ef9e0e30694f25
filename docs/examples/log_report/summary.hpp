#pragma once

#include <algorithm>
#include <cstdint>
#include <inkling/cardinality/hyperloglog.hpp>
#include <inkling/frequency/count_min.hpp>
#include <inkling/frequency/top_k.hpp>
#include <inkling/quantile/ddsketch.hpp>
#include <istream>
#include <ostream>
#include <span>
#include <string>
#include <string_view>

#include "batch.hpp"

namespace log_report {

/// Top-K keeps its keys, so a huge path is cut, and told from others by its hash.
inline constexpr std::size_t max_label_bytes = 1024;

inline std::string label_of(std::string_view path) {
  if (path.size() <= max_label_bytes) {
    return std::string(path);
  }
  return std::string(path.substr(0, max_label_bytes)) + "... #" + std::to_string(inkling::default_hasher{}(path));
}

/// All that is kept of any number of requests.
struct summary {
  inkling::hyperloglog<std::string> clients;
  inkling::hyperloglog<std::string> paths;
  inkling::count_min<std::string> path_counts{{.epsilon = 0.0005, .delta = 0.01}};
  inkling::top_k<std::string> top_paths{{.epsilon = 0.001}};
  inkling::ddsketch<double> sizes;
  inkling::top_k<std::string> lines;  ///< Lines by their fate. With so few keys it is exact, and it saves and merges.

  void add(const batch& requests) {
    clients.insert_range(requests.clients);
    paths.insert_range(requests.paths);
    path_counts.insert_range(requests.paths);
    sizes.insert_range(requests.sizes);
    add_top_paths(requests.paths);
    lines.insert("requests", requests.count);
    lines.insert("unreadable", requests.unreadable);
    lines.insert("overlong", requests.overlong);
  }

  void save(std::ostream& out) const {
    for_each_sketch([&](auto member) { inkling::serialize(this->*member, out); });
  }

  /// Merges in what `save` wrote.
  void merge_saved(std::istream& in) {
    for_each_sketch([&]<inkling::mergeable Sketch>(Sketch summary::* member) {
      (this->*member).merge(inkling::deserialize<Sketch>(in));
    });
  }

  /// Merges in a file of summaries, which may have been joined with cat.
  void merge_all_saved(std::istream& in) {
    do {
      merge_saved(in);
    } while (in.peek() != std::istream::traits_type::eof());
  }

  /// Both sketches bound the count, so it lies where their bounds overlap.
  [[nodiscard]] inkling::bounded<std::uint64_t> count_of(std::string_view path) const {
    const inkling::bounded<std::uint64_t> sure = top_paths.estimate(label_of(path));
    const std::uint64_t upper = std::min(sure.upper, path_counts.estimate(path).upper);
    return {.value = upper, .lower = sure.lower, .upper = upper};
  }

  [[nodiscard]] std::size_t memory_bytes() const {
    std::size_t total = 0;
    for_each_sketch([&](auto member) { total += (this->*member).memory_bytes(); });
    return total;
  }

 private:
  template <std::invocable<decltype(&summary::clients)> Visit>
  static void for_each_sketch(Visit visit) {
    visit(&summary::clients);
    visit(&summary::paths);
    visit(&summary::path_counts);
    visit(&summary::top_paths);
    visit(&summary::sizes);
    visit(&summary::lines);
  }

  void add_top_paths(std::span<const std::string_view> rest) {
    while (!rest.empty()) {
      const auto huge = std::ranges::find_if(rest, [](std::string_view path) { return path.size() > max_label_bytes; });
      top_paths.insert_range(std::span(rest.begin(), huge));
      if (huge == rest.end()) {
        return;
      }
      top_paths.insert(label_of(*huge));
      rest = {huge + 1, rest.end()};
    }
  }
};

}  // namespace log_report
