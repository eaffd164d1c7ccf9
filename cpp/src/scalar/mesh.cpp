#include "scalar/mesh.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "curve/warp.hpp"
#include "process/resolvent.hpp"

namespace driftgp::detail {
namespace {

constexpr Index most_knots = 200;
/// However crowded the data, knots lie no closer than this many steps' spread over the resolution.
constexpr double least_spreads = 3;

/// A stretch that asks for points at most `spacing` apart.
struct Demand {
  double low, high, spacing;
};

/// Points over `span` that meet every demand, with spacings that grow by at most `growth` from
/// one to the next, all multiplied by `coarseness`. On a circle the last is left out.
VectorXd lay_points(Interval span, const std::vector<Demand>& demands, double growth,
                    double coarseness, double period) {
  constexpr int substeps = 3;
  const auto stride = [&](double at) {
    double spacing = width(span);
    for (const auto& [low, high, wanted] : demands) {
      double distance = std::max({low - at, at - high, 0.0});
      if (period > 0) distance = std::min(distance, std::abs(period - distance - (high - low)));
      spacing = std::min(spacing, wanted + growth * distance);
    }
    return coarseness * spacing / substeps;
  };
  // By the midpoint rule, so that the mirror image gets the same points.
  std::vector<double> walk{span.low};
  for (double at = span.low; at < span.high;) walk.push_back(at += stride(at + stride(at) / 2));
  const std::size_t last = walk.size() - 2;
  const double length = last + (span.high - walk[last]) / (walk[last + 1] - walk[last]);
  const Index gaps = std::max<Index>(std::lround(length / substeps), 4);
  VectorXd points(gaps + (period == 0));
  for (Index i = 0; i < points.size(); ++i) {
    const double position = length * i / gaps;
    const std::size_t below = std::min<std::size_t>(position, last);
    points[i] = std::lerp(walk[below], walk[below + 1], position - below);
  }
  return points;
}

/// Second derivatives M of the cubic spline, periodic or not-a-knot, as a map from its values f.
/// With the shares l and r that the gaps on either side of a knot have of their sum,
///   M + (l (M₋ - M) + r (M₊ - M)) / 3 = f″ by differences,
/// which is a step of implicit Euler backwards in time.
RowMatrix spline_curvatures(const ArrayXd& h) {
  const Index size = h.size(), last = size - 1;
  const bool periodic = h[last] > 0;
  std::vector<double> left(size), right(size);
  RowMatrix result = RowMatrix::Zero(size, size);
  for (Index i = !periodic; i < size - !periodic; ++i) {
    const Index before = (i + last) % size;
    const double both = h[before] + h[i];
    left[i] = h[before] / both, right[i] = h[i] / both;
    result(i, before) = 2 / (h[before] * both), result(i, (i + 1) % size) = 2 / (h[i] * both);
    result(i, i) = -2 / (h[before] * h[i]);
  }
  // Not-a-knot: M goes on along a straight line to each end.
  const double low = h[0] / h[1], high = h[last - 1] / h[last - 2];
  if (!periodic) {
    right[1] -= low * std::exchange(left[1], 0);
    left[last - 1] -= high * std::exchange(right[last - 1], 0);
  }
  const Resolvent resolvent(left, right, -1.0 / 3);
  for_each_strip<2>(0, size, [&](auto strip) {
    resolvent.solve(strip, [&](Index i) { return strip.load(&result(i, 0)); }, result.data(), size);
  });
  if (!periodic) {
    result.row(0) = (1 + low) * result.row(1) - low * result.row(2);
    result.row(last) = (1 + high) * result.row(last - 1) - high * result.row(last - 2);
  }
  return result;
}

}  // namespace

Mesh::Mesh(const Frame& its_frame, const Readings& readings, int its_resolution)
    : frame(its_frame),
      resolution(its_resolution),
      range{to_warped(frame.warp, 0), to_warped(frame.warp, 1)} {
  const Instrument& sensor = readings.instrument;
  const double extent = width(range), finest = 1e-7 * extent;
  const auto spread_at = [&](double x) {
    return std::sqrt(readings.variance(x)) / gain(frame.warp, x);
  };
  // Beyond a limit of the sensor the process goes on unseen, and is turned back some steps out.
  const auto margin = [&](double end, double piled) {
    const double unseen = piled > 0 ? std::min(3 * spread_at(end), extent / 2) : 0;
    return sensor.periodic ? 0 : std::max(domain_padding * extent, unseen);
  };
  const Interval span{frame.low_wall ? to_warped(frame.warp, *frame.low_wall)
                                     : range.low - margin(0, sensor.on_floor),
                      frame.high_wall ? to_warped(frame.warp, *frame.high_wall)
                                      : range.high + margin(1, sensor.on_ceiling)};
  domain = {frame.low_wall || sensor.on_floor > 0, frame.high_wall || sensor.on_ceiling > 0,
            sensor.periodic ? 1.0 : 0.0};

  std::vector<Demand> demands{
      {span.low, span.high, (1 + 2 * domain_padding) * extent / resolution}};
  for (std::size_t i = 1; i < readings.x.size(); ++i) {
    const double low = to_warped(frame.warp, readings.x[i - 1]);
    const double high = to_warped(frame.warp, readings.x[i]);
    const double share =
        (readings.groups[i - 1].count + readings.groups[i].count) / (2 * readings.count);
    demands.push_back(
        {low, high,
         std::max(
             {3 * (high - low) / share / resolution, finest,
              least_spreads * std::min(spread_at(readings.x[i - 1]), spread_at(readings.x[i])) /
                  resolution})});
  }
  const double growth = 8.0 / resolution;
  double coarseness = 1;
  while ((knots = lay_points(span, demands, growth, coarseness, domain.period)).size() > most_knots)
    coarseness *= 1.25;

  // Next to a wall or a limit, the mean increment changes within one step's spread.
  const auto refine_at = [&](double x) {
    const double at = to_warped(frame.warp, x);
    demands.push_back({at, at, std::max(8 * spread_at(x) / resolution, finest)});
  };
  if (domain.low_wall) refine_at(frame.low_wall.value_or(0));
  if (domain.high_wall) refine_at(frame.high_wall.value_or(1));
  const VectorXd warped = lay_points(span, demands, growth, coarseness / 2, domain.period);
  nodes = warped.unaryExpr([&](double xi) { return from_warped(frame.warp, xi); });
  gains = nodes.unaryExpr([&](double x) { return gain(frame.warp, x); });
  gaps = gaps_between(nodes, domain);

  const Index size = knot_count(), pieces = size - !sensor.periodic;
  const ArrayXd h = gaps_between(knots, domain);
  curvatures = spline_curvatures(h);
  slopes.resize(size, size);
  for (Index i = 0; i < size; ++i) {
    const Index other = i < pieces ? (i + 1) % size : i - 1;
    const double way = i < pieces ? h[i] : -h[other];
    slopes.row(i) = -way / 6 * (2 * curvatures.row(i) + curvatures.row(other));
    slopes(i, other) += 1 / way, slopes(i, i) -= 1 / way;
  }
  spline.resize(node_count(), size);
  for (Index node = 0, i = 0; node < node_count(); ++node) {
    while (i + 1 < pieces && warped[node] > knots[i + 1]) ++i;
    const Index j = (i + 1) % size;
    const double t = (warped[node] - knots[i]) / h[i], s = 1 - t;
    spline.row(node) = h[i] * h[i] / 6 *
                       ((s * s * s - s) * curvatures.row(i) + (t * t * t - t) * curvatures.row(j));
    spline(node, i) += s, spline(node, j) += t;
  }
}

ArrayXd Mesh::at_knots(const ArrayXd& values) const {
  return knots.unaryExpr([&](double xi) {
    return place(std::clamp(from_warped(frame.warp, xi), 0.0, 1.0)).of(values.data());
  });
}

double Mesh::shortest_time(const Generator& generator) const {
  return 1 / (nodes.array() >= 0 && nodes.array() <= 1)
                 .select(generator.whole.below + generator.whole.above, 1e-300)
                 .maxCoeff();
}

Generator Mesh::generator(const VectorXd& parameters) const {
  const ArrayXd f = spline * parameters.head(knot_count());
  const ArrayXd beta = spline * parameters.segment(knot_count(), knot_count());
  return {nodes, domain, gains.array() * f, gains.array().square() * beta.min(60.0).exp()};
}

}  // namespace driftgp::detail
