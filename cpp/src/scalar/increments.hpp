// The equations on the increments, two for each row: their mean and their mean square should be
// what the backward equation predicts.
//
// The squares give b. They are taken about the net flow, not about the mean m. At a coarse step the
// pull back to the middle, which m holds, is most of what is left of the time scale.
//
// Under noise the product with the increment before moves with the square. Its regression is taken
// out, which leaves an equation that is independent of the measurement of the noise.
#pragma once

#include "driftgp/options.hpp"
#include "scalar/balance.hpp"
#include "scalar/rows.hpp"
#include "scalar/scaled.hpp"

namespace driftgp::detail {

/// For equations r = J δ + e with the weights W, the matrix [J r]ᵀ W [J r]. The columns of J are
/// those of f, of β, and of the doubts of the noise.
using Normal = RowMatrix;

struct Equations {
  Normal drift, squares;  ///< Empty without Jacobians.
  /// Of the increments, as if they were Gaussian.
  double log_likelihood = 0;
  double misfit = 0, count = 0;  ///< χ² of the mean increments for each row, and their number.
  double variance_ratio = 0;     ///< Of the squares to their prediction.
};

struct Conditions {
  Scheme scheme;
  Handover handover;
  Pace pace;
  /// Of f, from the last iteration. The fit follows sparse samples, whose residuals then fall
  /// short by its own variance.
  const RowMatrix& drift_covariance;
  VectorXd doubts;  ///< How far r² has moved along each.
  bool with_jacobians;
};

Equations compare_increments(const Scaled& data, const Mesh& mesh, const Rows& rows,
                             const Generator& generator, const Conditions& conditions);

}  // namespace driftgp::detail
