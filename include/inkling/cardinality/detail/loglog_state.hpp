#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <inkling/cardinality/detail/loglog_header.hpp>
#include <inkling/cardinality/detail/register_bank.hpp>
#include <inkling/cardinality/detail/token_table.hpp>
#include <inkling/core/detail/frame.hpp>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

/// What a sketch or a payload holds, where it lies.
struct loglog_view {
  std::uint8_t precision;
  loglog_form form;
  token_sequence tokens;                 ///< If sparse.
  std::span<const std::byte> registers;  ///< If dense.
};

/// A distinct count that keeps tokens until they would outgrow its registers: the first few in the object itself, and
/// then in a table. Which form it has depends only on the set of tokens and the precision, so neither the order of
/// inserts nor the tree of merges shows in its bytes.
/// For the same reason, whatever has been merged with imported registers counts as imported: those swallow tokens
/// uncounted, so whether the tokens would have been too many depends on when they met.
template <register_layout Layout>
class loglog_state {
  using bank = register_bank<Layout>;

 public:
  static constexpr frame_type saved_as{.kind = Layout::kind};

  loglog_state(std::uint64_t precision, resource_ptr resource)
      : resource_(resource), precision_(checked_precision(precision)) {}

  loglog_state(const loglog_state& other, resource_ptr resource) : loglog_state(other.precision_, resource) {
    if (other.is_dense()) {
      contents_ = {.registers = other.contents_.registers.copy(resource)};
      form_ = other.form_;
      ceiling_ = other.ceiling_;
    } else {
      assign_tokens(other.tokens(), other.token_count_);
    }
  }

  loglog_state(loglog_state&& other) noexcept : resource_(other.resource_), precision_(other.precision_) {
    swap(other);
  }

  loglog_state(const loglog_state&) = delete;
  loglog_state& operator=(const loglog_state&) = delete;
  loglog_state& operator=(loglog_state&&) = delete;

  ~loglog_state() {
    if (is_dense()) {
      contents_.registers.release(resource_);
    } else if (has_table_) {
      resource_->deallocate(contents_.table.cells, heap_bytes(), alignof(std::uint32_t));
    }
  }

  /// A dense state whose zeroed registers `fill(bytes)` sets; an empty one if it sets none. A caller that carries on
  /// the registers of a dense state gives that state's `form()`.
  template <std::invocable<std::span<std::byte>> Fill>
  static loglog_state from_packed(std::uint64_t precision, resource_ptr resource, Fill fill,
                                  loglog_form form = loglog_form::imported) {
    loglog_state state = blank_dense(precision, form, resource);
    if (!state.contents_.registers.assign(fill)) {
      state.clear();
    }
    return state;
  }

  /// The most it ever holds: it starts with nothing.
  static std::size_t heap_bytes_for(std::uint64_t precision) {
    return bank::heap_bytes_for(checked_precision(precision));
  }

