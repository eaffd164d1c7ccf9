// Between the user's units and the grid engine's.
#pragma once

#include "driftgp/fit.hpp"
#include "scalar/solver.hpp"

namespace driftgp::detail {

Options scale_options(Options options, const Scaled& data);

/// The curves, kernels, noise, likelihood, domain and walls of a solution.
Fit unscale(const Solution& solution, const Problem& problem, const Mesh& mesh);

}  // namespace driftgp::detail
