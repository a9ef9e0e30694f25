#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/table.hpp>
#include <inkling/simd/dispatch.hpp>
#include <memory_resource>
#include <vector>

#include "support/timing.hpp"

namespace inkling::bench {

/// What the caches and memory alone cost a filter: scattered reads or writes of a table, with no key and no hash.
class bare_accesses {
 public:
  explicit bare_accesses(std::size_t table_bytes) : words_(table_bytes / 4, std::pmr::get_default_resource()) {
    std::ranges::fill(words_.span(), 2U);  // so that no two pages share memory
    scatter places;
    for (std::uint32_t& place : listed_) {
      place = static_cast<std::uint32_t>(places.next(words_.size()));
    }
  }

  side repeated(std::size_t count, bool writes) {
    return {[this, count, writes] { keep(writes ? run<true>(count) : run<false>(count)); }};
  }

 private:
  /// A sequence whose step keeps changing, so that the CPU has no stride to learn.
  struct scatter {
    std::uint64_t position = 0;
    std::uint64_t step = 0;

    std::size_t next(std::size_t count) noexcept {
      step += detail::golden_step;
      position += step;
      return detail::to_size((position >> 32) * count >> 32);
    }
  };

  template <bool Writes>
  std::uint32_t run(std::size_t count) noexcept {
    std::uint32_t* const words = words_.data();
    const std::size_t size = words_.size();
    std::uint32_t sum = 0;
    const auto touch = [&](std::size_t place) { Writes ? words[place] |= 1 : sum += words[place]; };
    if (4 * size <= detail::simd::cached_table_bytes) {  // working out a place would take longer than the access
      for (std::size_t done = 0; done < count; done += listed_.size()) {
        const std::uint32_t* const places = listed_.data();
        INKLING_UNROLL
        for (std::size_t index = 0, end = std::min(listed_.size(), count - done); index < end; ++index) {
          touch(places[index]);
        }
      }
      return sum;
    }
    scatter now;
    scatter later;
    for (int lead = 0; lead < 128; ++lead) {
      later.next(size);
    }
    for (std::size_t index = 0; index < count; ++index) {
      detail::simd::prefetch(words + later.next(size));
      touch(now.next(size));
    }
    return sum;
  }

  detail::table<std::uint32_t> words_;
  std::vector<std::uint32_t> listed_ = std::vector<std::uint32_t>(16'384);
};

}  // namespace inkling::bench