  /// As many as fit where the registers will be, up to the count at which adding one is still quick.
  static std::size_t max_tokens(unsigned precision) noexcept {
    return std::min<std::size_t>(bank::packed_bytes(precision) / sizeof(std::uint32_t), 393'216);
  }

  [[nodiscard]] unsigned precision() const noexcept { return precision_; }
  [[nodiscard]] Layout layout() const noexcept { return Layout(precision_); }
  [[nodiscard]] loglog_form form() const noexcept { return form_; }
  [[nodiscard]] bool is_dense() const noexcept { return form_ != loglog_form::sparse; }
  [[nodiscard]] bool empty() const noexcept { return !is_dense() && token_count_ == 0; }
  [[nodiscard]] resource_ptr resource() const noexcept { return resource_; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept {
    if (is_dense()) {
      return bank::heap_bytes_for(precision_);
    }
    return has_table_ ? cells().size_bytes() : 0;
  }
  [[nodiscard]] std::string describe() const {
    return concat(
        {"precision ", precision_, is_dense() ? ", dense" : ", sparse", ", estimate ", to_text(estimate({}))});
  }

  /// Only while sparse.
  [[nodiscard]] token_sequence tokens() const noexcept { return {cells(), token_count_}; }
  /// Only once dense.
  [[nodiscard]] std::span<const std::byte> packed() const noexcept { return contents_.registers.packed(); }

  /// Hashes that stand for all that was inserted, at this precision or a lower one.
  template <std::invocable<std::uint64_t> Visitor>
  void for_each_hash(Visitor visit) const {
    if (is_dense()) {
      layout().for_each_hash(packed().data(), visit);
    } else {
      tokens().for_each([&visit](std::uint32_t token) { visit(hash_of_token(token)); });
    }
  }

  INKLING_INLINE void prefetch(std::uint64_t hash) const noexcept {
    if (has_table_) {
      contents_.table.prefetch(address_of(hash), token_count_);
    } else if (is_dense()) {
      contents_.registers.prefetch(hash);
    }
  }

  INKLING_INLINE bool insert(std::uint64_t hash) {
    if (hash > ceiling_) [[likely]] {
      return false;
    }
    if (!is_dense()) {
      return insert_sparse(hash);
    }
    return contents_.registers.needs(hash) && insert_dense(hash);
  }

  [[nodiscard]] std::uint64_t ceiling() const noexcept {
    return is_dense() ? contents_.registers.ceiling() : UINT64_MAX;
  }

  void insert_each(std::span<std::uint64_t> hashes) {
    for (; !hashes.empty() && !is_dense(); hashes = hashes.subspan(1)) {
      insert_sparse(hashes.front());
    }
    if (is_dense()) {
      contents_.registers.insert_each(
          hashes, [](std::uint64_t hash) INKLING_INLINE_LAMBDA { return hash; }, hashes.data());
      adopt_ceiling();
    }
  }

  void clear() noexcept { loglog_state(precision_, resource_).swap(*this); }

  /// The result has the lower of the two precisions, so nothing is refused.
  void merge(const loglog_state& other, status& /*outcome*/) { merge(other.view()); }

  void merge_saved(byte_reader& in) {
    const loglog_view saved = parse(in);
    if (in.finish()) {
      merge(saved);
    }
  }

  [[nodiscard]] bounded<double> estimate(confidence wanted) const noexcept {
    if (!is_dense()) {
      return estimate_from_tokens(token_count_, wanted);
    }
    const register_estimate found = contents_.registers.estimate();
    constexpr double distinct_hashes = 0x1p64;
    const auto possible = [&](double count) { return std::clamp(count, found.certain, distinct_hashes); };
    // The estimate's logarithm is much nearer to normal than the estimate is.
    const double reach = std::exp(standard_scores(wanted) * found.relative_error);
    const double value = possible(found.value);
    // Just past the change of form, the registers alone would as often as not say less than the tokens did.
    const double least = form_ == loglog_form::outgrown ? first_dense_count() : 0;
    return {.value = (std::max)(value, least),
            .lower = possible(value / reach),
            .upper = (std::max)(possible(value * reach), least)};
  }

  void save(byte_writer& out) const {
    loglog_header{precision_, visible_form(), token_count_}.save(out);
    if (is_dense()) {
      out.bytes(packed());
    } else {
      tokens().for_each_run([&out](token_run run) { out.array(run); });
    }
  }

  static std::optional<loglog_state> load(byte_reader& in, resource_ptr resource) {
    const loglog_view saved = parse(in);
    if (!in.ok()) {
      return std::nullopt;
    }
    if (saved.form != loglog_form::sparse) {
      const auto fill = [&](std::span<std::byte> bytes) {
        std::memcpy(bytes.data(), saved.registers.data(), bytes.size());
      };
      return from_packed(saved.precision, resource, fill, saved.form);
    }
    loglog_state state(saved.precision, resource);
    state.assign_tokens(saved.tokens, saved.tokens.size());
    return state;
  }

  friend bool operator==(const loglog_state& left, const loglog_state& right) noexcept {
    if (left.precision_ != right.precision_ || left.is_dense() != right.is_dense()) {
      return false;
    }
    if (!left.is_dense()) {
      missing_tokens missing;
      left.find_missing(right.tokens(), missing);
      return left.token_count_ == right.token_count_ && missing.count == 0;
    }
    return std::memcmp(left.packed().data(), right.packed().data(), left.packed().size()) == 0 &&
           (left.form_ == right.form_ || left.visible_form() == right.visible_form());
  }

 private:
  static constexpr std::size_t few_cells = 6;

  union contents {
    std::array<std::uint32_t, few_cells> few;  // a short table
    token_table table;
    bank registers;
  };

  static std::uint8_t checked_precision(std::uint64_t precision) {
    return static_cast<std::uint8_t>(checked_count("precision", precision, min_loglog_precision, max_loglog_precision));
  }

  static loglog_state blank_dense(std::uint64_t precision, loglog_form form, resource_ptr resource) {
    loglog_state state(precision, resource);
    state.contents_ = {.registers = bank::allocate(state.precision_, resource)};
    state.form_ = form;
    return state;
  }

  static loglog_view parse(byte_reader& in) {
    const loglog_header head = loglog_header::load(in, max_tokens);
    loglog_view saved{static_cast<std::uint8_t>(head.precision), head.form, {}, {}};
    if (head.form == loglog_form::sparse) {
      saved.tokens = token_sequence::parse(in, head.tokens);
    } else {
      saved.registers = in.bytes(bank::packed_bytes(head.precision));
      if (in.ok() && !Layout(head.precision).is_sound(saved.registers.data())) {
        in.refuse({"the registers are all zero, or one holds a value that no key gives at precision ", head.precision});
      }
    }
    return saved;
  }

  [[nodiscard]] loglog_view view() const noexcept {
    return is_dense() ? loglog_view{precision_, form_, {}, packed()} : loglog_view{precision_, form_, tokens(), {}};
  }

  /// What the sparse form would say of one token more than it holds.
  [[nodiscard]] double first_dense_count() const noexcept { return keys_behind(max_tokens(precision_) + 1); }

  /// Imported registers that say as much as outgrown ones must are no different, and save and compare as those.
  [[nodiscard]] loglog_form visible_form() const noexcept {
    return form_ == loglog_form::imported && estimate({}).value >= first_dense_count() ? loglog_form::outgrown : form_;
  }

  /// Both have one resource.
  void swap(loglog_state& other) noexcept {
    std::swap(ceiling_, other.ceiling_);
    std::swap(token_count_, other.token_count_);
    std::swap(precision_, other.precision_);
    std::swap(form_, other.form_);
    std::swap(has_table_, other.has_table_);
    std::swap(contents_, other.contents_);
  }

  void merge(const loglog_view& other) {
    const std::uint8_t precision = (std::min)(precision_, other.precision);
    if (!is_dense() && other.form == loglog_form::sparse && merge_tokens(other.tokens, precision)) {
      return;
    }
    if (!is_dense() || precision != precision_) {
      become_dense(precision);
    }
    absorb(other);
  }

  // The sparse form.

  [[nodiscard]] std::span<const std::uint32_t> cells() const noexcept {
    return has_table_ ? token_run(contents_.table.cells, contents_.table.capacity) : token_run(contents_.few);
  }

  /// Gives an empty state the tokens of `source`, in at least `capacity` cells.
  void assign_tokens(const token_sequence& source, std::size_t capacity) {
    if (capacity <= few_cells) {
      token_table{contents_.few.data(), few_cells}.assign(source);
    } else {
      const auto count = static_cast<std::uint32_t>((std::max)(capacity, short_table_cells));
      // Not a `table`, whose alignment to cache lines makes allocating several times as slow.
      void* const block = resource_->allocate(count * sizeof(std::uint32_t), alignof(std::uint32_t));
      contents_ = {.table = {static_cast<std::uint32_t*>(block), count}};
      has_table_ = true;
      contents_.table.assign(source);
    }
    token_count_ = static_cast<std::uint32_t>(source.size());
  }

  /// Holds the tokens of `source`, which may be its own, with room for `total`.
  void rebuild(const token_sequence& source, std::size_t total, std::uint8_t precision) {
    loglog_state built(precision, resource_);
    built.assign_tokens(source, total <= few_cells ? total : token_table::capacity_for(total, max_tokens(precision)));
    swap(built);
  }

  [[nodiscard]] INKLING_INLINE std::size_t room(unsigned precision) const noexcept {
    return token_table::room_in(cells().size(), max_tokens(precision));
  }

  /// Copies the tokens that are not here to `missing`, which has room for the whole run, and returns their number.
  std::size_t find_missing(token_run run, std::uint32_t* missing) const noexcept {
    return simd::dispatch_narrow([=, held = cells()](simd::instruction_set auto isa) INKLING_INLINE_LAMBDA {
      std::size_t count = 0;
      for (const std::uint32_t token : run) {
        missing[count] = token;
        count += token_table::contains(isa, held, token) ? 0U : 1U;
      }
      return count;
    });
  }

  /// How many tokens of another sketch are not here, and which, if they are few.
  struct missing_tokens {
    static constexpr std::size_t most_listed = token_sequence::longest_run;
    std::size_t count = 0;
    std::uint32_t listed[most_listed + token_sequence::longest_run];
  };

  void find_missing(const token_sequence& others, missing_tokens& missing) const noexcept {
    others.for_each_run([&](token_run run) {
      missing.count += find_missing(run, missing.listed + (std::min)(missing.count, missing_tokens::most_listed));
    });
  }

  /// There is room for one more.
  template <simd::instruction_set Isa>
  INKLING_INLINE bool add_token(Isa isa, std::uint32_t token) noexcept {
    if (has_table_ && contents_.table.capacity > short_table_cells) {
      using simd::gapped::placement;
      const placement done = contents_.table.insert_near_home(isa, token, token_count_);
      return done != placement::no_gap ? counted(done == placement::added) : add_distant_token(token);
    }
    using short_table = std::span<std::uint32_t, short_table_cells>;
    return counted(has_table_ ? insert_in_short_table(short_table(contents_.table.cells, short_table_cells), token)
                              : insert_in_short_table(std::span(contents_.few), token));
  }

  INKLING_NOINLINE bool add_distant_token(std::uint32_t token) noexcept {
    return simd::dispatch_narrow([this, token](simd::instruction_set auto isa) INKLING_INLINE_LAMBDA {
      return counted(contents_.table.insert(isa, token, token_count_));
    });
  }

  INKLING_INLINE bool counted(bool added) noexcept {
    token_count_ += added ? 1 : 0;
    return added;
  }

  INKLING_NOINLINE bool insert_sparse(std::uint64_t hash) {
    return simd::dispatch_narrow([this, hash](simd::instruction_set auto isa) INKLING_INLINE_LAMBDA {
      return token_count_ < room(precision_) ? add_token(isa, token_of(hash)) : grow_and_insert(hash);
    });
  }

  INKLING_NOINLINE bool grow_and_insert(std::uint64_t hash) {
    const std::uint32_t token = token_of(hash);
    if (std::uint32_t missing = 0; find_missing(token_run(&token, 1), &missing) == 0) {
      return false;
    }
    if (token_count_ == max_tokens(precision_)) {
      become_dense(precision_);
      insert_dense(hash);
      return true;
    }
    rebuild(tokens(), token_count_ + 1, precision_);
    return insert_sparse(hash);
  }

  /// False, with no change, if the union has too many.
  bool merge_tokens(const token_sequence& theirs, std::uint8_t precision) {
    if (token_count_ == 0 && theirs.size() <= max_tokens(precision)) {
      rebuild(theirs, theirs.size(), precision);
      return true;
    }
    missing_tokens missing;
    find_missing(theirs, missing);
    const std::size_t total = token_count_ + missing.count;
    if (total > max_tokens(precision)) {
      return false;
    }
    if (precision != precision_ || (missing.count != 0 && total > room(precision))) {
      rebuild(tokens(), total, precision);
    }
    const token_sequence arriving = missing.count <= missing_tokens::most_listed
                                        ? token_sequence({missing.listed, missing.count}, missing.count)
                                        : theirs;
    arriving.for_each([this, total](std::uint32_t token) {
      if (token_count_ < total) {
        insert_sparse(hash_of_token(token));
      }
    });
    return true;
  }

  // The dense form.

  INKLING_NOINLINE void become_dense(std::uint8_t precision) {
    loglog_state dense = blank_dense(precision, loglog_form::outgrown, resource_);
    dense.absorb(view());
    swap(dense);
  }

  /// `other` is at least as precise.
  INKLING_NOINLINE void absorb(const loglog_view& other) noexcept {
    if (other.form == loglog_form::sparse) {
      other.tokens.for_each_run([this](token_run run) {
        std::uint64_t scratch[token_sequence::longest_run];
        contents_.registers.insert_each(
            run, [](std::uint32_t token) INKLING_INLINE_LAMBDA { return hash_of_token(token); }, scratch);
      });
      return;
    }
    if (other.form == loglog_form::imported) {
      form_ = loglog_form::imported;
    }
    contents_.registers.merge(other.precision, other.registers.data());
    ceiling_ = UINT64_MAX;  // so that the next insert reaches the registers, and renews their tally
  }

  INKLING_NOINLINE bool insert_dense(std::uint64_t hash) noexcept {
    return simd::dispatch_narrow([this, hash](auto) INKLING_INLINE_LAMBDA {  // for the newer CPUs' bit instructions
      const bool changed = contents_.registers.insert(hash);
      adopt_ceiling();
      return changed;
    });
  }

  /// Until it rejects seven hashes in eight, a ceiling costs single inserts more in mispredicted branches than it
  /// saves.
  void adopt_ceiling() noexcept {
    const std::uint64_t lowest = contents_.registers.ceiling();
    ceiling_ = lowest <= UINT64_MAX / 8 ? lowest : UINT64_MAX;
  }

  resource_ptr resource_;
  std::uint64_t ceiling_ = UINT64_MAX;  // for single inserts
  std::uint32_t token_count_ = 0;       // 0 once dense
  std::uint8_t precision_;
  loglog_form form_ = loglog_form::sparse;
  bool has_table_ = false;
  contents contents_{.few = {last_gap, last_gap, last_gap, last_gap, last_gap, last_gap}};
};

}}}  // namespace inkling::v1::detail
