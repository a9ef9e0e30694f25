#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <future>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "aggregation.hpp"

namespace group_by {

/// The results of `work(0)` up to `work(count - 1)`, each run on a thread of its own.
template <std::invocable<std::size_t> Work>
auto in_parallel(std::size_t count, const Work& work) {
  using result = std::invoke_result_t<Work, std::size_t>;
  std::vector<std::future<result>> running;
  running.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    running.push_back(std::async(std::launch::async, std::cref(work), index));
  }
  std::vector<result> results;
  results.reserve(count);
  for (std::future<result>& each : running) {
    results.push_back(each.get());
  }
  return results;
}

/// An aggregation for each thread. Tasks go to them in turn, so that the same input always gives the same answers.
class workers {
 public:
  workers(const query& asked, std::size_t count) : asked_(&asked), tasks_(count) {
    for (std::size_t part = 0; part < count; ++part) {
      parts_.emplace_back(asked, part, count);
    }
  }

  /// Waits until the next aggregation is free. It throws what that one's last task threw.
  void start(std::function<void(aggregation&)> task) {
    const std::size_t part = wait_for_next();
    tasks_[part] = std::async(std::launch::async, std::move(task), std::ref(parts_[part]));
  }

  /// Each thread sends the others their groups as bytes, merges what it is sent, and answers for its own groups.
  [[nodiscard]] std::vector<group_answers> finish() && {
    for (std::size_t left = parts_.size(); left > 0; --left) {
      wait_for_next();
    }
    const std::vector<std::vector<partial_states>> sent =
        in_parallel(parts_.size(), [this](std::size_t part) { return parts_[part].save_for_others(); });
    const auto answer = [&](std::size_t part) {
      aggregation own = std::move(parts_[part]);  // so that this thread frees it too
      for (const std::vector<partial_states>& from_one : sent) {
        own.merge(from_one[part]);
      }
      return own.answers(*asked_);
    };
    std::vector<std::vector<group_answers>> shares = in_parallel(parts_.size(), answer);
    std::vector<group_answers> all = std::move(shares.front());
    for (std::vector<group_answers>& share : std::span(shares).subspan(1)) {
      std::ranges::move(share, std::back_inserter(all));
    }
    return all;
  }

 private:
  std::size_t wait_for_next() {
    const std::size_t part = std::exchange(next_part_, (next_part_ + 1) % parts_.size());
    if (tasks_[part].valid()) {
      tasks_[part].get();
    }
    return part;
  }

  const query* asked_;
  std::vector<aggregation> parts_;
  std::vector<std::future<void>> tasks_;  // after `parts_`, so that they end before it is destroyed
  std::size_t next_part_ = 0;
};

}  // namespace group_by
