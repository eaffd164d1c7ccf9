// One linearised update of both curves, in two stages.
//
// 1. The squares give the posterior of β. Meanwhile f is free to follow β as the drift's equations
//    ask, which on a long recording holds the density fixed.
// 2. The drift's equations give the posterior of f under each family of priors, with β and the
//    noise as uncertain as the first stage left them.
//
// The squares never act on f directly, so heavy tails cannot bend the landscape.
#pragma once

#include "scalar/increments.hpp"
#include "scalar/priors.hpp"

namespace driftgp::detail {

struct Update {
  Average joint;  ///< Of the step in f, β and the doubts. Its best kernel is that of the drift.
  Matern diffusion_kernel;
  double freedom;  ///< The larger effective number of parameters, of f or of β.
};

/// How far the priors are averaged over: one rough kernel, all, or all that still have weight.
enum class Care { drift_alone, rough, full, pruning };

Update update(const Equations& equations, const Mesh& mesh, const VectorXd& parameters,
              Priors& priors, Care care, bool blurred);

/// The parameters after a step. A fixed landscape is a curve in (f, β), and the step follows that
/// curve as far as the posterior, of that `covariance`, knows the landscape better than the drift.
VectorXd moved(const Mesh& mesh, const VectorXd& parameters, const VectorXd& step,
               const RowMatrix& covariance);

}  // namespace driftgp::detail
