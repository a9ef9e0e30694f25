#pragma once

#include <cstdint>
#include <inkling/reconciliation/detail/riblt/coded_set.hpp>
#include <inkling/reconciliation/detail/riblt/riblt_batch_state.hpp>
#include <string>
#include <string_view>

namespace inkling { inline namespace v1 { namespace detail {

template <riblt_key Key>
class riblt_encoder_state {
 public:
  using options = riblt_options;
  static constexpr structure_kind kind = structure_kind::none;
  static constexpr std::string_view name = "riblt_encoder";

  riblt_encoder_state(const options& goal, resource_ptr resource) : set_(goal, resource) {}
  riblt_encoder_state(const riblt_encoder_state& other, resource_ptr resource)
      : set_(other.set_, resource), position_(other.position_) {}

  [[nodiscard]] coded_set<Key>& set() noexcept { return set_; }
  [[nodiscard]] options parameters() const noexcept { return set_.parameters(); }
  [[nodiscard]] std::uint64_t position() const noexcept { return position_; }
  [[nodiscard]] std::size_t size() const noexcept { return set_.members().size(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return set_.heap_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return set_.resource(); }
  [[nodiscard]] std::string describe() const {
    return concat({size(), " keys, ", position_, " ", code_name(parameters().irregular), " symbols sent"});
  }

  riblt_symbol<Key> next() {
    set_.cover(position_, 1, advice);
    riblt_symbol<Key> symbol = symbol_at(position_);
    ++position_;
    return symbol;
  }

  riblt_batch_state<Key> next(std::uint64_t count) {
    set_.cover(position_, count, advice);
    set_.cover(0, 1, advice);  // every key is in the first symbol, which so names the set
    list<riblt_symbol<Key>> symbols(resource());
    symbols.reserve(count);
    while (symbols.size() < count) {
      symbols.emplace_back(symbol_at(position_ + symbols.size()));
    }
    return {parameters().irregular,
            std::exchange(position_, position_ + count),
            {size(), set_[0].checksum},
            std::move(symbols)};
  }

  void rewind() noexcept { position_ = 0; }

  void clear() noexcept {
    set_.clear();
    rewind();
  }

  friend bool operator==(const riblt_encoder_state& left, const riblt_encoder_state& right) noexcept {
    return left.parameters() == right.parameters() && left.position_ == right.position_ &&
           left.set_.members() == right.set_.members();
  }

 private:
  static constexpr const char* advice = "raise it on both sides for a larger difference, or rewind for a new peer";

  [[nodiscard]] riblt_symbol<Key> symbol_at(std::uint64_t position) const {
    const riblt_cell<Key>& cell = set_[to_size(position)];
    return {cell.sum.value(), cell.checksum, cell.count};
  }

  coded_set<Key> set_;
  std::uint64_t position_ = 0;
};

}}}  // namespace inkling::v1::detail
