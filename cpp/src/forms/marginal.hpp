// What a fit's evidence says of one curve, whatever the other curve and the sensor may be.
//
// The normal equations of both sets are summed, with the other unknowns first. The last block of
// their Cholesky factor then holds the curve's own equations, with the others integrated out.
//
// As in the fit, the squares never act on the drift directly: they repeat part of what its own
// equations say. Just as many are kept as b has unknowns.
#pragma once

#include <optional>

#include "driftgp/fit.hpp"
#include "support/matrices.hpp"

namespace driftgp::detail {

/// b and b² both depart from the fit as log b² does, to first order. Each is a line in its terms.
enum class Measured { drift, diffusion, variance };

/// The departure of log b² from the fit, held to `offset` plus any sum of the `directions`.
struct HeldDiffusion {
  VectorXd offset;
  MatrixXd directions;
};

/// For the true values v at the points `x`, `readings` - `response` · v is standard normal.
class Marginal {
 public:
  /// Only the drift takes `held`. Without it, b is as free as the fit left it. Throws InputError if
  /// the fit keeps no evidence.
  Marginal(const Fit& fit, Measured measured, std::optional<HeldDiffusion> held = {});

  /// The error of direction · readings comes from two sets of equations that were taken as
  /// independent. For a unit direction, this is the size of their covariance that was left out.
  double shared_variance(const VectorXd& direction) const;

  const Fit& fit;
  const Measured measured;
  ArrayXd x;
  ArrayXd b;             ///< As fitted.
  ArrayXd fitted, gain;  ///< The evidence has the unknowns gain · (v - fitted).
  MatrixXd response;
  VectorXd readings;

 private:
  MatrixXd own_, other_;  ///< The information of each set,
  MatrixXd factor_;       ///< and the Cholesky factor of all.
};

}  // namespace driftgp::detail
