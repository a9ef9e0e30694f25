#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <inkling/cardinality/detail/loglog_header.hpp>
#include <inkling/cardinality/detail/tokens.hpp>
#include <inkling/core/detail/frame.hpp>
#include <inkling/core/detail/table.hpp>
#include <inkling/simd/dispatch.hpp>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

/// What a sketch's registers say, before a confidence turns it into bounds.
struct register_estimate {
  double value;
  double relative_error;  ///< One standard error.
  double certain;         ///< So many distinct hashes have left a mark.
};

/// The rules of 2^precision packed registers, of `bits` each. The memory is the caller's, and has a word of padding.
///  - `insert(bytes, hash)` says whether a register changed, and `merge(bytes, others)` takes the same precision;
///  - `may_change(bytes, hash)` has no branch, and is false only if `insert` would be;
///  - `for_each_hash(bytes, visit)` gives hashes that would rebuild the registers, at this precision or a lower one;
///  - `useless_zeros(bytes, known)` is a number, `known` or more, such that no hash with fewer leading zeros matters;
///  - `is_sound(bytes)` is true if inserts could have made the registers, and at least one did.
template <class Layout>
concept register_layout = requires(const Layout& layout, std::byte* bytes, std::uint64_t hash) {
  { Layout::bits } -> std::convertible_to<unsigned>;
  { layout.insert(bytes, hash) } -> std::same_as<bool>;
  { layout.may_change(bytes, hash) } -> std::same_as<bool>;
  layout.merge(bytes, bytes);
  { layout.useless_zeros(bytes, 0U) } -> std::same_as<unsigned>;
  { layout.is_sound(bytes) } -> std::same_as<bool>;
  { layout.estimate(bytes) } -> std::same_as<register_estimate>;
};

/// A distinct count that keeps tokens until they would outgrow its registers. Which form it has depends only on the
/// set of tokens and the precision, so neither the order of inserts nor the tree of merges shows in its bytes.
/// For the same reason, whatever has been merged with imported registers counts as imported: those swallow tokens
/// uncounted, so whether the tokens would have been too many depends on when they met.
template <register_layout Layout>
class loglog_state {
 public:
  static constexpr frame_type saved_as{.kind = Layout::kind};

  loglog_state(std::uint64_t precision, resource_ptr resource)
      : words_(resource), precision_(checked_precision(precision)) {}

  loglog_state(const loglog_state& other, resource_ptr resource)
      : words_(other.is_dense() ? other.words_.span() : other.tokens().unordered(), resource),
        ceiling_(other.ceiling_),
        count_(other.count_),
        precision_(other.precision_),
        useless_zeros_(other.useless_zeros_),
        form_(other.form_) {}

  loglog_state(loglog_state&& other) noexcept : words_(other.resource()), precision_(other.precision_) { take(other); }

  loglog_state(const loglog_state&) = delete;
  loglog_state& operator=(const loglog_state&) = delete;
  loglog_state& operator=(loglog_state&&) = delete;
  ~loglog_state() = default;

  /// A dense state whose zeroed registers `fill(bytes)` sets; an empty one if it sets none. A caller that carries on
  /// the registers of a dense state gives that state's `form()`.
  template <std::invocable<std::span<std::byte>> Fill>
  static loglog_state from_packed(std::uint64_t precision, resource_ptr resource, Fill fill,
                                  loglog_form form = loglog_form::imported) {
    loglog_state state = blank_dense(checked_precision(precision), form, resource);
    fill(std::span(state.registers(), state.packed().size()));
    std::uint32_t marks = 0;
    for (const std::uint32_t word : state.words_) {
      marks |= word;
    }
    if (marks == 0) {
      state.clear();
    }
    return state;
  }

  /// The most it ever holds: it starts with nothing.
  static std::size_t heap_bytes_for(std::uint64_t precision) {
    return (register_words(checked_precision(precision)) + 1) * sizeof(std::uint32_t);
  }

