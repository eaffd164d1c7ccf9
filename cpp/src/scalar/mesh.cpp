#include "scalar/mesh.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "curve/warp.hpp"
#include "support/interval.hpp"

namespace driftgp::detail {
namespace {

constexpr Index most_knots = 200;

/// A stretch that asks for points at most `spacing` apart.
struct Demand {
  double low, high, spacing;
};

/// Points over `span` that meet every demand, with spacings that grow by at most `growth` from
/// one to the next, all multiplied by `coarseness`.
VectorXd place(Interval span, const std::vector<Demand>& demands, double growth,
               double coarseness) {
  constexpr int substeps = 4;
  std::vector<double> walk{span.low};
  while (walk.back() < span.high) {
    const double at = walk.back();
    double spacing = width(span);
    for (const auto& [low, high, wanted] : demands)
      spacing = std::min(spacing, wanted + growth * std::max({low - at, at - high, 0.0}));
    walk.push_back(at + coarseness * spacing / substeps);
  }
  const std::size_t last = walk.size() - 2;
  const double length = last + (span.high - walk[last]) / (walk[last + 1] - walk[last]);
  VectorXd points(std::max<Index>(std::lround(length / substeps), 4) + 1);
  for (Index i = 0; i < points.size(); ++i) {
    const double position = length * i / (points.size() - 1);
    const std::size_t below = std::min<std::size_t>(position, last);
    points[i] = std::lerp(walk[below], walk[below + 1], position - below);
  }
  return points;
}

/// Second derivatives of the not-a-knot cubic spline, as a map from its values.
RowMatrix spline_curvatures(const VectorXd& knots) {
  const Index size = knots.size();
  const VectorXd h = knots.tail(size - 1) - knots.head(size - 1);
  MatrixXd left = MatrixXd::Zero(size, size), right = left;
  for (Index i = 1; i + 1 < size; ++i) {
    const double both = h[i - 1] + h[i];
    left.row(i).segment<3>(i - 1) << h[i - 1] / both, 2, h[i] / both;
    right.row(i).segment<3>(i - 1) << 1 / h[i - 1], -1 / h[i - 1] - 1 / h[i], 1 / h[i];
    right.row(i) *= 6 / both;
  }
  left.row(0).head<3>() << 1, -1 - h[0] / h[1], h[0] / h[1];
  const double ratio = h[size - 2] / h[size - 3];
  left.row(size - 1).tail<3>() << ratio, -1 - ratio, 1;
  return left.partialPivLu().solve(right);
}

}  // namespace

Mesh::Mesh(const Frame& its_frame, const Scaled& data, const Pilot& pilot, int resolution)
    : frame(its_frame), range{to_warped(frame.warp, 0), to_warped(frame.warp, 1)} {
  const double extent = width(range), finest = 1e-7 * extent;
  const Interval span{
      frame.low_wall ? to_warped(frame.warp, *frame.low_wall) : range.low - domain_padding * extent,
      frame.high_wall ? to_warped(frame.warp, *frame.high_wall)
                      : range.high + domain_padding * extent};

  std::vector<Demand> demands{
      {span.low, span.high, (1 + 2 * domain_padding) * extent / resolution}};
  for (std::size_t i = 1; i < pilot.x.size(); ++i) {
    const double low = to_warped(frame.warp, pilot.x[i - 1]);
    const double high = to_warped(frame.warp, pilot.x[i]);
    const double share = (pilot.groups[i - 1].count + pilot.groups[i].count) / (2 * data.count);
    demands.push_back({low, high, std::max(3 * (high - low) / share / resolution, finest)});
  }
  const double growth = 8.0 / resolution;
  double coarseness = 1;
  while ((knots = place(span, demands, growth, coarseness)).size() > most_knots) coarseness *= 1.25;

  // Next to a wall, the mean increment changes within one step's spread.
  for (const auto& wall : {frame.low_wall, frame.high_wall}) {
    if (!wall) continue;
    const double at = to_warped(frame.warp, *wall);
    const double spread = std::sqrt(pilot.variance(*wall)) / gain(frame.warp, *wall);
    demands.push_back({at, at, std::max(8 * spread / resolution, finest)});
  }
  const VectorXd warped = place(span, demands, growth, coarseness / 2);
  nodes = warped.unaryExpr([&](double xi) { return from_warped(frame.warp, xi); });
  gains = nodes.unaryExpr([&](double x) { return gain(frame.warp, x); });

  const Index size = knot_count();
  curvatures = spline_curvatures(knots);
  slopes.resize(size, size);
  for (Index i = 0; i < size; ++i) {
    const Index other = i + 1 < size ? i + 1 : i - 1;
    const double h = knots[other] - knots[i];
    slopes.row(i) = -h / 6 * (2 * curvatures.row(i) + curvatures.row(other));
    slopes(i, other) += 1 / h, slopes(i, i) -= 1 / h;
  }
  spline.resize(node_count(), size);
  for (Index node = 0, i = 0; node < node_count(); ++node) {
    while (i + 2 < size && warped[node] > knots[i + 1]) ++i;
    const double h = knots[i + 1] - knots[i], t = (warped[node] - knots[i]) / h, s = 1 - t;
    spline.row(node) =
        h * h / 6 * ((s * s * s - s) * curvatures.row(i) + (t * t * t - t) * curvatures.row(i + 1));
    spline(node, i) += s, spline(node, i + 1) += t;
  }
}

}  // namespace driftgp::detail
