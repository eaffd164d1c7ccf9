// The damped Gauss-Newton iteration on one mesh.
#pragma once

#include "driftgp/execution.hpp"
#include "scalar/update.hpp"

namespace driftgp::detail {

/// Of log b. Beyond it the band spans a factor of four either way, and the Gaussian form fails.
constexpr double tolerable_b_error = 0.72;

/// The data and the options, in scaled units.
struct Problem {
  const Scaled& data;
  const Neighbours& neighbours;
  const Noise& noise;
  Options options;
};

struct Solution {
  VectorXd parameters;  ///< f, then β.
  MatrixXd factor;      ///< The parameters spread as factor · z for standard normal z.
  Matern drift_kernel, diffusion_kernel;  ///< The most probable ones.

  double extra_noise = 0;  ///< What uneven steps add to the measured r², at the median.
  double log_likelihood = 0;
  /// The log evidence of the mean increments alone, less its expectation. It compares frames.
  double merit = -infinity;
  /// χ² of the mean increments for each row where it exceeds chance, and otherwise 1.
  double misfit = 1;
  double log_b_error = 0;     ///< The standard deviation of log b, averaged over the data.
  double variance_ratio = 1;  ///< As in Equations.
  double freedom = 0;         ///< As in Update.
  bool converged = false;
  int iterations = 0;
  /// The last equations, about `parameters` and about doubts of zero.
  Normal drift_equations{}, square_equations{};
};

/// Without `balanced` the drift comes from the mean increments alone.
Solution solve(const Problem& problem, const Mesh& mesh, bool balanced, const Execution& execution);

}  // namespace driftgp::detail
