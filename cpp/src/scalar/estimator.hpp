// The grid engine: Gauss-Newton on the pooled increments, for a and log b² together.
#pragma once

#include "driftgp/execution.hpp"
#include "driftgp/fit.hpp"
#include "driftgp/options.hpp"
#include "summary/pooled.hpp"

namespace driftgp::detail {

struct GridFit {
  Fit fit;
  /// The data hints at detail in the drift that is finer than any mesh, and wider than a step.
  bool unresolved = false;
  double noise_error = 0;  ///< As in Solution.
};

/// Fits under `options.scheme`. This is the whole of the default scheme; the paper's schemes take
/// b(x) from it. The options are valid, and the data is neither too short nor constant.
/// Sets the curves, kernels, noise, likelihood, domain and walls, and of the report `increments`,
/// `converged`, `iterations` and the warnings about the model.
GridFit fit_on_grid(const Pooled& pooled, Options options, const Execution& execution);

}  // namespace driftgp::detail
