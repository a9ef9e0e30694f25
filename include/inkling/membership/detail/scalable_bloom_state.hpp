#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/core/frame.hpp>
#include <inkling/core/list.hpp>
#include <inkling/core/math.hpp>
#include <inkling/membership/detail/scalable_bloom_stage.hpp>
#include <optional>
#include <string>
#include <utility>

namespace inkling::inline v1::detail {

/// Stages in order of level, the first at level 0. Only the last takes inserts, and only of keys that no stage reports,
/// so repeats never make the filter grow.
class scalable_bloom_state {
  using stage = scalable_bloom_stage;

 public:
  using options = scalable_bloom_filter_options;
  static constexpr structure_kind kind = structure_kind::scalable_bloom_filter;
  /// Growth alone gives at most 42; merges add more.
  static constexpr std::size_t max_stages = 4096;

  scalable_bloom_state(const options& goal, resource_ptr resource) : goal_(goal), stages_(resource) {
    checked_count("initial_capacity", goal.initial_capacity, 1, UINT64_MAX);
    checked_probability("false_positive_rate", goal.false_positive_rate);
    add_stage(0, errc::parameter);
  }

  scalable_bloom_state(const scalable_bloom_state& other, resource_ptr resource)
      : goal_(other.goal_), stages_(other.stages_, resource) {}

  [[nodiscard]] options parameters() const noexcept { return goal_; }
  [[nodiscard]] resource_ptr resource() const noexcept { return stages_.resource(); }
  [[nodiscard]] std::size_t stage_count() const noexcept { return stages_.size(); }

  [[nodiscard]] bool empty() const noexcept {
    bool none = true;
    for (const stage& part : stages_) {
      none = none && part.bits().none();
    }
    return none;
  }

  [[nodiscard]] std::size_t heap_bytes() const noexcept {
    std::size_t total = stages_.heap_bytes();
    for (const stage& part : stages_) {
      total += part.bits().bytes().size();
    }
    return total;
  }

  [[nodiscard]] std::string describe() const {
    return concat({"initial capacity ", goal_.initial_capacity, ", rate ", goal_.false_positive_rate, ", stages ",
                   stages_.size()});
  }

  [[nodiscard]] bool may_contain(std::uint64_t hash) const noexcept { return any_contains(0, stages_.size(), hash); }

  std::size_t may_contain_each(std::same_as<hashed_keys> auto keys, std::uint8_t* answers) const noexcept {
    absent_keys absent(keys.ready);
    absent.drop_those_in(stages_.data(), stages_.size());
    for (std::size_t index = 0; index < keys.ready.size(); ++index) {
      answers[index] = 1;
    }
    for (std::size_t index = 0; index < absent.count; ++index) {
      answers[absent.places[index]] = 0;
    }
    return keys.ready.size() - absent.count;
  }

  [[nodiscard]] double false_positive_rate() const noexcept {
    double rate = 0;
    for (const stage& part : stages_) {
      rate += (1 - rate) * part.table().shape().rate_with(part.bits().ones());
    }
    return rate;
  }

  /// Keys that a lower level reported never reached a higher one, so each stage's share is scaled up for them. Merges
  /// put stages side by side on a level, but a key met only one of those.
  [[nodiscard]] double estimated_size() const noexcept {
    double size = 0;
    double rate_below = 0;
    double rate_on_level = 0;
    std::uint64_t level = 0;
    for (const stage& part : stages_) {
      if (std::exchange(level, part.level()) != part.level()) {
        rate_below += (1 - rate_below) * std::exchange(rate_on_level, 0);
      }
      const std::uint64_t ones = part.bits().ones();
      size += part.table().shape().keys_with(ones) / (rate_below < 0.5 ? 1 - rate_below : 0.5);
      rate_on_level = math::fmax(rate_on_level, part.table().shape().rate_with(ones));
    }
    return size;
  }

  bool insert(std::uint64_t hash) { return insert_from(0, hash); }

  void insert_block(std::same_as<hash_block> auto ready, hash_block /*upcoming*/) {
    constexpr std::size_t keys_ahead = 8;
    // All stages but the last are closed, so they can be asked about the whole block at once.
    const std::size_t closed = stages_.size() - 1;
    absent_keys absent(ready);
    absent.drop_those_in(stages_.data(), closed);
    const bool fetches = !stages_.back().table().is_cached();
    for (std::size_t index = 0; index < absent.count; ++index) {
      if (fetches && index + keys_ahead < absent.count) {
        stages_.back().table().fetch_all(absent.hashes[index + keys_ahead]);
      }
      insert_from(closed, absent.hashes[index]);
    }
  }

  void clear() noexcept {
    while (stages_.size() > 1) {
      stages_.pop_back();
    }
    if (!stages_.empty()) {
      stages_[0].clear();
    }
  }

