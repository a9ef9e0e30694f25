#pragma once

#include <algorithm>
#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <inkling/core/detail/frame.hpp>
#include <inkling/core/detail/list.hpp>
#include <inkling/core/detail/merge_sort.hpp>
#include <inkling/core/detail/type_shape.hpp>
#include <inkling/core/detail/value_codec.hpp>
#include <inkling/core/hasher.hpp>
#include <inkling/similarity/detail/minhash_lsh/banding.hpp>
#include <inkling/similarity/detail/minhash_lsh/linked_records.hpp>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inkling { inline namespace v1 {

// Qt defines `slots` as a macro.
#pragma push_macro("slots")
#undef slots
struct minhash_lsh_options {
  double threshold = 0.8;     ///< The least similarity that a query returns: above 0, and at most 1.
  std::uint64_t slots = 128;  ///< Of every sketch that goes in.

  /// `slots`, for code in which that word is a macro. Such code sets it by position: `minhash_lsh_options{0.8, 256}`.
  [[nodiscard]] constexpr std::uint64_t slot_count() const noexcept { return slots; }

  friend bool operator==(const minhash_lsh_options&, const minhash_lsh_options&) = default;
};
#pragma pop_macro("slots")

/// What an index can call a document: an integer, enum or string, or a pair, tuple or array of these.
template <class Id>
concept document_id =
    std::copyable<Id> && std::totally_ordered<Id> && hasher<default_hasher, Id> && requires(const Id& id) {
      { id <=> id } -> std::convertible_to<std::weak_ordering>;  // which rules out NaN
    } && !std::is_pointer_v<Id> && !std::same_as<Id, bool>;

template <document_id Id>
struct minhash_lsh_match {
  Id id{};
  double similarity = 0;

  friend bool operator==(const minhash_lsh_match&, const minhash_lsh_match&) = default;
};

namespace detail {

/// The order of saved ids: that of `<=>`, but with `char` unsigned on every CPU.
template <storable Value>
std::weak_ordering saved_order(const Value& left, const Value& right) {
  if constexpr (byte_range<Value>) {
    const auto text = [](std::span<const std::byte> bytes) {
      return std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    };
    return text(as_byte_span(left)) <=> text(as_byte_span(right));
  } else if constexpr (tuple_like<Value>) {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      using std::get;
      std::weak_ordering order = std::weak_ordering::equivalent;
      ((order = std::is_eq(order) ? saved_order(get<Index>(left), get<Index>(right)) : order), ...);
      return order;
    }(std::make_index_sequence<std::tuple_size_v<Value>>{});
  } else if constexpr (std::same_as<Value, char>) {
    return canonical_word(left) <=> canonical_word(right);
  } else {
    return left <=> right;
  }
}

/// Document n is `ids_[n]` and record n, which holds its slots. Table 0 finds it by id, and table b + 1 by band b.
template <document_id Id>
class minhash_lsh_state {
 public:
  using options = minhash_lsh_options;
  using match = minhash_lsh_match<Id>;
  static constexpr structure_kind kind = structure_kind::minhash_lsh;
  static constexpr type_shape element = shape_of<Id>;

  minhash_lsh_state(const options& goal, resource_ptr resource)
      : minhash_lsh_state(goal, checked_band_width(goal), resource) {}
  minhash_lsh_state(const minhash_lsh_state& other, resource_ptr resource)
      : goal_(other.goal_),
        band_width_(other.band_width_),
        ids_(other.ids_, resource),
        records_(other.records_, resource) {}

  [[nodiscard]] options parameters() const noexcept { return goal_; }
  [[nodiscard]] std::size_t band_width() const noexcept { return band_width_; }
  [[nodiscard]] std::size_t band_count() const noexcept { return records_.table_count() - 1; }
  [[nodiscard]] std::size_t size() const noexcept { return ids_.size(); }
  [[nodiscard]] bool empty() const noexcept { return ids_.empty(); }
  [[nodiscard]] bool contains(const Id& id) const { return find(id) != none; }
  [[nodiscard]] resource_ptr resource() const noexcept { return records_.resource(); }
  [[nodiscard]] std::string describe() const {
    return concat({size(), " documents, threshold ", goal_.threshold, ", ", goal_.slot_count(), " slots in ",
                   band_count(), " bands of ", band_width_});
  }

