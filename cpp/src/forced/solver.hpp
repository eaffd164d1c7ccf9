// The iteration under a known force, on one mesh.
#pragma once

#include "forced/lags.hpp"
#include "scalar/solver.hpp"

namespace driftgp::detail {

struct ForcedSolution {
  Solution solution;  ///< In a and β, as that of the default fit.
  Sensor sensor;
  LagChoice lags;
  double forgotten, inexact;  ///< As in Squares.
  double correlation;         ///< What the sensor gives to neighbouring increments.
  double force_factor;
};

/// Chooses among the lags up to `longest_lag`, if that is over the shortest that was pooled.
ForcedSolution solve_forced(const ForcedData& data, const Problem& problem, const Mesh& mesh,
                            int longest_lag, const Execution& execution);

}  // namespace driftgp::detail