  /// Each of their stages goes into one of ours where that keeps its rate, and is otherwise copied.
  void merge(const scalable_bloom_state& other) {
    if (goal_ != other.goal_) {
      fail_to_merge(describe(), other.describe());
    }
    if (this == &other) {
      return;
    }
    table<guest> guests(stages_.size(), resource());
    list<stage> copies(resource());
    for (const stage& theirs : other.stages_) {
      const std::size_t host = host_for(theirs, guests);
      if (host < stages_.size()) {
        guests[host].theirs = &theirs;
      } else {
        require_room(copies.size() + 1);
        copies.emplace_back(theirs, resource());
      }
    }
    list<stage> merged(resource());
    merged.reserve(stages_.size() + copies.size());

    // Nothing fails from here on.
    stage* copy = copies.begin();
    for (std::size_t index = 0; index < stages_.size(); ++index) {
      if (guests[index].theirs != nullptr) {
        stages_[index].absorb(*guests[index].theirs);
      }
      for (; copy != copies.end() && copy->level() < stages_[index].level(); ++copy) {
        merged.emplace_back(std::move(*copy));
      }
      merged.emplace_back(std::move(stages_[index]));
    }
    for (; copy != copies.end(); ++copy) {
      merged.emplace_back(std::move(*copy));
    }
    stages_.swap(merged);
  }

  void save(byte_writer& out) const {
    out.varint(goal_.initial_capacity);
    out.fixed(goal_.false_positive_rate);
    out.varint(stages_.size());
    for (const stage& part : stages_) {
      part.save(out);
    }
  }

  static std::optional<scalable_bloom_state> load(byte_reader& in, resource_ptr resource) {
    scalable_bloom_state state(resource);
    state.goal_ = {in.varint("initial_capacity", 1, UINT64_MAX), in.probability("false_positive_rate")};
    const std::uint64_t count = in.varint("the stage count", 1, max_stages);
    for (std::uint64_t level = 0; state.stages_.size() < count; level = state.stages_.back().level()) {
      std::optional<stage> part = stage::load(in, state.goal_, level, state.stages_.empty() ? 0 : level + 1, resource);
      if (!part) {
        return std::nullopt;
      }
      state.stages_.emplace_back(std::move(*part));
    }
    return state;
  }

  friend bool operator==(const scalable_bloom_state&, const scalable_bloom_state&) = default;

 private:
  /// The stage that a merge puts into one of ours, if any.
  struct guest {
    const stage* theirs;
  };

  /// The keys of a block that no stage has reported yet, in order, and their places in it.
  struct absent_keys {
    std::uint64_t hashes[block_keys];
    std::uint16_t places[block_keys];
    std::size_t count;

    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the first `count` are read
    explicit absent_keys(hash_block all) noexcept : count(all.size()) {
      for (std::size_t index = 0; index < count; ++index) {
        hashes[index] = all[index];
        places[index] = static_cast<std::uint16_t>(index);
      }
    }

    INKLING_NOINLINE void drop_those_in(const std::same_as<stage> auto* stages, std::size_t stage_count) noexcept {
      std::uint8_t found[block_keys];
      for (std::size_t left = stage_count; left != 0 && count != 0; --left) {
        if (stages[left - 1].table().may_contain_each(hashed_keys{{hashes, count}, {}}, found) == 0) {
          continue;
        }
        std::size_t kept = 0;
        for (std::size_t index = 0; index < count; ++index) {
          hashes[kept] = hashes[index];
          places[kept] = places[index];
          kept += std::size_t{1} - found[index];
        }
        count = kept;
      }
    }
  };

  explicit scalable_bloom_state(resource_ptr resource) noexcept : stages_(resource) {}

  /// The largest stage first: it holds half of the keys.
  [[nodiscard]] bool any_contains(std::size_t first, std::size_t end, std::uint64_t hash) const noexcept {
    for (std::size_t index = end; index-- != first;) {
      if (stages_[index].table().rarely_contains(hash)) {
        return true;
      }
    }
    return false;
  }

  /// The stages before `first` are known not to report the key.
  bool insert_from(std::size_t first, std::uint64_t hash) {
    const bool is_full = stages_.back().is_full();
    if (any_contains(first, stages_.size() - (is_full ? 0 : 1), hash)) {
      return false;
    }
    if (is_full) {
      grow();
    }
    return stages_.back().insert(hash);
  }

  INKLING_COLD void grow() {
    require_room(1);
    add_stage(stages_.back().level() + 1, errc::capacity);
  }

  INKLING_NOINLINE void add_stage(std::uint64_t level, errc code) {
    stage next(goal_, level, code, resource());
    stages_.emplace_back(std::move(next));
  }

  void require_room(std::size_t more) const {
    if (stages_.size() + more > max_stages) {
      fail(errc::capacity, {"the filter would have more than ", max_stages, " stages, which is the limit"});
    }
  }

  /// The first stage with no guest yet that can absorb `theirs`, or the number of stages.
  [[nodiscard]] std::size_t host_for(const stage& theirs, const table<guest>& guests) const noexcept {
    std::size_t host = 0;
    while (host < stages_.size() && (guests[host].theirs != nullptr || !stages_[host].joint_count(theirs))) {
      ++host;
    }
    return host;
  }

  options goal_;
  list<stage> stages_;
};

}  // namespace inkling::inline v1::detail
