// Where the data contradicts the model.
#pragma once

#include <optional>

#include "driftgp/report.hpp"
#include "scalar/solver.hpp"

namespace driftgp::detail {

/// The most telling sign that the curves cannot be trusted. `typical_step` is b √Δ at the median.
std::optional<Remark> doubt(const Problem& problem, const Solution& solution, double typical_step);

}  // namespace driftgp::detail
