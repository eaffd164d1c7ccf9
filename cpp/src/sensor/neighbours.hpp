// The covariance γ of neighbouring increments, which measures the sensor.
//
// For a Markov process, the increments into and out of a sample are uncorrelated given that sample.
// If the sensor reads z = x + ε, with ε of variance r², then
//
//   γ = -Var(x | z) u′²,   where u(x) is the mean of the next x.
//
// Averaging over a share e of the step does the same with r² = -e b²Δ/6 (Berglund 2010), and so
// does any filter or coloured noise at a lag longer than its memory: r² has either sign.
// By Tweedie's formula, with the score s = ∂ log p(z),
//
//   E(x | z) = z + r² s,   Var(x | z) = r² (1 + r² s′).
//
// The slope of the next z on this one is c = u′ (1 + r² s′). So -γ = r² (c² + γ s′), in which all
// but r² is observed.
#pragma once

#include "sensor/readings.hpp"
#include "support/place.hpp"

namespace driftgp::detail {

/// Each array has an entry for each of some dozens of zones of x, of which there are at least two.
struct Neighbours {
  explicit Neighbours(const Readings& readings);

  bool show_noise() const { return correlation < -3 * error; }
  bool show_inertia() const { return correlation > 4 * error; }
  Place place(double at) const {
    return locate({x.data(), static_cast<std::size_t>(x.size())}, at);
  }
  /// The mean over the increments.
  double mean(const ArrayXd& values) const { return (share * values).sum(); }

  ArrayXd x, share;
  ArrayXd variance;            ///< Var(y)
  ArrayXd score, score_slope;  ///< s and s′
  ArrayXd slope;               ///< c
  /// observed = sensitivity · r², with the variance 1 / weight.
  ArrayXd observed, sensitivity, weight;
  double correlation = 0;  ///< Of neighbouring increments, given the sample between them.
  double error = 1;        ///< Its standard error.
};

}  // namespace driftgp::detail
