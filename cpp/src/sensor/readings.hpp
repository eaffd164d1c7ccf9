// The increments over one lag as the sensor gave them, before any model is fitted. Their median
// step is 1.
#pragma once

#include <vector>

#include "sensor/instrument.hpp"

namespace driftgp::detail {

struct Readings {
  /// `least` is a bound under `least_variance`.
  Readings(std::vector<Cell> all, const Instrument& sensor, double overlap, double repeats,
           double least);

  /// Var(y) / Δ near x, measurement noise included.
  double variance(double at) const;
  double median() const { return (x[(x.size() - 1) / 2] + x[x.size() / 2]) / 2; }

  std::vector<Cell> cells;  ///< Ordered by x, without the piles.
  Instrument instrument;
  double count;              ///< Of increments; overlapping ones each count in full.
  double lag;                ///< How many of them overlap.
  double alike;              ///< How many times each is there, by overlap or repetition.
  std::vector<Cell> groups;  ///< About sixteen of equal count, and smaller ones in the tails.
  std::vector<double> x, log_variance;  ///< Of each group.
  /// No variance is fitted below this, so that data with no randomness gives finite curves.
  double least_variance;
};

}  // namespace driftgp::detail
