#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <inkling/core/detail/table.hpp>
#include <memory_resource>
#include <new>
#include <type_traits>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

/// The memory of a `list`. It is untyped, so that a file compiles it once for all its lists.
class list_storage {
 public:
  explicit list_storage(resource_ptr resource) noexcept : resource_(resource) {}
  list_storage(list_storage&& other) noexcept : data_(other.data_), bytes_(other.bytes_), resource_(other.resource_) {
    other.data_ = nullptr;
    other.bytes_ = 0;
  }
  list_storage(const list_storage&) = delete;
  list_storage& operator=(const list_storage&) = delete;
  list_storage& operator=(list_storage&&) = delete;
  ~list_storage() { release(); }

  [[nodiscard]] void* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }
  [[nodiscard]] resource_ptr resource() const noexcept { return resource_; }

  /// Takes new memory for `count` elements, at least one, and copies the first `kept` bytes to it.
  INKLING_NOINLINE void reallocate(std::uint64_t count, std::size_t element_bytes, std::size_t kept) {
    const std::size_t bytes = checked_table_bytes(count, element_bytes);
    void* const data = resource_->allocate(bytes);
    if (kept != 0) {
      std::memcpy(data, data_, kept);
    }
    release();
    data_ = data;
    bytes_ = bytes;
  }

  INKLING_NOINLINE void release() noexcept {
    if (data_ != nullptr) {
      resource_->deallocate(data_, bytes_);
    }
    data_ = nullptr;
    bytes_ = 0;
  }

  /// Both are on one resource.
  void swap(list_storage& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
  }

 private:
  void* data_ = nullptr;
  std::size_t bytes_ = 0;
  resource_ptr resource_;
};

template <class T>
concept list_element = std::is_move_constructible_v<T> && alignof(T) <= alignof(std::max_align_t);

/// The part of `std::pmr::vector` that the structures need, which compiles in a fraction of its time. A call that
/// throws leaves the elements as they were. As with a `table`, copying is explicit and names the resource.
template <list_element T>
class list {
 public:
  explicit list(resource_ptr resource) noexcept : storage_(resource) {}

  /// An element that takes a resource after the original gets this one.
  list(const list& other, resource_ptr resource) : list(resource) {
    reserve(other.size_);
    for (const T& element : other) {
      if constexpr (!takes_allocator && std::is_constructible_v<T, const T&, resource_ptr>) {
        emplace_back(element, resource);
      } else {
        emplace_back(element);
      }
    }
  }

  list(list&& other) noexcept : storage_(std::move(other.storage_)), size_(other.size_) { other.size_ = 0; }
  list(const list&) = delete;
  list& operator=(const list&) = delete;
  list& operator=(list&&) = delete;
  ~list() { truncate(0); }

  [[nodiscard]] T* data() noexcept { return static_cast<T*>(storage_.data()); }
  [[nodiscard]] const T* data() const noexcept { return static_cast<const T*>(storage_.data()); }
  [[nodiscard]] T* begin() noexcept { return data(); }
  [[nodiscard]] const T* begin() const noexcept { return data(); }
  [[nodiscard]] T* end() noexcept { return data() + size_; }
  [[nodiscard]] const T* end() const noexcept { return data() + size_; }
  [[nodiscard]] T& operator[](std::size_t index) noexcept { return data()[index]; }
  [[nodiscard]] const T& operator[](std::size_t index) const noexcept { return data()[index]; }
  [[nodiscard]] T& back() noexcept { return data()[size_ - 1]; }
  [[nodiscard]] const T& back() const noexcept { return data()[size_ - 1]; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] std::size_t capacity() const noexcept { return storage_.bytes() / sizeof(T); }
  /// Without what the elements own.
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return storage_.bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return storage_.resource(); }

  void reserve(std::uint64_t count) {
    if (count > capacity()) {
      reallocate(count);
    }
  }

  /// No argument may refer to an element, since growing moves them.
  template <class... Arguments>
    requires std::is_constructible_v<T, Arguments...>
  void emplace_back(Arguments&&... arguments) {
    if (size_ * sizeof(T) == storage_.bytes()) [[unlikely]] {
      reallocate(size_ == 0 ? 1 : 2 * std::uint64_t{size_});
    }
    if constexpr (takes_allocator) {
      allocator(resource()).construct(end(), static_cast<Arguments&&>(arguments)...);
    } else {
      ::new (static_cast<void*>(end())) T(static_cast<Arguments&&>(arguments)...);
    }
    ++size_;
  }

  void pop_back() noexcept { data()[--size_].~T(); }

  /// Keeps the first `count` elements, and all the memory.
  void truncate(std::size_t count) noexcept {
    if constexpr (!std::is_trivially_destructible_v<T>) {
      while (size_ > count) {
        pop_back();
      }
    }
    size_ = count;
  }

  /// Gives the memory back too.
  void clear() noexcept {
    truncate(0);
    storage_.release();
  }

  /// Both are on one resource.
  void swap(list& other) noexcept {
    storage_.swap(other.storage_);
    std::swap(size_, other.size_);
  }

  friend bool operator==(const list& left, const list& right) {
    bool same = left.size_ == right.size_;
    for (std::size_t index = 0; same && index < left.size_; ++index) {
      same = left[index] == right[index];
    }
    return same;
  }

 private:
  using allocator = std::pmr::polymorphic_allocator<>;
  // As in a `std::pmr` container, a `std::pmr::string` lives on the list's resource, also as a member of a pair.
  static constexpr bool takes_allocator = std::uses_allocator_v<T, allocator> || requires { typename T::second_type; };

  void reallocate(std::uint64_t count) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      storage_.reallocate(count, sizeof(T), size_ * sizeof(T));
    } else {
      move_to_larger(count);
    }
  }

  INKLING_NOINLINE void move_to_larger(std::uint64_t count) {
    list larger(resource());
    larger.storage_.reallocate(count, sizeof(T), 0);
    for (; larger.size_ < size_; ++larger.size_) {
      ::new (static_cast<void*>(larger.end())) T(std::move_if_noexcept(data()[larger.size_]));
    }
    swap(larger);
  }

  list_storage storage_;
  std::size_t size_ = 0;
};

}}}  // namespace inkling::v1::detail
