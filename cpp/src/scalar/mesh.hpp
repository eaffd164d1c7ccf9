// Where a and log b² are represented (knots), and where the generator is discretised (nodes).
#pragma once

#include "scalar/frame.hpp"

namespace driftgp::detail {

struct Mesh {
  /// `resolution` is the number of knots that evenly spread data gets. Crowded parts get more.
  Mesh(const Frame& frame, const Scaled& data, const Pilot& pilot, int resolution);

  Index knot_count() const { return knots.size(); }
  Index node_count() const { return nodes.size(); }

  Frame frame;
  Interval range;  ///< Of the data, in ξ.
  VectorXd knots;  ///< In ξ.
  VectorXd nodes;  ///< In x.
  VectorXd gains;  ///< At the nodes.
  /// Each takes values at the knots: to the cubic spline at the nodes, and to its first and
  /// second derivatives at the knots.
  RowMatrix spline, slopes, curvatures;
};

}  // namespace driftgp::detail
