// The estimating equations: for each bin of x and class of step, the mean increment and the mean
// squared residual should be what the transition predicts.
//
// Under noise the mean of y given z also holds r² ∂ log p(z), a false drift that can dwarf the true
// one. By Stein's identity Σ φ(z) y + r² Σ φ′(z) is free of it for any φ, with no estimate of p.
// So there the bins are overlapping hat functions φ.
#pragma once

#include <optional>
#include <vector>

#include "scalar/bins.hpp"
#include "scalar/noise.hpp"
#include "scalar/transition.hpp"

namespace driftgp::detail {

/// A set of equations, linearised in the parameters (f, β).
struct Normal {
  RowMatrix information;  ///< Jᵀ W J
  VectorXd score;         ///< Jᵀ W residual
};

struct Equations {
  Normal mean, variance;  ///< `mean` has the rows of f only. Empty without Jacobians.
  double log_likelihood = 0;
  /// χ² of the mean increments for each equation, and their number.
  double misfit = 0, equations = 0;
  ArrayXd carried;            ///< The mean u′ of each bin.
  double variance_ratio = 1;  ///< Of the squared residuals to their prediction.
};

struct Conditions {
  Scheme scheme;
  Noise noise;
  ArrayXd carried;  ///< From the last iteration.
  double inflation =
      1;  ///< Of the variance of the mean increments, and at least that of the squares.
  RowMatrix drift_covariance{};  ///< From the last iteration.
};

Equations linearise(const Scaled& data, const Pilot& pilot, const Mesh& mesh, const Bins& bins,
                    const Conditions& conditions, const VectorXd& parameters, bool with_jacobians);

}  // namespace driftgp::detail