  [[nodiscard]] std::size_t heap_bytes() const noexcept {
    std::size_t total = records_.heap_bytes() + ids_.heap_bytes();
    for (const Id& id : ids_) {
      total += heap_bytes_of(id);
    }
    return total;
  }

  bool insert(const Id& id, slot_span ranks) {
    const std::uint32_t found = find(id);
    put(found, id, ranks);
    return found == none;
  }

  bool erase(const Id& id) {
    const std::uint32_t record = find(id);
    if (record == none) {
      return false;
    }
    const auto last = static_cast<std::uint32_t>(size() - 1);
    records_.unlink(record);
    if (record != last) {
      records_.unlink(last);
      records_.copy(record, records_, last);
      records_.link(record);
      ids_[record] = std::move(ids_[last]);
    }
    ids_.pop_back();
    return true;
  }

  /// None for an empty sketch.
  [[nodiscard]] table<std::uint64_t> band_keys(slot_span ranks) const {
    return all_empty(ranks) ? table<std::uint64_t>(std::pmr::new_delete_resource()) : band_keys_of(ranks, band_width_);
  }

  [[nodiscard]] std::vector<match> query(slot_span ranks, std::uint64_t limit) const {
    list<scored_record> found = similar_records(ranks);
    found.reserve(2 * found.size());  // the spare half is the sort's scratch
    merge_sort(found.data(), found.size(), found.end(), [this](const scored_record& left, const scored_record& right) {
      return left.similarity != right.similarity ? left.similarity > right.similarity
                                                 : ids_[left.record] < ids_[right.record];
    });
    found.truncate(to_size(std::min<std::uint64_t>(limit, found.size())));
    std::vector<match> matches;
    matches.reserve(found.size());
    for (const scored_record& best : found) {
      matches.push_back({ids_[best.record], best.similarity});
    }
    return matches;
  }

  void clear() noexcept {
    ids_.clear();
    records_.clear();
  }

  /// An id that both hold gets `other`'s sketch, as an insert would give it.
  void merge(const minhash_lsh_state& other) {
    if (goal_ != other.goal_ || band_width_ != other.band_width_) {
      fail_to_merge(describe(), other.describe());
    }
    if (this == &other) {
      return;
    }
    const std::size_t old_size = size();
    table<std::uint32_t> targets(other.size(), uninitialized, std::pmr::new_delete_resource());
    on_failure(
        [&] {
          for (std::size_t source = 0; source < other.size(); ++source) {
            targets[source] = find(other.ids_[source]);
            if (targets[source] == none) {
              targets[source] = append_id(other.ids_[source]);
            }
          }
          records_.reserve(size(), old_size);
        },
        [&] { ids_.truncate(old_size); });
    for (std::uint32_t source = 0; source < other.size(); ++source) {
      if (targets[source] < old_size) {
        records_.unlink(targets[source]);
      }
      records_.copy(targets[source], other.records_, source);
      records_.link(targets[source]);
    }
  }

  void save(byte_writer& out) const
    requires storable<Id>
  {
    out.fixed(goal_.threshold);
    out.varint(goal_.slot_count());
    out.varint(band_width_);
    out.varint(size());
    table<std::uint32_t> order(size(), uninitialized, std::pmr::new_delete_resource());
    table<std::uint32_t> scratch(size(), uninitialized, order.resource());
    for (std::uint32_t record = 0; record < size(); ++record) {
      order[record] = record;
    }
    merge_sort(order.data(), order.size(), scratch.data(), [this](std::uint32_t left, std::uint32_t right) {
      return std::is_lt(saved_order(ids_[left], ids_[right]));
    });
    for (const std::uint32_t record : order) {
      write_value(out, ids_[record]);
      out.array(records_.payload(record));
    }
  }

  static std::optional<minhash_lsh_state> load(byte_reader& in, resource_ptr resource)
    requires storable<Id>
  {
    const options goal{in.fixed<double>(), in.varint("slots", 1, max_minhash_slots)};
    in.require(is_threshold(goal.threshold), {"threshold is ", goal.threshold, "; it must be above 0 and at most 1"});
    const std::size_t width = to_size(in.varint("the band width", 1, goal.slot_count()));
    const std::uint64_t count = in.varint("the document count", 0, max_documents);
    if (!in.holds(count, to_size(goal.slot_count()) * sizeof(std::uint32_t))) {
      return std::nullopt;
    }
    minhash_lsh_state state(goal, width, resource);
    state.records_.reserve(to_size(count), 0);
    table<std::uint32_t> ranks(count == 0 ? 0 : goal.slot_count(), std::pmr::new_delete_resource());
    while (state.size() < count) {
      const Id id = read_value<Id>(in);
      read_slots(in, ranks.span());
      if (!in.require(state.empty() || std::is_lt(saved_order(state.ids_.back(), id)),
                      {"the id of document ", state.size(), " is not above the one before it"})) {
        return std::nullopt;
      }
      state.put(none, id, ranks.span());
    }
    return state;
  }

