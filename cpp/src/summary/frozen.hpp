// Which runs of equal values come from a frozen sensor.
//
// Rounding, counts and sticky values make runs too, but then short runs are common as well. If a
// value is left with probability ℓ a step, runs outlast n steps with a probability of about
// exp(-λn). For a chain λ = -log(1 - ℓ). For a diffusion with steps σ, rounded to δ ≫ σ,
// ℓ = √(2/π) σ/δ and λ = π²σ² / 2δ² = π³ℓ² / 4. A run is frozen if neither could give it, for the ℓ
// of the whole recording or for that of its own value.
#pragma once

#include <cstdint>
#include <span>

#include "summary/cell.hpp"
#include "support/interval.hpp"

namespace driftgp::detail {

struct FrozenRuns {
  /// Runs pile up at a floor or a ceiling for good reasons, so only those inside this can be
  /// frozen.
  Interval interior = nowhere;
  double shortest = infinity;  ///< The least length of a frozen run.
  double repeats = 0;          ///< The samples in frozen runs, but for the first of each.

  bool start(const Cell& cell) const;    ///< Whether its increments start in a frozen run.
  bool precede(const Cell& cell) const;  ///< Whether the increments before them do.
};

/// `cells` is ordered by x and holds no wild value. `ties` is that of their Pool.
FrozenRuns find_frozen_runs(std::span<const Cell> cells, std::uint64_t ties, int lag,
                            bool periodic);

}  // namespace driftgp::detail
