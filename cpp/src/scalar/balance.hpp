// The balance equations, which find the drift from where the path has been.
//
// With P = exp(Δ𝓛), the sum over all increments of f(x + y) - Pf(x) is a martingale for any f
// (Kessler and Sørensen 1999). Its first part telescopes, and Pf - f = 𝓛U for U = ∫ exp(t𝓛) f dt:
//
//   Σ 𝓛U(x) over the samples = Σ f(x) over the ends of the recordings - Σ f(x) over their starts.
//
// On a long recording the right side vanishes, and the equations say that the histogram is the
// stationary density, at any step. As Δ → 0 they are the likelihood equations.
//
// The slopes f′ are hats. With F = exp(t𝓛) f, and H the histogram moved on by Δ - t, the left side
// changes by ∫ H δ𝓛 F dt, and the covariance is ∫ H b² F′F′ᵀ dt.
//
// U is taken as a quadratic in the box of each node, where 𝓛U is then summed exactly. So the grid
// adds no error on a long recording. It adds one in proportion to the ends and to the net flow, as
// in short tracks or a transient, and there the mean increments take over.
#pragma once

#include "process/stepping.hpp"
#include "scalar/mesh.hpp"
#include "sensor/occupation.hpp"

namespace driftgp::detail {

/// How far each node's drift comes from mean increments, and how far they show a net flow; 0 to 1.
struct Handover {
  ArrayXd means, flow;
};

class Balance {
 public:
  Balance(const Path& path, const Mesh& mesh, const Instrument& instrument, const Noise& noise,
          const Occupation& occupation, double repeats);

  /// Independent equations of unit variance. A row has the derivatives by the parameters, those by
  /// the doubts of the noise, and the residual. `frozen` takes H as the histogram itself, which
  /// needs no good start.
  RowMatrix equations(const Generator& generator, const VectorXd& doubts, bool frozen,
                      Handover& handover) const;

 private:
  struct Sweep;
  Sweep sweep(const Generator& generator, bool frozen) const;
  ArrayXd grid_variance(const Generator& generator, ArrayXd& flow) const;

  const Path& path_;
  const Mesh& mesh_;
  const double alike_;
  const bool piled_;
  const Occupation& occupation_;
  RowMatrix hats_;      ///< f′ between each node and the next, a column for each f.
  RowMatrix at_nodes_;  ///< f′ at the nodes.
  /// On a circle f is `winding_` · x plus a periodic part; otherwise `winding_` is zero.
  Eigen::RowVectorXd winding_;
  RowMatrix tests_;        ///< f at the nodes, less that.
  VectorXd observed_;      ///< The right side,
  ArrayXd end_noise_;      ///< and the variance that noise gives it.
  RowMatrix doubt_;        ///< Of r² at the nodes, times their counts.
  RowMatrix mean_shapes_;  ///< Of the spline of each knot, over the samples under each hat.
};

}  // namespace driftgp::detail
