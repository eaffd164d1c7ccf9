// Where the true state has been: the histogram of the readings, with the sensor taken out of it.
#pragma once

#include "process/generator.hpp"
#include "sensor/noise.hpp"

namespace driftgp::detail {

/// Every sample of the recordings.
struct Path {
  /// Those that start an increment, piles included. A step class is an index into `steps`.
  std::vector<Cell> visits{};
  std::vector<double> steps{};
  std::vector<Cell> starts{}, ends{};  ///< As in Pooled.
  double lag = 1;                      ///< How many increments overlap.
};

/// Sums over the box of each node, which reaches halfway to its neighbours.
struct Boxes {
  ArrayXd count, first, second;  ///< Of 1, x - node, and its square.
  ArrayXd overtime;              ///< Of Δ less the mean step of the class.
};

struct Occupation {
  /// Readings that noise has carried beyond a wall are mirrored in it. The errors of `memory`
  /// successive readings may be alike.
  Occupation(const Path& path, const VectorXd& nodes, const Domain& domain,
             const Instrument& instrument, const Noise& noise, double memory);

  std::vector<Boxes> classes;
  Boxes starts, ends;
  ArrayXd vague_ends;  ///< Their count, times how far off the position of each may be.
  ArrayXd total;       ///< The count over all classes, as it was read.
  /// The covariance of the error that the sensor leaves in that count. Empty if it is negligible.
  RowMatrix error;
  /// The share of each count that is in doubt since no smooth density has it: at the end of a
  /// lattice, or in a peak that is much narrower than the box.
  ArrayXd irregular;
};

}  // namespace driftgp::detail
