#pragma once

#include "diagnose/predictor.hpp"
#include "diagnose/series.hpp"

namespace driftgp::detail {

/// A simulation of the fit, seen through its sensor, on the times and from the starts of the runs
/// of `data`, which is repeated if it is short.
Series simulate_twin(const Fit&, const Predictor&, const Series& data, const Execution&);

}  // namespace driftgp::detail
