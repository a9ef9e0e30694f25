#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <inkling/core/detail/frame_type.hpp>
#include <inkling/core/detail/status.hpp>
#include <inkling/core/detail/table.hpp>
#include <inkling/core/detail/value_codec.hpp>
#include <inkling/quantile/detail/tdigest/centroid_curve.hpp>
#include <inkling/quantile/detail/tdigest/centroids.hpp>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace inkling { inline namespace v1 { namespace detail {

inline constexpr std::uint64_t tdigest_min_compression = 10;
inline constexpr std::uint64_t tdigest_max_compression = 65535;

/// Single values wait in a buffer, and weighted ones behind the sorted centroids, until there are enough to cluster.
template <sketch_number T>
class tdigest_state {
 public:
  using value_type = T;
  using quantile_type = double;
  static constexpr frame_type saved_as{.kind = structure_kind::tdigest, .element = shape_of<T>};

  tdigest_state(std::uint64_t compression, resource_ptr resource) : buffer_(resource), centroids_(resource) {
    totals_.compression = checked_count("compression", compression, tdigest_min_compression, tdigest_max_compression);
  }
  tdigest_state(const tdigest_state& other, resource_ptr resource)
      : totals_(other.totals_), buffer_(other.buffer_, resource), centroids_(other.centroids_, resource) {}
  tdigest_state(tdigest_state&& other) noexcept
      : totals_(other.totals_), buffer_(std::move(other.buffer_)), centroids_(std::move(other.centroids_)) {
    other.totals_ = {.compression = totals_.compression};
  }
  tdigest_state(const tdigest_state&) = delete;
  tdigest_state& operator=(const tdigest_state&) = delete;
  tdigest_state& operator=(tdigest_state&&) = delete;
  ~tdigest_state() = default;

  /// From at least one centroid, in any order; set `is_point` where the weight is 1. A weight of 0, or a mean that is
  /// not finite or lies outside the extremes, is refused through `faults`, and the state is then fit for nothing.
  static tdigest_state from_parts(byte_reader& faults, std::uint64_t compression, T least, T greatest,
                                  std::span<const centroid> centroids, resource_ptr resource) {
    tdigest_state state(compression, resource);
    state.totals_.lowest = least;
    state.totals_.highest = greatest;
    state.centroids_.reserve(centroids.size());
    state.append(centroids);
    state.finish_filling(faults);
    sort_centroids(state.centroids_);
    state.totals_.sorted = centroids.size();
    return state;
  }

  [[nodiscard]] std::uint64_t compression() const noexcept { return totals_.compression; }
  [[nodiscard]] std::uint64_t count() const noexcept { return totals_.count; }
  [[nodiscard]] bool empty() const noexcept { return totals_.count == 0; }
  [[nodiscard]] T lowest() const noexcept { return totals_.lowest; }
  [[nodiscard]] T highest() const noexcept { return totals_.highest; }
  [[nodiscard]] resource_ptr resource() const noexcept { return buffer_.get_allocator().resource(); }
  [[nodiscard]] std::size_t heap_bytes() const noexcept {
    return buffer_.capacity() * sizeof(double) + centroids_.capacity() * sizeof(centroid);
  }
  [[nodiscard]] std::string describe() const {
    return concat({"compression ", totals_.compression, ", ", count(), " values"});
  }

  /// The sorted centroids that answers come from, with all that waits clustered in.
  [[nodiscard]] std::vector<centroid> centroids() const {
    const bool is_sorted = totals_.sorted == centroids_.size();
    if (is_sorted && buffer_.empty()) {
      return {centroids_.begin(), centroids_.end()};
    }
    const padded_values values(buffer_);
    if (is_sorted) {
      return clustered(centroids_, values, totals_);
    }
    std::vector<centroid> all(centroids_.begin(), centroids_.end());
    sort_centroids(all);
    return clustered(all, values, totals_);
  }

  [[nodiscard]] centroid_curve reader() const {
    return {centroids(), static_cast<double>(lowest()), static_cast<double>(highest()), count()};
  }

  [[nodiscard]] double quantile(double q) const { return reader().quantile(q); }

  /// The ends are judged in `T`: a 64-bit integer may round to the same double as its neighbours.
  [[nodiscard]] double rank(T value) const {
    if (value < lowest() || value >= highest()) {
      return value < lowest() ? 0 : 1;
    }
    return inner_rank(reader().rank(static_cast<double>(value)), count());
  }