  /// As many as fit where the registers will be, up to the count at which adding one is still quick.
  static std::size_t max_tokens(unsigned precision) noexcept {
    constexpr std::size_t most = 393'216;
    return register_words(precision) < most ? register_words(precision) : most;
  }

  [[nodiscard]] unsigned precision() const noexcept { return precision_; }
  [[nodiscard]] Layout layout() const noexcept { return Layout(precision_); }
  [[nodiscard]] loglog_form form() const noexcept { return form_; }
  [[nodiscard]] bool is_dense() const noexcept { return form_ != loglog_form::sparse; }
  [[nodiscard]] bool empty() const noexcept { return !is_dense() && count_ == 0; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return words_.size_bytes(); }
  [[nodiscard]] resource_ptr resource() const noexcept { return words_.resource(); }
  [[nodiscard]] std::string describe() const {
    return concat(
        {"precision ", precision_, is_dense() ? ", dense" : ", sparse", ", estimate ", to_text(estimate({}))});
  }

  /// Only while sparse.
  [[nodiscard]] token_set tokens() const noexcept { return token_set({words_.data(), count_}); }
  /// Only once dense.
  [[nodiscard]] std::span<const std::byte> packed() const noexcept {
    return std::as_bytes(words_.span().first(register_words(precision_)));
  }

  /// Hashes that stand for all that was inserted, at this precision or a lower one.
  template <std::invocable<std::uint64_t> Visitor>
  void for_each_hash(Visitor visit) const {
    if (is_dense()) {
      layout().for_each_hash(registers(), visit);
      return;
    }
    for (const std::uint32_t token : tokens().unordered()) {
      visit(hash_of_token(token));
    }
  }

  INKLING_INLINE bool insert(std::uint64_t hash) {
    if (hash > ceiling_) [[likely]] {
      return false;
    }
    if (!is_dense()) {
      return insert_token(token_of(hash));
    }
    const bool changed = layout().insert(registers(), hash);
    if (changed) {
      count_changes(1);
    }
    return changed;
  }

  [[nodiscard]] std::uint64_t ceiling() const noexcept { return UINT64_MAX >> useless_zeros_; }

  void insert_each(std::span<std::uint64_t> hashes) {
    for (; !hashes.empty() && !is_dense(); hashes = hashes.subspan(1)) {
      insert_token(token_of(hashes.front()));
    }
    // The few that matter are picked out first, since a branch on each hash would be mispredicted for all of them.
    const auto pick = [hashes, rules = layout(), bytes = registers()](auto) INKLING_INLINE_LAMBDA {
      std::size_t picked = 0;
      for (const std::uint64_t hash : hashes) {
        hashes[picked] = hash;
        picked += std::size_t{rules.may_change(bytes, hash)};
      }
      for (const std::uint64_t hash : hashes.first(picked)) {
        rules.insert(bytes, hash);
      }
      return picked;
    };
    count_changes(static_cast<std::uint32_t>(simd::dispatch_narrow(pick)));
  }

  void clear() noexcept {
    loglog_state fresh(precision_, resource());
    take(fresh);
  }

  /// The result has the lower of the two precisions.
  void merge(const loglog_state& other, status& /*outcome*/) {
    const std::uint8_t precision = (std::min)(precision_, other.precision_);
    if (!is_dense() && !other.is_dense() && merge_tokens(other.tokens(), precision)) {
      return;
    }
    if (!is_dense() || precision != precision_) {
      become_dense(precision);
    }
    absorb(other);
  }

  [[nodiscard]] bounded<double> estimate(confidence wanted) const noexcept {
    if (!is_dense()) {
      return tokens().estimate(wanted);
    }
    constexpr double distinct_hashes = 0x1p64;
    const register_estimate found = layout().estimate(registers());
    const auto possible = [&](double count) {
      return count < found.certain ? found.certain : (count < distinct_hashes ? count : distinct_hashes);
    };
    // The estimate's logarithm is much nearer to normal than the estimate is.
    const double reach = std::exp(standard_scores(wanted) * found.relative_error);
    const double value = possible(found.value);
    // Just past the change of form, the registers alone would as often as not say less than the tokens did.
    const double least = form_ == loglog_form::outgrown ? first_dense_count() : 0;
    return {.value = std::fmax(value, least),
            .lower = possible(value / reach),
            .upper = std::fmax(possible(value * reach), least)};
  }

