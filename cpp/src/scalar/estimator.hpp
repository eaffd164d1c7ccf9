// The default fit of one variable, from the pooled data to the two curves.
//
//   scaled.hpp            Units in which x spans [0, 1] and the median step is 1.
//   sensor/lag.hpp        The shortest lag at which the sensor has no memory.
//   sensor/noise.hpp      The signed variance r²(x) that the sensor adds there, with its doubt.
//   search.hpp            Walls or open ends, and a mesh that is fine enough. On each mesh:
//     balance.hpp         equations for the drift, from where the path has been;
//     increments.hpp      equations for b, from how far it moves, and for the drift of a net flow;
//     update.hpp          the posterior that they give, averaged over the families of priors.hpp;
//     solver.hpp          all three again, until nothing moves.
//   doubts.hpp            A warning, if the data contradicts the model.
//   steady_force.hpp      The drift without a force that acted throughout.
//   units.hpp             The curves in the user's units.
#pragma once

#include "driftgp/execution.hpp"
#include "driftgp/fit.hpp"
#include "driftgp/options.hpp"
#include "summary/pooled.hpp"

namespace driftgp::detail {

struct GridFit {
  Fit fit;
  /// The data hints at detail in the drift that is finer than any mesh, and wider than a step.
  bool unresolved = false;
};

/// Fits under `options.scheme`. This is the whole of the default scheme; the paper's schemes take
/// b(x) from it. The options are valid, and the data is neither too short nor constant. Any
/// force is steady.
/// Sets the curves, kernels, sensor, lags, likelihood, domain and walls, and of the report
/// `converged`, `iterations` and the remarks about the model.
GridFit fit_on_grid(const Pooled& pooled, const Options& options, const Execution& execution);

}  // namespace driftgp::detail
