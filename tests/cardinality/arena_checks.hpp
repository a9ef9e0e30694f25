#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/core/concepts.hpp>
#include <memory_resource>

#include "support/catch.hpp"

namespace inkling::test {

/// Adds up all that was ever asked of it, which is what a monotonic arena would hold.
class tallying_resource final : public std::pmr::memory_resource {
 public:
  [[nodiscard]] std::size_t total_bytes() const noexcept { return total_; }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    total_ += bytes;
    return arena_.allocate(bytes, alignment);
  }
  void do_deallocate(void* /*memory*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {}
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::pmr::monotonic_buffer_resource arena_{std::pmr::new_delete_resource()};
  std::size_t total_ = 0;
};

/// Merges of small, growing and repeated parts, with and without inserts between them.
template <cardinality_sketch S>
void check_growth_in_an_arena(const typename S::options& options) {
  for (const std::uint64_t part_keys : {1U, 40U, 700U}) {
    for (const bool inserts : {false, true}) {
      CAPTURE(part_keys, inserts);
      tallying_resource arena;
      S total(options, {}, &arena);
      S part(options);
      int too_large = 0;
      for (std::uint64_t round = 0; round < 150; ++round) {
        if (round % 10 == 0) {
          part.clear();
        }
        for (std::uint64_t key = 0; key < part_keys; ++key) {
          part.insert(round * part_keys + key);
        }
        total.merge(part);
        total.merge(part);
        if (inserts) {
          total.insert(~round);
        }
        too_large += arena.total_bytes() <= 4 * total.memory_bytes() ? 0 : 1;
      }
      CHECK(too_large == 0);
    }
  }
}

}  // namespace inkling::test
