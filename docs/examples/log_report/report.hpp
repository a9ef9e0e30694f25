#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "exact.hpp"
#include "options.hpp"
#include "summary.hpp"

namespace log_report {

/// 1234567 as "1,234,567".
template <class Number>
  requires std::is_arithmetic_v<Number>
std::string grouped(Number number) {
  std::ostringstream digits;
  digits << std::fixed << std::setprecision(0) << number;
  std::string text = digits.str();
  for (std::size_t end = text.size(); end > 3; end -= 3) {
    text.insert(end - 3, 1, ',');
  }
  return text;
}

/// Rounds outward, so that the printed bounds hold whatever the real ones do.
inline inkling::bounded<double> whole(const inkling::bounded<double>& estimate) {
  return {std::round(estimate.value), std::floor(estimate.lower), std::ceil(estimate.upper)};
}

/// Prints the answers, one a row: estimate, bounds, the exact answer if there is one, and the question.
class report {
 public:
  report(const summary& sketches, const exact_answers* exact) noexcept : sketches_(&sketches), exact_(exact) {}

  void print(const options& chosen) const {
    const inkling::confidence level{0.99};
    columns("estimate", "at least", "at most", "exact", "");
    row(sketches_->lines.estimate("requests"), &exact_answers::requests, "requests");
    row(whole(sketches_->clients.estimate(level)), &exact_answers::clients, "distinct clients");
    row(whole(sketches_->paths.estimate(level)), &exact_answers::paths, "distinct paths");
    print_top_paths(chosen.top);
    std::cout << (chosen.paths.empty() ? "" : "\nPaths asked for\n");
    for (const std::string_view path : chosen.paths) {
      path_row(sketches_->count_of(path), label_of(path));
    }
    print_sizes();
    std::cout << "\nThe bounds on distinct counts hold 99 times in 100; all others always hold.\n";
  }

 private:
  void columns(std::string_view value, std::string_view lower, std::string_view upper, std::string_view exact,
               std::string_view label) const {
    for (const std::string_view cell : {value, lower, upper}) {
      std::cout << ' ' << std::setw(13) << cell;
    }
    if (exact_ != nullptr) {
      std::cout << ' ' << std::setw(13) << exact;
    }
    std::cout << (label.empty() ? "" : "  ") << example::printable(label) << '\n';
  }

  template <std::copyable T, std::invocable<const exact_answers&> Ask>
  void row(const inkling::bounded<T>& estimate, Ask ask, std::string_view label) const {
    columns(grouped(estimate.value), grouped(estimate.lower), grouped(estimate.upper),
            exact_ != nullptr ? grouped(std::invoke(ask, *exact_)) : "", label);
  }

  void path_row(const inkling::bounded<std::uint64_t>& count, const std::string& label) const {
    row(count, [&label](const exact_answers& exact) { return exact.count_of(label); }, label);
  }

  void print_top_paths(std::size_t count) const {
    std::cout << (count == 0 ? "" : "\nTop paths\n");
    std::vector<std::pair<std::string, inkling::bounded<std::uint64_t>>> rows;
    for (const auto& [label, estimate] : sketches_->top_paths.top(count)) {
      rows.emplace_back(label, label.size() > max_label_bytes ? estimate : sketches_->count_of(label));
    }
    std::ranges::sort(rows, [](const auto& left, const auto& right) {
      return left.second != right.second ? left.second > right.second : left.first < right.first;
    });
    for (const auto& [label, estimate] : rows) {
      path_row(estimate, label);
    }
  }

  void print_sizes() const {
    constexpr std::pair<std::uint64_t, std::string_view> per_milles[] = {
        {500, "p50"}, {900, "p90"}, {990, "p99"}, {999, "p99.9"}};
    const inkling::ddsketch<double>& sizes = sketches_->sizes;
    std::cout << "\nResponse size in bytes\n";
    row(inkling::bounded<std::uint64_t>{sizes.count(), sizes.count(), sizes.count()}, &exact_answers::sizes,
        "responses with a size");
    if (sizes.empty()) {
      return;
    }
    for (const std::pair<std::uint64_t, std::string_view>& share : per_milles) {
      row(
          whole(sizes.quantile(static_cast<double>(share.first) / 1000)),
          [&share](const exact_answers& exact) { return exact.size_at(share.first); }, share.second);
    }
    row(
        inkling::bounded<double>{sizes.max(), sizes.max(), sizes.max()},
        [](const exact_answers& exact) { return exact.size_at(1000); }, "max");
  }

  const summary* sketches_;
  const exact_answers* exact_;
};

}  // namespace log_report
