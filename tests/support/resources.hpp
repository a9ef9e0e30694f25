#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <new>

namespace inkling::test {

/// Hands out dirty memory, counts it, and fails when told to.
class watched_resource final : public std::pmr::memory_resource {
 public:
  /// The next `count` allocations succeed, and all later ones throw std::bad_alloc.
  void fail_after(std::size_t count) noexcept { allowed_ = count; }
  void never_fail() noexcept { allowed_ = SIZE_MAX; }

  [[nodiscard]] std::size_t allocations() const noexcept { return allocations_; }
  [[nodiscard]] std::size_t bytes_in_use() const noexcept { return in_use_; }
  [[nodiscard]] std::size_t peak_bytes() const noexcept { return peak_; }
  /// All that was ever handed out: what an arena would have grown to.
  [[nodiscard]] std::size_t total_bytes() const noexcept { return total_; }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (allowed_ == 0) {
      throw std::bad_alloc();
    }
    --allowed_;
    void* const memory = std::pmr::new_delete_resource()->allocate(bytes, alignment);
    ++allocations_;
    in_use_ += bytes;
    total_ += bytes;
    peak_ = (std::max)(peak_, in_use_);
    return std::memset(memory, 0xA5, bytes);
  }

  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override {
    in_use_ -= bytes;
    std::pmr::new_delete_resource()->deallocate(memory, bytes, alignment);
  }

  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::size_t allowed_ = SIZE_MAX;
  std::size_t allocations_ = 0;
  std::size_t in_use_ = 0;
  std::size_t peak_ = 0;
  std::size_t total_ = 0;
};

/// Replaces the default resource for as long as it lives.
class default_resource_scope {
 public:
  explicit default_resource_scope(std::pmr::memory_resource* resource) noexcept
      : before_(std::pmr::set_default_resource(resource)) {}
  default_resource_scope(const default_resource_scope&) = delete;
  default_resource_scope& operator=(const default_resource_scope&) = delete;
  ~default_resource_scope() { std::pmr::set_default_resource(before_); }

 private:
  std::pmr::memory_resource* before_;
};

}  // namespace inkling::test
