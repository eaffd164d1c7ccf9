// A sum of terms, fitted to the evidence of a curve by least squares.
#pragma once

#include <span>

#include "forms/marginal.hpp"

namespace driftgp::detail {

struct Terms {
  MatrixXd values;  ///< A column for each term, at the points of the marginal.
  /// The coefficients that are reported are origin + report · the multiples of these columns.
  VectorXd origin = VectorXd::Zero(values.cols());
  MatrixXd report = MatrixXd::Identity(values.cols(), values.cols());
};

/// Powers of x, in increasing order.
Terms monomials(const ArrayXd& x, std::span<const int> powers);

struct TermFit {
  TermFit(const Marginal& marginal, const Terms& terms);

  /// The standard deviation of each coefficient.
  VectorXd deviations() const;

  /// A random walk must have come back from its own extremes, and so seems to be restored (Dickey
  /// and Fuller, 1979). This is the share of that bias which is left under the fitted drift: from
  /// 1 for a walk, to 0 for a long recording and for b.
  double walk_likeness() const;

  /// For terms of b or b²: all the curves that they can give.
  HeldDiffusion as_held() const;

  const Marginal& marginal;
  bool distinct = true;  ///< Whether the data tells the terms apart. If not, the rest is void.
  VectorXd coefficients;
  VectorXd values;     ///< Of the sum, at the points.
  MatrixXd curves;     ///< Sums of the terms, whose readings are `explained`.
  MatrixXd explained;  ///< An orthonormal basis of the readings that the terms can give.
  VectorXd residual;   ///< Of the readings.
  MatrixXd estimator;  ///< From the readings to the coefficients, less their origin.
};

}  // namespace driftgp::detail
