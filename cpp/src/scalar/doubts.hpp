// Where the data contradicts the model.
#pragma once

#include <optional>

#include "driftgp/report.hpp"
#include "scalar/solver.hpp"
#include "sensor/lag.hpp"

namespace driftgp::detail {

constexpr double tolerable_inertia = 0.35;  ///< Motion blur alone gives a correlation of 0.25.

/// The most telling sign that the curves cannot be trusted. `typical_step` is b √Δ at the median.
std::optional<Remark> doubt(const Problem& problem, const Solution& solution, double typical_step);

/// Lets the bands reach what the other lags show: a factor on both a and b², at a fixed landscape.
void doubt_time_scale(Solution& solution, double spread, const Options& options);

/// Lets the evidence allow for bursts: a factor on both a and b² that varies with x.
void doubt_pace(Solution& solution, const Scaled& data, std::span<const std::vector<Cell>> periods);

/// Sets the table of lags, about the typical `b` of the fit, and remarks on the choice.
void report_lags(Fit& fit, const LagChoice& choice, double b);

}  // namespace driftgp::detail
