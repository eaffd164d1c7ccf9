#pragma once

#include "diagnose/predictor.hpp"
#include "diagnose/series.hpp"

namespace driftgp::detail {

/// How many of a long recording's stretches its twin has. With half, errors are a fifth larger.
enum class Stretches { all, half };

/// A simulation of the fit, seen through its sensor, on the times and from the starts of the runs
/// of `data`, which is repeated if it is short. `typical` values of x are spread evenly by rank.
Series simulate_twin(const Fit&, const Predictor&, const Series& data, Stretches,
                     std::span<const double> typical, const Execution&);

}  // namespace driftgp::detail
