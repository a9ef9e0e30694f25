#pragma once

#include <cfloat>
#include <limits>

// The few functions of <cmath> that are needed. In C++20 that header also holds the special functions, which add a
// tenth to the time that a file takes to compile, so it is left out where the compiler knows these by itself.

#if defined(__GNUC__) || defined(__clang__)
#define INKLING_CMATH(name) __builtin_##name
#else
#include <cmath>
#define INKLING_CMATH(name) std::name
#endif

namespace inkling { inline namespace v1 { namespace detail::math {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

inline double cbrt(double value) noexcept { return INKLING_CMATH(cbrt)(value); }
inline double erfc(double value) noexcept { return INKLING_CMATH(erfc)(value); }
inline double exp(double value) noexcept { return INKLING_CMATH(exp)(value); }
inline double expm1(double value) noexcept { return INKLING_CMATH(expm1)(value); }
inline double fabs(double value) noexcept { return INKLING_CMATH(fabs)(value); }
inline double log(double value) noexcept { return INKLING_CMATH(log)(value); }
inline double log1p(double value) noexcept { return INKLING_CMATH(log1p)(value); }
inline double round(double value) noexcept { return INKLING_CMATH(round)(value); }
inline double sqrt(double value) noexcept { return INKLING_CMATH(sqrt)(value); }
inline double fmax(double left, double right) noexcept { return INKLING_CMATH(fmax)(left, right); }
inline double fmin(double left, double right) noexcept { return INKLING_CMATH(fmin)(left, right); }
inline double pow(double base, double exponent) noexcept { return INKLING_CMATH(pow)(base, exponent); }
inline double ldexp(double value, int exponent) noexcept { return INKLING_CMATH(ldexp)(value, exponent); }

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

#undef INKLING_CMATH
