// Ranges of x.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>

#include "driftgp/recording.hpp"

namespace driftgp::detail {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr Interval everywhere{-infinity, infinity}, nowhere{infinity, -infinity};

/// An open end of a fit's domain lies this share of the support beyond it.
inline constexpr double domain_padding = 0.08;

inline double width(Interval range) { return range.high - range.low; }
inline bool contains(Interval range, double x) { return x >= range.low && x <= range.high; }
inline bool covers(Interval outer, Interval inner) {
  return inner.low >= outer.low && inner.high <= outer.high;
}
inline Interval hull(Interval a, Interval b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}
inline Interval overlap(Interval a, Interval b) {
  return {std::max(a.low, b.low), std::min(a.high, b.high)};
}
inline Interval widened(Interval range, double widths) {
  return {range.low - widths * width(range), range.high + widths * width(range)};
}

/// The range of `count` > 0 values. One that is not finite makes both ends NaN.
Interval strict_range(const double* x, std::size_t count);

}  // namespace driftgp::detail
