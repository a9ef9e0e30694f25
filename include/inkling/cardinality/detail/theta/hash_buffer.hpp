#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace inkling { inline namespace v1 { namespace detail {

/// Scratch memory for hashes, which is on the stack while they are few. It starts uninitialised.
class hash_buffer {
 public:
  explicit hash_buffer(std::size_t count) : heap_(count > stack_count ? new std::uint64_t[count] : nullptr) {}

  [[nodiscard]] std::uint64_t* data() noexcept { return heap_ ? heap_.get() : stack_; }

 private:
  static constexpr std::size_t stack_count = 128;

  std::unique_ptr<std::uint64_t[]> heap_;
  std::uint64_t stack_[stack_count];
};

}}}  // namespace inkling::v1::detail