  friend bool operator==(const minhash_lsh_state& left, const minhash_lsh_state& right) {
    bool same = left.goal_ == right.goal_ && left.band_width_ == right.band_width_ && left.size() == right.size();
    for (std::uint32_t record = 0; same && record < left.size(); ++record) {
      const std::uint32_t twin = right.find(left.ids_[record]);
      const slot_span ranks = left.records_.payload(record);
      same = twin != none && std::memcmp(ranks.data(), right.records_.payload(twin).data(), ranks.size_bytes()) == 0;
    }
    return same;
  }

 private:
  static constexpr std::uint32_t none = linked_records::none;
  static constexpr std::uint64_t max_documents = none - 1;
  static constexpr std::size_t usual_matches = 32;

  struct scored_record {
    double similarity;
    std::uint32_t record;
  };

  minhash_lsh_state(const options& goal, std::size_t width, resource_ptr resource)
      : goal_(goal),
        band_width_(width),
        ids_(resource),
        records_(to_size(goal.slot_count()), to_size(goal.slot_count()) / width + 1, resource) {}

  static bool is_threshold(double value) noexcept { return value > 0 && value <= 1; }
  static std::uint32_t tag_of(std::uint64_t hash) noexcept { return static_cast<std::uint32_t>(hash); }

  static std::size_t checked_band_width(const options& goal) {
    if (!is_threshold(goal.threshold)) {
      fail(errc::parameter, {"threshold is ", goal.threshold, "; it must be above 0 and at most 1"});
    }
    return band_width_for(goal.threshold, to_size(checked_count("slots", goal.slot_count(), 1, max_minhash_slots)));
  }

  [[nodiscard]] std::uint32_t find(const Id& id) const {
    return records_.find(0, tag_of(default_hasher{}(id)), [&](std::uint32_t record) { return ids_[record] == id; });
  }

  std::uint32_t append_id(const Id& id) {
    if (size() >= max_documents) {
      fail(errc::capacity, {"the index is full: it holds at most ", max_documents, " documents"});
    }
    ids_.emplace_back(id);
    return static_cast<std::uint32_t>(size() - 1);
  }

  /// Stores a document in `record`, or in a new one for `none`. All that can fail comes first.
  void put(std::uint32_t record, const Id& id, slot_span ranks) {
    const table<std::uint64_t> keys = band_keys_of(ranks, band_width_);
    if (record == none) {
      records_.reserve(size() + 1, size());
      record = append_id(id);
    } else {
      records_.unlink(record);
    }
    records_.set_tag(record, 0, tag_of(default_hasher{}(ids_[record])));
    for (std::size_t band = 0; band < keys.size(); ++band) {
      records_.set_tag(record, band + 1, tag_of(keys[band]));
    }
    records_.set_payload(record, ranks);
    records_.link(record);
  }

  [[nodiscard]] list<scored_record> similar_records(slot_span ranks) const {
    list<scored_record> found(std::pmr::new_delete_resource());
    if (empty()) {
      return found;
    }
    found.reserve(usual_matches);
    const table<std::uint64_t> keys = band_keys(ranks);
    for (std::size_t band = 0; band < keys.size(); ++band) {
      records_.prefetch(band + 1, tag_of(keys[band]));
    }
    for (std::size_t band = 0; band < keys.size(); ++band) {
      records_.find(band + 1, tag_of(keys[band]), [&](std::uint32_t record) {
        for (std::size_t earlier = 0; earlier < band; ++earlier) {
          if (records_.tag(record, earlier + 1) == tag_of(keys[earlier])) {
            return false;  // that band found it already
          }
        }
        const double similarity = overlap_of(ranks, records_.payload(record)).similarity();
        if (similarity >= goal_.threshold) {
          found.emplace_back(scored_record{similarity, record});
        }
        return false;
      });
    }
    return found;
  }

  options goal_;
  std::size_t band_width_;
  list<Id> ids_;
  linked_records records_;
};

}  // namespace detail
}}  // namespace inkling::v1
