// The stationary law and passage times of a phase, which may carry a net current.
//
// With Φ = ∫ 2a / b², a turn raises Φ by F, and there is a current unless F = 0.
#pragma once

#include <span>

namespace driftgp::detail {

/// log p, up to a constant that makes its maximum 0, on a grid that spans one turn:
/// p(x) b²(x) ∝ ∫ exp(Φ(x) - Φ(y)) dy over the turn from x on.
void log_density_on_circle(std::span<const double> x, const double* a, const double* b,
                           double* out);

/// One way from a start to a target. With y running from the target back to the start,
/// U(y) = ∫ exp(Φ(y) - Φ(z)) |dz| over z from the target to y, and W = ∫ 2U / b² |dy|.
///
/// Of the two ways round, each is taken with a probability in proportion to its `ease`, and the
/// mean time is the sum of their `delay`s over the sum of their `ease`s.
struct Way {
  /// The `edges` of its cells run from the target to the start. a and b are at their middles.
  Way(std::span<const double> edges, const double* a, const double* b);

  double ease = 0;   ///< 1 / U at the start.
  double delay = 0;  ///< W / U there.
};

}  // namespace driftgp::detail
