#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <inkling/core/frame_info.hpp>
#include <inkling/membership/detail/ribbon/ribbon_solver.hpp>
#include <inkling/membership/detail/static_table.hpp>
#include <memory_resource>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

class ribbon_state : public static_table<ribbon_state, ribbon_probe> {
 public:
  using options = ribbon_filter_options;
  static constexpr structure_kind kind = structure_kind::ribbon_filter;

  using static_table::static_table;
  ribbon_state(hash_block hashes, const options& goal, resource_ptr resource)
      : static_table(build(hashes, goal, resource)) {}
  ribbon_state(const ribbon_state& other, resource_ptr resource) : static_table(other.probe(), resource) {}

  static void check(const options& goal) {
    if (!(goal.false_positive_rate >= least_rate && goal.false_positive_rate < 1)) {
      fail(errc::parameter,
           {"false_positive_rate is ", goal.false_positive_rate, "; it must be at least ", least_rate, " and below 1"});
    }
  }

 private:
  /// 32 columns reach it even when the most keys allowed collide in 64 bits.
  static constexpr double least_rate = 1e-9;

  static static_table build(hash_block hashes, const options& goal, resource_ptr resource) {
    if (hashes.empty()) {
      return {ribbon_probe({.goal = goal}, nullptr), table<std::byte>(resource)};
    }
    const ribbon_solver solver(hashes, std::pmr::new_delete_resource());
    ribbon_shape shape{
        .goal = goal, .size = hashes.size(), .layers = solver.layer_count(), .buckets = solver.bucket_count()};
    choose_columns(shape, solver.layers());
    table<std::byte> bytes(shape.byte_count(), resource);
    solver.write(shape, bytes.data());
    const ribbon_probe probe(shape, bytes.data());
    return {probe, std::move(bytes)};
  }

  /// With a share of the queries in narrow blocks, the rate is (1 + share) / 2^columns: so the exponent of the rate
  /// gives the columns, and its mantissa the share. It is all in integers, so that every CPU gets the same.
  static void choose_columns(ribbon_shape& shape, const ribbon_layers& layers) noexcept {
    auto rate = static_cast<std::uint64_t>(shape.goal.false_positive_rate * 0x1p64);
    if (shape.size > rate >> 20) {
      rate -= shape.size;  // the chance of having a key's very hash, once it is a millionth of the rate
    }
    const int zeros = std::countl_zero(rate);
    const std::uint64_t allowed = (rate << zeros) - ribbon_layers::whole_share;
    shape.columns = static_cast<std::uint64_t>(zeros) + 1;
    std::uint64_t narrow = 0;
    layers.for_each_share([&](std::uint64_t /*bucket*/, std::uint64_t share) {
      narrow += share;
      shape.narrow_blocks += narrow < allowed ? ribbon_shape::blocks_per_bucket : 0;
    });
  }
};

}}}  // namespace inkling::v1::detail
