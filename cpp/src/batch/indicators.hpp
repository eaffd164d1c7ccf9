// The few numbers that stand for a fit in a table: averages over the time spent at each x.
#pragma once

#include "diagnose/residuals.hpp"
#include "driftgp/batch.hpp"

namespace driftgp::detail {

/// For an angle, the direction of the mean on the circle.
double mean_state(const Fit&);
/// The mean of -a′.
Estimate mean_rate(const Fit&);
/// The log of the root mean square of b.
Estimate log_diffusion(const Fit&);

/// The central interval of a normal law.
Band band_of(Estimate, double level);
Band exponential_of(Band);

}  // namespace driftgp::detail
