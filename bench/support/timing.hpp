#pragma once

#include <algorithm>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

// Times on a shared machine swing from minute to minute, so the two sides of a race take turns.

namespace inkling::bench {

/// Makes the optimiser believe that `value` is read.
template <class T>
  requires std::is_object_v<T>
void keep(const T& value) {
#if defined(__GNUC__) || defined(__clang__)
  __asm__ volatile("" : : "r"(&value) : "memory");
#else
  static const void* volatile sink;
  sink = &value;
#endif
}

struct side {
  std::function<void()> run;        ///< Timed.
  std::function<void()> prepare{};  ///< Not timed; runs before each `run`.

  [[nodiscard]] double seconds() const {
    if (prepare) {
      prepare();
    }
    const auto start = std::chrono::steady_clock::now();
    run();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
};

/// Medians over the rounds. With no peer, `peer_ns` and `ratio` are 0.
struct outcome {
  double our_ns = 0;
  double peer_ns = 0;
  double ratio = 0;  ///< The peer's time over ours, round by round.
};

inline constexpr int default_rounds = 15;

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// Each `run` does `items` units of work. One more round comes first, to warm up.
inline outcome race(double items, const side& ours, const side& peer = {}, int rounds = default_rounds) {
  std::vector<double> our_times;
  std::vector<double> peer_times;
  std::vector<double> ratios;
  for (int round = 0; round <= rounds; ++round) {
    const double our_time = ours.seconds();
    const double peer_time = peer.run ? peer.seconds() : 0;
    if (round > 0) {
      our_times.push_back(our_time * 1e9 / items);
      peer_times.push_back(peer_time * 1e9 / items);
      ratios.push_back(peer_time / our_time);
    }
  }
  return {.our_ns = median(our_times), .peer_ns = median(peer_times), .ratio = median(ratios)};
}

}  // namespace inkling::bench
