// The sums under a force in the units of scalar/scaled.hpp, placed on the splines of a mesh.
//
// Throughout this folder D = b²/2, β = log b², and φ = (log p)′ is the slope of the landscape
// without the force F. The whole slope is Φ = φ + F, and the generator is 𝓛f = (D f′)′ + D Φ f′.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "scalar/mesh.hpp"
#include "scalar/scaled.hpp"

namespace driftgp::detail {

/// A spline is held as its values at the knots, then its second derivatives there.
VectorXd spline_through(const Mesh& mesh, const VectorXd& values);
/// Takes rows of derivatives by those entries to derivatives by the values alone.
RowMatrix by_values(const Mesh& mesh, const Eigen::Ref<const RowMatrix>& rows);

/// How a spline and its derivatives at one point follow from four of its entries.
struct SplinePoint {
  SplinePoint(const Mesh& mesh, double x);

  Eigen::Vector4d entries(const VectorXd& spline) const { return spline(index); }
  double of(const VectorXd& spline) const { return value.dot(entries(spline)); }

  std::array<Index, 4> index;
  Eigen::Vector4d value, slope, bend;
};

/// Half of the time in one bin, at a point that keeps the bin's mean and variance of x.
struct Stay {
  double x, time;
  double force, force_variance;
  double stiffness;  ///< -dF/dx along the path.
};

/// The net distance that the path has gone through one bin.
struct Passage {
  double x, distance;
};

/// The means of some Moves.
struct Stride {
  double x, count;
  double step, weighted_step;  ///< E Δ, and E Δ² / E Δ.
  double mean, square, fourth, work, stiffness;
};

struct ForcedData {
  ForcedData(const Forces& forces, const Scaled& scaled);

  /// The mean force near x.
  double force_at(Interval range) const;

  std::vector<Stay> stays;
  std::vector<Passage> passages;
  std::map<int, std::vector<Stride>> strides;  ///< By lag.
  double step = 0;                             ///< Of one sample, weighted by time.
  double bin_width;
};

}  // namespace driftgp::detail
