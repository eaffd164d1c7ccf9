// Arithmetic modulo a period. NaN stays NaN.
#pragma once

#include <algorithm>
#include <cmath>

#include "driftgp/recording.hpp"

namespace driftgp::detail {

/// The value in [low, low + period) that x stands for. One that lies there already is unchanged.
inline double wrapped(double x, double low, double period) {
  if (x >= low && x < low + period) return x;
  const double inside = x - period * std::floor((x - low) / period);
  return inside < low || inside >= low + period ? low : inside;  // Only by rounding.
}

/// Whether the range is one period wide, but for rounding.
inline bool spans_turn(Interval range, double period) {
  return std::abs(range.high - range.low - period) <= 1e-9 * period;
}

/// The step within half a period of zero that `difference` stands for.
inline double shortest_way(double difference, double period) {
  if (std::abs(difference) <= period / 2) return difference;
  const double rest = difference - period * std::nearbyint(difference / period);
  return std::clamp(rest, -period / 2, period / 2);
}

}  // namespace driftgp::detail