  INKLING_INLINE void insert(T value) {
    require_finite(value);
    const std::uint64_t total = checked_total(count(), 1);
    if (buffer_is_full()) [[unlikely]] {
      make_room();
    }
    const T kept = without_negative_zero(value);
    buffer_.emplace_back(static_cast<double>(kept));
    widen(kept, kept);
    totals_.count = total;
  }

  void insert(T value, std::uint64_t weight) {
    const std::uint64_t total = checked_total(count(), weight);
    if (centroids_.size() - totals_.sorted >= totals_.compression) {
      flush();  // which leaves room, so nothing after it throws
    }
    const T kept = without_negative_zero(value);
    centroids_.emplace_back(centroid{static_cast<double>(kept), weight});
    widen(kept, kept);
    totals_.count = total;
  }

  void insert_span(std::span<const T> values) {
    insert_in_runs(*this, values, [this](std::span<const T> run) {
      while (!run.empty()) {
        if (buffer_is_full()) {
          make_room();
        }
        const std::size_t taken =
            (std::min)(run.size(), (std::min)(buffer_.capacity(), buffer_limit()) - buffer_.size());
        for (const T value : run.first(taken)) {
          buffer_.emplace_back(static_cast<double>(without_negative_zero(value)));
        }
        totals_.count += taken;
        run = run.subspan(taken);
      }
    });
  }

  void clear() noexcept {
    buffer_.clear();
    centroids_.clear();
    totals_ = {.compression = totals_.compression};
  }

  void merge(const tdigest_state& other, status& outcome) {
    if (!counts_add_up(count(), other.count(), outcome)) {
      return;
    }
    const std::uint64_t total = count() + other.count();
    const std::uint64_t compression = (std::min)(totals_.compression, other.totals_.compression);
    if (other.empty() && (empty() || compression == totals_.compression)) {
      totals_.compression = compression;
      return;
    }
    totals next = totals_;
    next.compression = compression;
    next.count = total;
    if (!other.empty()) {
      next.lowest = empty() || other.lowest() < lowest() ? other.lowest() : lowest();
      next.highest = empty() || other.highest() > highest() ? other.highest() : highest();
    }
    const padded_values values(buffer_, other.buffer_);
    std::vector<centroid> all(centroids_.size() + other.centroids_.size());
    if (totals_.sorted + other.totals_.sorted == all.size()) {
      std::merge(centroids_.begin(), centroids_.end(), other.centroids_.begin(), other.centroids_.end(), all.begin(),
                 by_mean);
    } else {
      std::copy(other.centroids_.begin(), other.centroids_.end(),
                std::copy(centroids_.begin(), centroids_.end(), all.begin()));
      sort_centroids(all);
    }
    adopt(clustered(all, values, next), next);
  }

  void save(byte_writer& out) const {
    out.varint(totals_.compression);
    out.varint(totals_.sorted);
    out.varint(centroids_.size() - totals_.sorted);
    out.varint(buffer_.size());
    if (empty()) {
      return;
    }
    out.fixed(lowest());
    out.fixed(highest());
    for (const centroid& next : centroids_) {
      out.fixed(next.mean);
      out.varint(next.weight);
      out.varint(next.is_point ? 1 : 0);
    }
    out.array<double>({buffer_.data(), buffer_.size()});
  }

  static std::optional<tdigest_state> load(byte_reader& in, resource_ptr resource) {
    constexpr std::size_t least_centroid_bytes = sizeof(double) + 2;
    tdigest_state state(in.varint("compression", tdigest_min_compression, tdigest_max_compression), resource);
    const std::uint64_t sorted = in.varint("the centroid count", 0, UINT32_MAX);
    const std::uint64_t all = sorted + in.varint("the weighted value count", 0, state.totals_.compression);
    const std::uint64_t buffered = in.varint("the buffered value count", 0, state.buffer_limit());
    if (all + buffered == 0 || !in.holds(all, least_centroid_bytes) || !in.holds(buffered, sizeof(double))) {
      return state;
    }
    state.totals_.lowest = in.fixed<T>();
    state.totals_.highest = in.fixed<T>();
    state.totals_.sorted = to_size(sorted);
    state.centroids_.reserve(to_size(all));
    for (std::uint64_t read = 0; read < all; ++read) {
      state.centroids_.emplace_back(
          centroid{in.fixed<double>(), in.varint(), in.varint("a centroid's point flag", 0, 1) != 0});
    }
    state.buffer_.reserve(to_size(buffered));
    for (std::uint64_t read = 0; read < buffered; ++read) {
      state.buffer_.emplace_back(in.fixed<double>());
    }
    state.finish_filling(in);
    return state;
  }

