#include "forced/data.hpp"

#include <cmath>

#include "inference/product.hpp"
#include "support/circle.hpp"

namespace driftgp::detail {
namespace {

/// A pause shows no more of the landscape than a step of this many median ones.
constexpr double longest_stay = 8;
/// Samples that spread over less than this share of their bin are tied, and show no slope of F.
constexpr double least_spread_in_bin = 1e-6;

}  // namespace

VectorXd spline_through(const Mesh& mesh, const VectorXd& values) {
  VectorXd spline(2 * values.size());
  spline << values, mesh.curvatures * values;
  return spline;
}

RowMatrix by_values(const Mesh& mesh, const Eigen::Ref<const RowMatrix>& rows) {
  const Index size = mesh.knot_count();
  return rows.leftCols(size) + inner(rows.rightCols(size).transpose(), mesh.curvatures);
}

SplinePoint::SplinePoint(const Mesh& mesh, double x) {
  const Index size = mesh.knot_count();
  const double period = mesh.domain.period;
  if (period > 0) x = wrapped(x, mesh.knots[0], period);
  const Index above =
      std::upper_bound(mesh.knots.begin(), mesh.knots.end(), x) - mesh.knots.begin();
  const Index i = std::clamp<Index>(above - 1, 0, size - 1 - (period == 0)), j = (i + 1) % size;
  const double h = mesh.knots[j] - mesh.knots[i] + (j == 0 ? period : 0);
  const double t = std::clamp((x - mesh.knots[i]) / h, -0.5, 1.5), s = 1 - t;
  index = {i, j, size + i, size + j};
  value << s, t, h * h / 6 * s * (s * s - 1), h * h / 6 * t * (t * t - 1);
  slope << -1 / h, 1 / h, h / 6 * (1 - 3 * s * s), h / 6 * (3 * t * t - 1);
  bend << 0, 0, s, t;
}

ForcedData::ForcedData(const Forces& forces, const Scaled& scaled) {
  const bool periodic = scaled.readings.instrument.periodic;
  const double unit = periodic ? 1 : 1 / scaled.length, per_time = 1 / scaled.duration;
  bin_width = std::ldexp(unit, forces.exponent);
  const auto position = [&](std::size_t bin, double d) {
    const double x = std::ldexp(forces.first + std::int64_t(bin), forces.exponent) + d;
    return periodic ? wrapped(x - scaled.support.low / scaled.length, 0, 1)
                    : (x - scaled.support.low) * unit;
  };

  const double quantum = scaled.readings.instrument.quantum;
  const int shortest_lag = static_cast<int>(scaled.path.lag);
  const double median_step = scaled.duration / shortest_lag;
  const auto weight_of = [&](int octave) {
    return std::min(longest_stay * median_step / std::ldexp(1, octave), 1.0);
  };
  std::vector<Moves> shortest(forces.size / Forces::bins_per_move);
  double time = 0;
  for (const auto& [kind, table] : forces.moves) {
    const double weight = weight_of(kind.octave);
    for (std::size_t i = 0; kind.lag == shortest_lag && i < table.size(); ++i) {
      shortest[i].add(table[i], 0);
      time += weight * table[i].time, step += weight * weight * table[i].time_squared / kind.lag;
    }
    for (std::size_t i = 0, next = 0; i < table.size(); i = next) {
      // Between rounded values, the midpoints of odd and of even increments must share a row.
      const auto level = [&](std::size_t bin) {
        return std::floor(position(bin * Forces::bins_per_move, table[bin].d / table[bin].count) /
                              quantum +
                          0.25);
      };
      Moves sum = table[next++];
      if (sum.count == 0) continue;
      for (; quantum > 0 && next < table.size() &&
             (table[next].count == 0 || level(next) == level(i));
           ++next)
        sum.add(table[next], (next - i) * Forces::bins_per_move * bin_width / unit);
      const double n = sum.count, y2 = unit * unit;
      strides[kind.lag].push_back({position(i * Forces::bins_per_move, sum.d / n), n,
                                   sum.time / n * per_time, sum.time_squared / sum.time * per_time,
                                   sum.y / n * unit, sum.yy / n * y2, sum.yyyy / n * y2 * y2,
                                   sum.work / n, sum.stiffness / n});
    }
  }
  step *= per_time / time;

  std::vector<Visits> visits(forces.size);
  for (const auto& [octave, table] : forces.visits)
    for (std::size_t i = 0; i < table.size(); ++i) visits[i].add(table[i], 0, weight_of(octave));
  double beyond = 0;  // The net count of steps that have ended in a higher bin.
  double travel = 0;
  for (std::size_t i = visits.size(); i-- > 0;) {
    const Visits& sum = visits[i];
    const double distance = beyond * bin_width + sum.net_d * unit;
    passages.push_back({position(i, bin_width / unit / 2), distance});
    beyond += sum.net, travel += sum.travel * unit - distance;
    if (sum.time == 0) continue;
    const double mean = sum.d / sum.time, force = sum.f / sum.time;
    const double spread = std::sqrt(std::max(sum.dd / sum.time - mean * mean, 0.0));
    const double tilt = spread * unit > least_spread_in_bin * bin_width
                            ? (sum.fd / sum.time - force * mean) / spread
                            : 0;
    const double variance = std::max(sum.ff / sum.time - force * force - tilt * tilt, 0.0);
    const Moves& moves = shortest[i / Forces::bins_per_move];
    for (const double side : {-1, 1})
      stays.push_back({position(i, mean + side * spread), sum.time * per_time / 2,
                       (force + side * tilt) / unit, variance / (unit * unit),
                       moves.yy > 0 ? moves.stiffness / (moves.yy * unit * unit) : 0});
  }
  // What the ends do not account for has gone round the circle.
  if (periodic)
    for (Passage& passage : passages) passage.distance += travel * bin_width;
}

double ForcedData::force_at(Interval range) const {
  double sum = 0, time = 0;
  for (const Stay& stay : stays)
    if (contains(range, stay.x)) sum += stay.time * stay.force, time += stay.time;
  return time > 0 ? sum / time : 0;
}

}  // namespace driftgp::detail
