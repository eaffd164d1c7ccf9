// The fit of recordings made under a known force that varies: umbrella windows, an adaptive bias,
// force clamps.
//
//   data.hpp        The sums of summary/forces.hpp, in scaled units.
//   equations.hpp   Equations for the landscape from the time spent, and for D from the squares.
//   lags.hpp        The sensor and the lag.
//
// The two curves are solved for in turn, under the priors of the default fit, until neither moves.
#pragma once

#include "scalar/estimator.hpp"

namespace driftgp::detail {

/// As `fit_on_grid`, under the default scheme. The curves are those without the force.
Fit fit_forced(const Pooled& pooled, const Options& options, const Execution& execution);

/// Takes the drift that the force adds out of the bins of such a fit.
void remove_force(std::span<Bin> bins, const Curve& diffusion, const Pooled& pooled);

}  // namespace driftgp::detail
