// The pooled data in the units of the fit: x spans [0, 1] and the median step is 1. Nothing
// downstream depends on the user's units.
#pragma once

#include <vector>

#include "sensor/occupation.hpp"
#include "summary/pooled.hpp"

namespace driftgp::detail {

struct Scaled {
  /// `least_variance` is as in Readings.
  explicit Scaled(const Pooled& pooled, double least_variance = 1e-40);

  Readings readings_of(const Rung& rung) const;
  /// Takes the increments, and the unit of time, from that rung. The path stays whole.
  void move_to(const Rung& rung);
  /// Adds a longer rung as a further class of step, for where noise hides the shorter ones.
  void add(const Rung& rung);
  /// The sensor shows best in the shortest steps. Here their own median is 1.
  Readings shortest_steps() const;

  Interval support;  ///< In the user's units, where x = support.low + length · x,
  double length;
  double duration;  ///< and Δ = duration · Δ.
  Path path;
  /// How many times each increment is there, as when a recording is repeated: χ² of the mean
  /// increments of narrow groups about the line through their neighbours, or 1 if that is
  /// tolerable.
  double repeats;
  Readings readings;          ///< Their step class is an index into `steps`.
  std::vector<double> steps;  ///< The mean step of each class, increasing.
  /// n Var(Σy² / E Σy²), which is 2 for independent Gaussian increments. Heavy tails, clustered
  /// volatility and the overlap of a lag all raise it.
  double dispersion;
  /// The cells of the longer rungs. Their classes are the last of `steps`.
  std::vector<std::vector<Cell>> longer{};
  int stride = 1;  ///< The lag of the rung, if there is one.
};

/// The mean step of the class that holds that share of the increments, counted from the shortest.
double step_at_rank(std::span<const Cell> cells, double rank);

/// A change of units, from those in which x spans `range` and the unit step is `duration`.
std::vector<Cell> rescaled(std::vector<Cell> cells, Interval range, double duration);

}  // namespace driftgp::detail
