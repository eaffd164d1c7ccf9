// The pooled increments in the units of the grid engine: the data spans [0, 1] and the median step
// is 1. Nothing downstream depends on the user's units.
#pragma once

#include <vector>

#include "scalar/cells.hpp"
#include "summary/pooled.hpp"

namespace driftgp::detail {

struct Scaled {
  explicit Scaled(const Pooled& pooled);

  /// Twice the share of increments of that spread which a floor or ceiling cuts short. It bounds
  /// the relative error of their variance, and half of it that of their mean, in spreads.
  double censored_share(double x, double spread) const;

  double piled() const { return on_floor + on_ceiling; }

  double origin, length, duration;  ///< The user's x = origin + length · x, and Δ = duration · Δ.
  Interval support;                 ///< In the user's units.
  double count = 0;                 ///< Of increments; overlapping ones each count in full.
  double lag;
  /// The increments that start on a floor or a ceiling, where samples pile up on one value, as at
  /// a sensor's limit. Their true state is unknown, so `cells` and `count` leave them out.
  double on_floor = 0, on_ceiling = 0;
  std::vector<Cell> cells;    ///< Ordered by x. A step class is an index into `steps`.
  std::vector<Cell> spells;   ///< The cells of all periods, ordered by x.
  std::vector<double> steps;  ///< The mean step of each class, increasing.
};

}  // namespace driftgp::detail
