// Where a and log b² are represented (knots), and where the generator is discretised (nodes).
//
// The parameters are the values at the knots of f = a / g, then those of β = log(b² / g²), with the
// gain g of the warp. Between the knots both are cubic splines in ξ.
#pragma once

#include "process/generator.hpp"
#include "scalar/frame.hpp"
#include "support/interval.hpp"
#include "support/place.hpp"

namespace driftgp::detail {

struct Mesh {
  /// `resolution` is the number of knots that evenly spread data gets. Crowded parts get more.
  Mesh(const Frame& frame, const Readings& readings, int resolution);

  Index knot_count() const { return knots.size(); }
  Index node_count() const { return nodes.size(); }
  Place place(double x) const {
    return locate({nodes.data(), static_cast<std::size_t>(nodes.size())}, x);
  }
  /// Values at the nodes, along straight lines, and level beyond the data.
  ArrayXd at_knots(const ArrayXd& values) const;
  Generator generator(const VectorXd& parameters) const;
  /// The least time in which the process leaves a node, within the range of the data.
  double shortest_time(const Generator& generator) const;

  Frame frame;
  int resolution;
  Domain domain;
  Interval range;  ///< Of the data, in ξ.
  VectorXd knots;  ///< In ξ.
  VectorXd nodes;  ///< In x.
  VectorXd gains;  ///< At the nodes.
  ArrayXd gaps;    ///< From each node to the next.
  /// Each takes values at the knots: to the spline at the nodes, and to its first and second
  /// derivatives at the knots.
  RowMatrix spline, slopes, curvatures;
};

}  // namespace driftgp::detail
