#pragma once

#include <concepts>
#include <cstdint>
#include <inkling/core/detail/byte_reader.hpp>
#include <inkling/core/detail/byte_writer.hpp>
#include <string>

// The handling of options that the filters with a fixed capacity share.

namespace inkling { inline namespace v1 { namespace detail {

/// What a filter of fixed size was asked for.
struct filter_goal {
  std::uint64_t capacity = 0;
  double false_positive_rate = 0;

  friend bool operator==(const filter_goal&, const filter_goal&) = default;
};

template <class Options>
concept capacity_options = requires(Options goal) {
  { goal.capacity } -> std::same_as<std::uint64_t&>;
  { goal.false_positive_rate } -> std::same_as<double&>;
};

template <capacity_options Options>
std::string describe_goal(const Options& goal) {
  return concat({"capacity ", goal.capacity, ", rate ", goal.false_positive_rate});
}

template <capacity_options Options>
void save_goal(byte_writer& out, const Options& goal) {
  out.varint(goal.capacity);
  out.fixed(goal.false_positive_rate);
}

template <capacity_options Options>
Options load_goal(byte_reader& in) {
  return {in.varint("capacity", 1, UINT64_MAX), in.probability("false_positive_rate")};
}

/// The options after a merge. Both are true of the table, so either would do; the choice must not depend on order.
template <capacity_options Options>
Options merged_goal(const Options& ours, const Options& theirs, bool same_layout) {
  if (!same_layout) {
    fail_to_merge(describe_goal(ours), describe_goal(theirs));
  }
  if (ours.capacity != theirs.capacity) {
    return ours.capacity > theirs.capacity ? ours : theirs;
  }
  return ours.false_positive_rate < theirs.false_positive_rate ? ours : theirs;
}

}}}  // namespace inkling::v1::detail
