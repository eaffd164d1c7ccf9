// Checks that the past of x says nothing beyond its present, and the verdict on forecasts.
#pragma once

#include "diagnose/examination.hpp"
#include "diagnose/verdict.hpp"

namespace driftgp::detail {

void check_autocorrelation(Examination&);

/// How predictions fare over 1, 2, 4… steps, with the horizons in samples.
struct Predictions {
  explicit Predictions(const Twins&, std::size_t fewest_samples = 0);

  Comparison log_squares;  ///< Of the mean squared residual.
  Comparison reaches;      ///< As in Residuals::Horizon.
};

/// Looks at how the errors grow with the horizon, whatever their size over one step.
void check_horizons(Examination&, const Predictions&);

/// The `uneven` departures are those of some periods or recordings. That of the `tails` concerns
/// only rare steps, and makes forecasts no worse than rough.
void judge_forecasts(Examination&, const Predictions&, std::vector<Departure> uneven,
                     const std::optional<Departure>& tails);

}  // namespace driftgp::detail
