#pragma once

#include <concepts>
#include <ranges>

#include "support/timing.hpp"

namespace inkling::bench {

/// Fills a fresh sketch with `items`, which must outlive the side: in one range call, or one at a time.
template <std::default_initializable Sketch, std::ranges::forward_range Items>
side inserting(const Items& items, bool as_range) {
  return {[&items, as_range] {
    Sketch sketch;
    if (as_range) {
      sketch.insert_range(items);
    } else {
      for (const auto& item : items) {
        sketch.insert(item);
      }
    }
    keep(sketch);
  }};
}

}  // namespace inkling::bench
