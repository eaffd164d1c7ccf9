// The generator 𝓛 = a∂ + ½b²∂² of the process, by differences on a grid of x.
#pragma once

#include "support/matrices.hpp"

namespace driftgp::detail {

/// What the process does at the ends of a grid. An end that is no wall is open.
struct Domain {
  bool low_wall = false, high_wall = false;
  /// If positive there are no ends: the first node follows the last, one period on.
  double period = 0;
};

/// The distance from each node to the next. The last is zero unless the domain is periodic.
ArrayXd gaps_between(const VectorXd& nodes, const Domain& domain);

/// values[i - 1] and values[i + 1], with the two ends as neighbours.
ArrayXd previous(const ArrayXd& values);
ArrayXd next(const ArrayXd& values);

/// A three-point operator, as weights on f[i - 1] - f[i] and f[i + 1] - f[i].
struct Stencil {
  ArrayXd operator()(const ArrayXd& f) const;
  /// Its value at node i, for the functions in a strip of `f`, whose rows lie `stride` apart.
  auto at(Index i, auto strip, const double* f, Index stride = 1) const {
    const Index last = below.size() - 1;
    const auto here = strip.load(f + i * stride);
    return below[i] * (strip.load(f + (i > 0 ? i - 1 : last) * stride) - here) +
           above[i] * (strip.load(f + (i < last ? i + 1 : 0) * stride) - here);
  }
  /// The vector w with w · f = weight · (this applied to f), for every f.
  ArrayXd transposed(const ArrayXd& weight) const;
  /// Adds weight[i] times the operator applied down the columns of `from`.
  void add(RowMatrix& to, const ArrayXd& weight, const RowMatrix& from) const;

  ArrayXd below, above;
};

/// A wall reflects: ∂f = 0. At an open end the drift carries f in, or else f - x stays level, so
/// no boundary layer forms. Central differences give each node the right mean and variance.
struct Generator {
  /// `drift` and `variance` are a and b² at the increasing `nodes`.
  Generator(const VectorXd& nodes, const Domain& domain, ArrayXd drift, ArrayXd variance);

  Index size() const { return drift.size(); }

  ArrayXd drift, variance;
  Stencil first, second, whole;              ///< ∂, ∂² and 𝓛. The weights of 𝓛 are never negative.
  ArrayXd upwinding;                         ///< What had to be added to ½b² for that.
  ArrayXd slope_of_x, curvature_of_x, push;  ///< ∂x, ∂²x and 𝓛x, which the stencils leave out.
};

}  // namespace driftgp::detail
