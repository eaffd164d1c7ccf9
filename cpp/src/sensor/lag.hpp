// Which lag to fit at.
//
// If the process is Markov behind a sensor without memory, every lag shows the same r². Any change
// of r² from one lag L to the next is a change of the b² that a fit there would find:
//
//   b²(2L) = b²(L) - 2 (r²(2L) - r²(L)) / 2LΔ.
//
// So the lags can be compared without fitting at each, and at any size of step.
#pragma once

#include <vector>

#include "sensor/noise.hpp"

namespace driftgp::detail {

struct LagChoice {
  struct Step {
    int lag;
    double diffusivity, error;  ///< b², in units that are the same for all lags.
  };
  std::vector<Step> steps;  ///< The lags that still show the dynamics, from 1.
  std::size_t chosen = 0;
  /// The standard deviation that the doubt about the lag adds to log b².
  double spread = 0;
  bool settled = true;
};

/// `ladder` is of the lags 2, 4, 8, … Clustered volatility raises the variance of every product of
/// increments by the factor `clustering`.
LagChoice choose_lag(const Neighbours& first, std::span<const Readings> ladder, double quantum,
                     double clustering);

/// The choice itself. `sensor_significance` is r² at the first lag, in standard errors.
LagChoice choose_among(std::vector<LagChoice::Step> examined, double sensor_significance);

}  // namespace driftgp::detail
