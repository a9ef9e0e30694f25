#pragma once

#include <cfloat>
#include <limits>

namespace inkling { inline namespace v1 { namespace detail::math {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// `value` as memory would hold it. An x87 register keeps extra bits, so equal sums could otherwise differ.
inline double stored(double value) noexcept {
#if FLT_EVAL_METHOD != 0
  const volatile double in_memory = value;
  return in_memory;
#else
  return value;
#endif
}

/// The point `part` of the way from `low` to `high`, for a part in [0, 1]. Exact at both ends, and never overflows.
inline double lerp(double low, double high, double part) noexcept {
  if ((low <= 0 && high >= 0) || (low >= 0 && high <= 0)) {
    return part * high + (1 - part) * low;
  }
  return part == 1 ? high : low + part * (high - low);
}

}}}  // namespace inkling::v1::detail::math