  void save(byte_writer& out) const {
    loglog_header{precision_, visible_form(), is_dense() ? 0 : count_}.save(out);
    if (is_dense()) {
      out.bytes(packed());
    } else {
      tokens().for_each_ascending([&out](std::uint32_t token) { out.fixed(token); });
    }
  }

  static std::optional<loglog_state> load(byte_reader& in, resource_ptr resource) {
    const loglog_header head = loglog_header::load(in, max_tokens);
    loglog_state state(head.precision, resource);
    if (head.form == loglog_form::sparse) {
      state.load_tokens(in, head.tokens);
    } else {
      state.load_registers(in, head.form);
    }
    return in.ok() ? std::optional(std::move(state)) : std::nullopt;
  }

  friend bool operator==(const loglog_state& left, const loglog_state& right) noexcept {
    if (left.precision_ != right.precision_ || left.is_dense() != right.is_dense()) {
      return false;
    }
    return left.is_dense() ? left.words_ == right.words_ &&
                                 (left.form_ == right.form_ || left.visible_form() == right.visible_form())
                           : left.count_ == right.count_ && left.tokens().find_missing(right.tokens()) == 0;
  }

 private:
  static std::uint8_t checked_precision(std::uint64_t precision) {
    return static_cast<std::uint8_t>(checked_count("precision", precision, min_loglog_precision, max_loglog_precision));
  }

  static std::size_t register_words(unsigned precision) noexcept {
    return (std::size_t{Layout::bits} << precision) / 32;
  }

  /// What the sparse form would say of one token more than it holds.
  [[nodiscard]] double first_dense_count() const noexcept { return token_set::likely_keys(max_tokens(precision_) + 1); }

  /// Imported registers that say as much as outgrown ones must are no different, and save and compare as those.
  [[nodiscard]] loglog_form visible_form() const noexcept {
    return form_ == loglog_form::imported && estimate({}).value >= first_dense_count() ? loglog_form::outgrown : form_;
  }

  static loglog_state blank_dense(std::uint8_t precision, loglog_form form, resource_ptr resource) {
    loglog_state state(precision, resource);
    state.words_ = table<std::uint32_t>(register_words(precision) + 1, resource);
    state.form_ = form;
    return state;
  }

  [[nodiscard]] std::byte* registers() noexcept { return reinterpret_cast<std::byte*>(words_.data()); }
  [[nodiscard]] const std::byte* registers() const noexcept {
    return reinterpret_cast<const std::byte*>(words_.data());
  }

  /// Leaves `other` empty.
  void take(loglog_state& other) noexcept {
    words_ = std::move(other.words_);
    ceiling_ = std::exchange(other.ceiling_, UINT64_MAX);
    count_ = std::exchange(other.count_, 0);
    precision_ = other.precision_;
    useless_zeros_ = std::exchange(other.useless_zeros_, std::uint8_t{0});
    form_ = std::exchange(other.form_, loglog_form::sparse);
  }

  /// Makes room for `needed` tokens, and leaves no more than `limit` slots. Ten tokens get 48 bytes.
  void reserve(std::size_t needed, std::size_t limit) {
    if (needed <= words_.size() && words_.size() <= limit) {
      return;
    }
    std::size_t room = 6;
    while (room < needed) {
      room *= 2;
    }
    // An arena keeps every table that was outgrown, so none is made just short of the limit.
    table<std::uint32_t> roomier(room + room / 2 < limit ? room : limit, uninitialized, resource());
    if (count_ != 0) {
      std::memcpy(roomier.data(), words_.data(), count_ * sizeof(std::uint32_t));
    }
    words_ = std::move(roomier);
  }

