// Marks that the handling of a signal leaves on its samples, whatever the fit.
#pragma once

#include <optional>

#include "diagnose/residuals.hpp"
#include "driftgp/diagnose.hpp"

namespace driftgp::detail {

/// Steps from one end of the range to the other that are ordinary once the range is taken off.
std::optional<Finding> find_wrapping(const Series&);

/// Samples that repeat their predecessor or lie on the line between their neighbours.
std::optional<Finding> find_filling(const Series&);

/// Whether velocities two or three samples apart are clearly correlated.
bool has_momentum(const Series&);

/// For residuals whose autocorrelation takes both signs. Lags are in samples.
Finding oscillation(double peak, std::size_t peak_lag, double trough, std::size_t trough_lag);

/// Tells a filter from inertia, for residuals that are strongly and positively correlated.
Finding explain_smoothness(const Residuals&);

}  // namespace driftgp::detail
