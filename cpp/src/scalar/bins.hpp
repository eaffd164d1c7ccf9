// The cells gathered by where they lie on a mesh.
#pragma once

#include <vector>

#include "scalar/mesh.hpp"

namespace driftgp::detail {

struct Bins {
  /// Bins lie between the nodes, each cut into `parts`. With `noise` > 0 they are hats, no closer
  /// than that standard deviation lets detail be seen.
  Bins(const Scaled& data, const Pilot& pilot, const Mesh& mesh, double noise, int parts = 1);

  struct Row {
    Cell cell;
    Index bin;
    double linked = 0;  ///< The count of increments that have one before them.
  };
  std::vector<std::vector<Row>> rows;  ///< For each step class.
  std::vector<Cell> totals;            ///< For each bin that holds data, by position.
  bool hats;
  /// For hats: the share of Σ φ′ that each bin owes to the noise of each bin, and Σ φ′² over the
  /// gap to the next bin.
  MatrixXd flux;
  ArrayXd stiffness;
};

}  // namespace driftgp::detail
