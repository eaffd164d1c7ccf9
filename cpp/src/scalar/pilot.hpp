// What the increments show before any model is fitted.
#pragma once

#include <vector>

#include "scalar/scaled.hpp"

namespace driftgp::detail {

/// About the relative error of the mean increments on the grid, which bounds what data can prove.
constexpr double solver_error = 1e-3;
constexpr double tolerable_misfit = 4;  ///< χ² for each bin.

struct Pilot {
  /// `floor` is a bound under `least_variance`.
  explicit Pilot(const Scaled& data, double floor = 1e-40);

  /// Var(y) / Δ near x, measurement noise included.
  double variance(double at) const;
  double median() const { return x[x.size() / 2]; }

  std::vector<Cell> groups;  ///< About sixteen of equal count, and smaller ones in the tails.
  std::vector<double> x, log_variance;  ///< Of each group.
  /// No variance is fitted below this, so that data with no randomness gives finite curves.
  double least_variance;
  /// n Var(Σy² / E Σy²), which is 2 for independent Gaussian increments. Heavy tails, clustered
  /// volatility and the overlap of a lag all raise it.
  double dispersion;
  /// χ² of the mean increments of narrow groups about the line through their neighbours. It is k
  /// for data that is repeated k times, and is taken as 1 where it is tolerable.
  double roughness;
  double quantum;  ///< The spacing of rounded values; 0 if they are not rounded.
};

}  // namespace driftgp::detail