  friend bool operator==(const tdigest_state&, const tdigest_state&) = default;

 private:
  struct totals {
    std::uint64_t compression = 0;
    std::uint64_t count = 0;
    std::size_t sorted = 0;
    T lowest{};
    T highest{};

    friend bool operator==(const totals&, const totals&) = default;
  };

  [[nodiscard]] std::size_t buffer_limit() const noexcept { return to_size(5 * totals_.compression); }

  [[nodiscard]] bool buffer_is_full() const noexcept {
    return buffer_.size() == buffer_.capacity() || buffer_.size() >= buffer_limit();
  }

  /// Call it before the count rises.
  INKLING_INLINE void widen(T least, T greatest) noexcept {
    if (least < lowest() || empty()) [[unlikely]] {
      totals_.lowest = least;
    }
    if (greatest > highest() || empty()) [[unlikely]] {
      totals_.highest = greatest;
    }
  }

  /// Clusters sorted `centroids` with `values`. `known` has the totals of both.
  static std::vector<centroid> clustered(std::span<const centroid> centroids, const padded_values& values,
                                         const totals& known) {
    std::vector<centroid> joined;
    joined.reserve((std::min)(centroids.size() + values.size(), to_size(3 * known.compression)));
    const double largest = std::fmax(-static_cast<double>(known.lowest), static_cast<double>(known.highest));
    cluster({centroids, values}, {known.compression, known.count}, largest, joined);
    return joined;
  }

  void append(std::span<const centroid> centroids) {
    for (const centroid& next : centroids) {
      centroids_.emplace_back(next);
    }
  }

  /// Replaces all that is held, and leaves room for one more centroid. Room grows by half at least, so that an arena,
  /// which frees nothing, gives a few times the final size in all.
  void adopt(std::span<const centroid> centroids, const totals& next) {
    if (centroids.size() >= centroids_.capacity()) {
      centroids_.reserve(centroids.size() + centroids.size() / 2 + 1);
    }
    centroids_.clear();
    append(centroids);
    buffer_.clear();
    totals_ = next;
    totals_.sorted = centroids.size();
  }

  INKLING_NOINLINE void flush() { adopt(centroids(), totals_); }

  INKLING_NOINLINE void make_room() {
    if (buffer_.size() >= buffer_limit()) {
      flush();
    } else {
      buffer_.reserve((std::min)(2 * buffer_.size() + 8, buffer_limit()));
    }
  }

  /// Counts what was filled in, and checks all that the other calls rest on.
  void finish_filling(byte_reader& in) {
    const auto least = static_cast<double>(lowest());
    const auto greatest = static_cast<double>(highest());
    const auto check = [&](double value) {
      if (!is_finite(value) || value < least || value > greatest) {
        in.refuse({"the value ", value, " lies outside min and max, which are ", least, " and ", greatest});
      }
    };
    in.require(is_finite(least) && is_finite(greatest) && lowest() <= highest(),
               {"min is ", least, " and max is ", greatest, "; they must be finite and in order"});
    totals_.count = buffer_.size();
    for (double& value : buffer_) {
      check(value);
      value = without_negative_zero(value);
    }
    for (std::size_t index = 0; index < centroids_.size(); ++index) {
      const centroid& next = centroids_[index];
      check(next.mean);
      in.require(next.weight != 0 && next.weight <= UINT64_MAX - count(),
                 {"a centroid weighs ", next.weight, "; it must be at least 1, and the total below 2^64"});
      in.require(index == 0 || index >= totals_.sorted || centroids_[index - 1].mean <= next.mean,
                 {"the centroids are not sorted"});
      totals_.count += next.weight;
    }
    in.require(!empty(), {"the digest has no centroid"});
  }

  totals totals_;
  std::pmr::vector<double> buffer_;
  std::pmr::vector<centroid> centroids_;
};

}}}  // namespace inkling::v1::detail
