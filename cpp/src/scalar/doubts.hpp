// Says where the data contradicts the model.
#pragma once

#include <optional>

#include "driftgp/report.hpp"
#include "scalar/solver.hpp"

namespace driftgp::detail {

struct Verdict {
  bool solved;            ///< False if the Euler scheme had to stand in.
  double misfit;          ///< As in Solution.
  double noise_in_steps;  ///< r / (b √Δ) at the median.
  double variance_ratio;  ///< As in Solution.
};

/// The most telling sign that the curves cannot be trusted, and what to try.
std::optional<Remark> doubt(const Problem& problem, const Verdict& verdict);

/// What it means that the iteration under `scheme` has not converged, and what to try.
Remark failure_to_converge(Scheme scheme, bool solved);

}  // namespace driftgp::detail
