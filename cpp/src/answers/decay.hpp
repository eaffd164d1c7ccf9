#pragma once

#include <algorithm>
#include <cmath>

namespace driftgp::detail {

/// What exp(-d s) gives over a cell, for s from 0 to 1. With these a linear equation is solved
/// exactly in each cell, which stays right however small b is.
struct Decay {
  explicit Decay(double d) {
    constexpr double largest_exponent = 700;  // exp overflows at 710.
    constexpr double series_limit = 1e-4;     // Below it the closed forms cancel.
    d = std::max(d, -largest_exponent);
    const bool small = std::abs(d) < series_limit;
    end = std::exp(-d);
    mean = small ? 1 - d / 2 + d * d / 6 : (1 - end) / d;
    ramp = small ? 0.5 - d / 6 : (1 - mean) / d;
  }

  double end;   ///< e⁻ᵈ
  double mean;  ///< φ₁ = (1 - e⁻ᵈ) / d
  double ramp;  ///< φ₂ = (1 - φ₁) / d
};

}  // namespace driftgp::detail