  INKLING_NOINLINE bool insert_token(std::uint32_t token) {
    if (tokens().contains(token)) {
      return false;
    }
    if (count_ < max_tokens(precision_)) {
      reserve(count_ + 1, max_tokens(precision_));
      token_set::add(words_.data(), count_++, token);
    } else {
      become_dense(precision_);
      layout().insert(registers(), hash_of_token(token));
    }
    return true;
  }

  /// False, with no change, if the union has too many.
  bool merge_tokens(token_set theirs, std::uint8_t precision) {
    std::uint32_t few[256];
    const std::size_t missing = tokens().find_missing(theirs, few);
    const std::size_t total = count_ + missing;
    if (total > max_tokens(precision)) {
      return false;
    }
    reserve(total, max_tokens(precision));
    precision_ = precision;
    const std::uint32_t* next = missing <= std::size(few) ? few : theirs.unordered().data();
    for (; count_ < total; ++next) {
      if (!tokens().contains(*next)) {
        token_set::add(words_.data(), count_++, *next);
      }
    }
    return true;
  }

  INKLING_NOINLINE void become_dense(std::uint8_t precision) {
    loglog_state dense = blank_dense(precision, loglog_form::outgrown, resource());
    dense.absorb(*this);
    take(dense);
  }

  /// This is dense, and `other` is at least as precise.
  INKLING_NOINLINE void absorb(const loglog_state& other) noexcept {
    if (other.form_ == loglog_form::imported) {
      form_ = loglog_form::imported;
    }
    if (other.is_dense() && other.precision_ == precision_) {
      layout().merge(registers(), other.registers());
      count_ = 0;
    } else {
      other.for_each_hash([rules = layout(), bytes = registers()](std::uint64_t hash) { rules.insert(bytes, hash); });
    }
  }

  INKLING_INLINE void count_changes(std::uint32_t changes) noexcept {
    if (changes > count_) [[unlikely]] {
      lower_ceiling();
    } else {
      count_ -= changes;
    }
  }

  INKLING_NOINLINE void lower_ceiling() noexcept {
    useless_zeros_ = static_cast<std::uint8_t>(layout().useless_zeros(registers(), useless_zeros_));
    // Until it rejects seven hashes in eight, a ceiling costs single inserts more in mispredicted branches than it
    // saves.
    ceiling_ = useless_zeros_ < 3 ? UINT64_MAX : UINT64_MAX >> useless_zeros_;
    count_ = layout().changes_between_scans();
  }

  void load_registers(byte_reader& in, loglog_form form) {
    const std::span<const std::byte> saved = in.bytes(register_words(precision_), sizeof(std::uint32_t));
    if (in.ok()) {
      become_dense(precision_);
      form_ = form;
      std::memcpy(registers(), saved.data(), saved.size());
      in.require(layout().is_sound(registers()),
                 {"the registers are all zero, or one holds a value that no key gives at "
                  "precision ",
                  precision_});
    }
  }

  void load_tokens(byte_reader& in, std::uint32_t count) {
    if (!in.holds(count, sizeof(std::uint32_t))) {
      return;
    }
    words_ = table<std::uint32_t>(count, uninitialized, resource());
    in.array(words_.span());
    count_ = count;
    for (std::size_t index = 0; index < count; ++index) {
      if (zeros_of_token(words_[index]) > max_token_zeros || (index > 0 && words_[index] <= words_[index - 1])) {
        in.refuse({"token ", index, " is ", words_[index], "; tokens must rise, and count at most ", max_token_zeros,
                   " zeros"});
        return;
      }
    }
  }

  table<std::uint32_t> words_;          // tokens, or registers and a word of padding
  std::uint64_t ceiling_ = UINT64_MAX;  // for single inserts: `ceiling()`, once it is low enough to pay
  std::uint32_t count_ = 0;             // of tokens; once dense, of the changes left until the ceiling is lowered
  std::uint8_t precision_;
  std::uint8_t useless_zeros_ = 0;  // no hash with fewer can change a register; it may lag
  loglog_form form_ = loglog_form::sparse;
};

}}}  // namespace inkling::v1::detail
