// Gauss-Newton on one mesh.
//
// The mean increments give the posterior of f for a fixed β, and how it moves with β:
// δf = e + A δβ + spread. The squared residuals then give the posterior of β, with that spread
// integrated out. They do not act back on f, so heavy tails cannot bend the drift.
#pragma once

#include <optional>

#include "driftgp/execution.hpp"
#include "inference/average.hpp"
#include "scalar/equations.hpp"

namespace driftgp::detail {

/// The data and the options, in scaled units.
struct Problem {
  const Scaled& data;
  const Pilot& pilot;
  const Links& links;
  Options options;
  double noise = 0;        ///< A rough r²; zero where no noise is corrected.
  double noise_error = 0;  ///< The standard error of an r² that is given.
  double inflation = 1;    ///< Of the variance of the mean increments.
};

struct Solution {
  VectorXd parameters;  ///< f, then β.
  MatrixXd factor;      ///< The parameters spread as factor · z for standard normal z.
  Average drift, diffusion;
  double noise = 0, noise_error = 0;  ///< The mean r², and its standard error.
  double log_likelihood = 0;
  /// χ² of the mean increments for each bin where it exceeds chance, and otherwise 1.
  double misfit = 1;
  double variance_ratio = 1;  ///< As in Equations.
  double freedom = 0;         ///< The larger effective number of parameters, of f or of β.
  bool converged = false;
  int iterations = 0;
};

Solution solve(const Problem& problem, const Mesh& mesh, const Execution& execution);

}  // namespace driftgp::detail
