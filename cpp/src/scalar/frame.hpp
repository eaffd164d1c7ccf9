#pragma once

#include <optional>

#include "driftgp/curve.hpp"
#include "sensor/readings.hpp"

namespace driftgp::detail {

/// The coordinate of the priors, and the ends of the state space.
struct Frame {
  Warp warp{};
  std::optional<double> low_wall{}, high_wall{};  ///< Their positions in x.
};

/// Where b spans a factor of three or more, a stationary prior fits only in a coordinate in which
/// b is about level. Fits the variance of the increments to a power of s² + (x - c)², which holds
/// both b ∝ x and b ∝ √x. The gain is 1 at the median.
Warp choose_warp(const Readings& readings);

}  // namespace driftgp::detail
