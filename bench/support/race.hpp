#pragma once

#include <functional>
#include <string>

#include "support/timing.hpp"

// Each benchmark file registers its races once. The work of setting one up is done only if it is run:
//
//     void add_races() {
//       bench::add_race("bloom_filter/lookup/range/1e5", "Boost.Bloom", [] {
//         ... build both sides ...
//         return bench::race(keys.size(), {[&] { ... }}, {[&] { ... }});
//       });
//     }
//     const bench::registration bloom_filter_races(add_races);

namespace inkling::bench {

/// `name` is the structure, operation, call and size, joined by slashes. `peer` names the other side, and is empty if
/// there is none.
void add_race(const std::string& name, const std::string& peer, std::function<outcome()> run);

struct registration {
  explicit registration(void (*add_races)()) noexcept;
};

}  // namespace inkling::bench
