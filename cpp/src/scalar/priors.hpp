// The Matérn priors that the fit averages over, in scaled units.
//
// Nature may keep either of two things smooth while b varies: the drift itself, or the slope of the
// landscape, with a mobility that varies. So there is a family of priors for each.
#pragma once

#include <optional>

#include "inference/average.hpp"
#include "scalar/mesh.hpp"

namespace driftgp::detail {

/// A family of priors on u, from which the drift follows.
struct DriftFamily {
  enum Kind {
    warped,     ///< a = g u(ξ)
    plain,      ///< a = u(x), where there is a warp
    landscape,  ///< a = (b² / b₀²) u(x) + b b′
  };
  /// At these parameters u is `values`, and δf = gains · δu + by_variance · δβ.
  struct Tangent {
    VectorXd values, gains;
    MatrixXd by_variance;
  };
  Tangent tangent(const Mesh& mesh, const VectorXd& parameters) const;

  Kind kind;
  Prior prior;
  double log_share;
  double level;  ///< log b₀²
};

struct Priors {
  /// `level` is a rough β, and `process` the share of the increments' variance that is not noise.
  Priors(const Readings& readings, const Mesh& mesh, const Options& options, double level,
         double process, double short_step);

  std::vector<DriftFamily> drift;
  std::vector<Prior> diffusion;  ///< Of β: smooth in ξ and, where there is a warp, log b² in x.
  /// One rough kernel for each curve, which serves until the iteration is near its end.
  DriftFamily rough_drift;
  Prior rough_diffusion;
};

}  // namespace driftgp::detail
