// The paper's schemes: Euler and Itô-1.5, by filtering and smoothing along x.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "driftgp/fit.hpp"
#include "paper/observations.hpp"
#include "summary/pooled.hpp"

namespace driftgp::detail {

// Both set the curves, method, kernels, noise and likelihood, and of the report `converged`,
// `iterations` and the warnings. The options and data are valid. Where b is a function, it is taken
// from the fit `varying`.

/// `pool` gives the same data pooled. It is called only to learn from a long recording.
Fit fit_sorted(Observations samples, const std::function<const Pooled&()>& pool,
               std::span<const Bin> bins, const std::optional<Fit>& varying, const Options& options,
               const Execution& execution);

Fit fit_cells(const Pooled& pooled, std::span<const Bin> bins, const std::optional<Fit>& varying,
              const Options& options, const Execution& execution);

}  // namespace driftgp::detail
