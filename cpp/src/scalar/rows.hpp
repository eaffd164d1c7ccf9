// The increments gathered by their class of step and by the box of the node where they start.
#pragma once

#include <array>
#include <vector>

#include "scalar/mesh.hpp"
#include "scalar/scaled.hpp"

namespace driftgp::detail {

/// Interpolation from the four nodes around a point.
struct Cubic {
  Cubic(const Mesh& mesh, double at);

  double operator()(const ArrayXd& values) const;

  std::array<Index, 4> nodes;
  std::array<double, 4> weights;
  Index left, right;  ///< For straight lines: the nodes on either side,
  double along;       ///< and the share of the way between them.
  double overhang;    ///< From the point back to a wall that it lies beyond.
};

struct Row {
  Cell cell;
  Cell linked;  ///< The increments that have one before them.
  Noise::Local noise;
  /// The true states are taken at three points, `reach` apart, with their mean and variance.
  std::array<Cubic, 3> points;
  double reach, outer_weight;
  double noise_error;  ///< By how much four deviations of r² exceed half of Var(y).
  double unread;       ///< About the share of the increments that the sensor misreads.
};

struct Rows {
  /// `irregular` is as in Occupation. Each box is cut into `parts`.
  Rows(const Scaled& data, const Mesh& mesh, const Noise& noise, const ArrayXd& irregular,
       int parts = 1);

  std::vector<std::vector<Row>> classes;
  std::vector<RowMatrix> doubts;  ///< Of r² at the rows of each class.
};

}  // namespace driftgp::detail
