#include "scalar/balance.hpp"

#include <cmath>

#include "inference/factor.hpp"

namespace driftgp::detail {
namespace {

/// Of the steps in time. On a long recording they weigh the equations, and cannot bias them.
constexpr double step_growth = 0.7;
/// The grid's errors, as shares of the net flow and of a box for each end.
constexpr double flow_error = 0.02, end_error = 0.03;

/// Hats lie two nodes apart, and further where the data is sparse or rounded. The outermost stay
/// level beyond the data. None reaches past a limit of the sensor.
RowMatrix place_hats(const Mesh& mesh, const ArrayXd& counts, const Instrument& sensor) {
  constexpr double least_count = 4, least_quanta = 1.5;
  const ArrayXd widths = (mesh.gaps + previous(mesh.gaps)) / 2;
  ArrayXd places = (counts / least_count).min(0.5).min(widths / (least_quanta * sensor.quantum));
  for (Index i = 1; i < places.size(); ++i) places[i] += places[i - 1];
  const double length = places[places.size() - 1], spaces = std::max(std::round(length), 2.0);
  places *= spaces / length;

  RowMatrix hats = RowMatrix::Zero(places.size(), spaces + !sensor.periodic);
  for (Index i = 0; i < places.size(); ++i) {
    const double from = mesh.nodes[i] - widths[i] / 2, to = mesh.nodes[i] + 1.5 * mesh.gaps[i];
    if (mesh.gaps[i] == 0 || (sensor.on_floor > 0 && from < 0) || (sensor.on_ceiling > 0 && to > 1))
      continue;
    const Index below = std::min(places[i], spaces - 1);
    hats(i, below) += 1 - (places[i] - below);
    hats(i, (below + 1) % hats.cols()) += places[i] - below;
  }
  return hats;
}

/// The weights on f′ between the nodes that give Σ f(ends) - Σ f(starts): the net count of
/// crossings, integrated over the tent of each. On a circle, Σ y tells how many more went round.
VectorXd crossings(const Occupation& occupation, const Mesh& mesh, double travel) {
  const Boxes &ends = occupation.ends, &starts = occupation.starts;
  const ArrayXd lead = previous(mesh.gaps) / 2, width = lead + mesh.gaps / 2;
  // Moments of the distance from the left edge of each box.
  const ArrayXd count = ends.count - starts.count, offset = ends.first - starts.first;
  const ArrayXd first = offset + lead * count;
  const ArrayXd ramp = (ends.second - starts.second + lead * (offset + first)) / (2 * width);
  ArrayXd beyond = 0 * count;
  for (Index i = count.size() - 1; i > 0; --i) beyond[i - 1] = beyond[i] + count[i];
  const ArrayXd weights = beyond * width / 2 + ramp + next(beyond * width / 2 + first - ramp);
  if (mesh.domain.period == 0) return weights;
  return weights + (travel - weights.sum()) * (width + next(width)) / 2;
}

}  // namespace

Balance::Balance(const Path& path, const Mesh& mesh, const Instrument& instrument,
                 const Noise& noise, const Occupation& occupation, double repeats)
    : path_(path),
      mesh_(mesh),
      alike_(path.lag * repeats),
      piled_(instrument.piled() > 0),
      occupation_(occupation),
      hats_(place_hats(mesh, occupation_.total / alike_, instrument)),
      at_nodes_(hats_),
      winding_(mesh.domain.period * mesh.gaps.matrix().transpose() * hats_),
      tests_(0 * hats_),
      doubt_(mesh.node_count(), noise.doubt_count()) {
  const Index size = mesh.node_count();
  ArrayXd variance(size);
  for (Index i = 0; i < size; ++i) {
    if (i > 0) tests_.row(i) = tests_.row(i - 1) + mesh.gaps[i - 1] * (hats_.row(i - 1) - winding_);
    at_nodes_.row(i) = (hats_.row(i) + hats_.row((i + size - 1) % size)) / 2;
    doubt_.row(i) = occupation_.total[i] * noise.doubt_at(mesh.nodes[i]);
    variance[i] = std::abs(noise.at(mesh.nodes[i]).variance);
  }
  const double travel =
      (column_of(path.visits, &Cell::q) * column_of(path.visits, &Cell::time)).sum();
  observed_ = hats_.transpose() * crossings(occupation_, mesh, travel);
  const ArrayXd loose = occupation_.starts.count + occupation_.ends.count;
  end_noise_ = at_nodes_.cwiseAbs2().transpose() * (loose * variance).matrix();
  const RowMatrix counts = occupation_.total.matrix().asDiagonal() * at_nodes_;
  const VectorXd totals = counts.colwise().sum().cwiseMax(1e-300);
  mean_shapes_ = totals.cwiseInverse().asDiagonal() * inner(counts, mesh.spline);
}

struct Balance::Sweep {
  VectorXd predicted;
  RowMatrix by_drift, by_variance;  ///< ∫ H F′ dt and ∫ H F″ dt at each node.
  RowMatrix by_count;               ///< Pf - f, averaged over the classes of step.
  RowMatrix covariance;
};

Balance::Sweep Balance::sweep(const Generator& generator, bool frozen) const {
  const Index size = hats_.rows(), count = hats_.cols();
  const Pace pace{mesh_.shortest_time(generator), step_growth};
  std::vector<std::vector<TimeStep>> legs;  // From the step of one class to that of the next.
  for (double from = 0; const double to : path_.steps) {
    legs.emplace_back();
    for (const double length : pace.steps(from, to)) legs.back().emplace_back(generator, length);
    from = to;
  }

  // H in each step, and a floor under it: a sample must count in the variance of the hats that it
  // visited, even while the model says that none comes there.
  std::vector<std::pair<ArrayXd, ArrayXd>> weights;
  ArrayXd moved = ArrayXd::Zero(size), started = moved;
  for (std::size_t c = legs.size(); c-- > 0;) {
    const ArrayXd own = occupation_.classes[c].count.max(0.0);
    moved += own, started += own;
    for (auto step = legs[c].rbegin(); step != legs[c].rend(); ++step) {
      const ArrayXd before = moved;
      if (!frozen) step->forward(moved);
      const ArrayXd middle = ((before + moved) / 2).max(0.0);
      weights.emplace_back(step->length() * middle, step->length() * middle.max(0.5 * started));
    }
  }

  const ArrayXd &a = generator.drift, &b2 = generator.variance;
  const ArrayXd a_slope = generator.first(a), a_bend = generator.second(a) / 2;
  const ArrayXd b2_slope = generator.first(b2), b2_bend = generator.second(b2) / 2;
  const bool winds = mesh_.domain.period > 0;
  const RowMatrix source = winds ? RowMatrix(a.matrix() * winding_) : RowMatrix();
  const RowMatrix none = RowMatrix::Zero(size, count);
  Sweep sum{VectorXd::Zero(count), none, none, -tests_, RowMatrix::Zero(count, count)};
  RowMatrix f = tests_, u = none, slopes(size - !winds, count);
  const ArrayXd share_of_variance = b2 / (mesh_.gaps + previous(mesh_.gaps));
  for (std::size_t c = 0; c < legs.size(); ++c) {
    for (const TimeStep& step : legs[c]) {
      const auto& [weight, floored] = weights.back();
      const RowMatrix mean = step.backward(f, source);
      // Each node's variance goes to the gaps on either side, in proportion to their widths.
      const ArrayXd each = floored * share_of_variance;
      const ArrayXd scale = ((each + next(each)) * mesh_.gaps).sqrt(), rise = scale / mesh_.gaps;
      dispatch([&, &weight = weight, length = step.length()](auto lanes) {
        for_each_strip<lanes>(0, count, [&](auto strip) {
          const auto winding = strip.load(winding_.data());
          for (Index i = 0; i < size; ++i) {
            const auto first = generator.first.at(i, strip, mean.data(), count);
            const auto second = generator.second.at(i, strip, mean.data(), count);
            strip.add(&u(i, 0), length * strip.load(&mean(i, 0)));
            strip.add(&sum.by_drift(i, 0), weight[i] * (first + winding));
            strip.add(&sum.by_variance(i, 0), weight[i] * second);
          }
          for (Index i = 0; i < slopes.rows(); ++i) {
            const auto change =
                strip.load(&mean(i + 1 < size ? i + 1 : 0, 0)) - strip.load(&mean(i, 0));
            strip.store(&slopes(i, 0), rise[i] * change + scale[i] * winding);
          }
        });
      });
      sum.covariance += gram(slopes);
      weights.pop_back();
    }
    // Σ 𝓛U over a box is U′ Σ a + U″ Σ (½b² + a (x - node)).
    const auto& [n, first, second, overtime] = occupation_.classes[c];
    const auto summed = [&](const ArrayXd& by_slope, const ArrayXd& by_bend,
                            const RowMatrix& values, double time) -> VectorXd {
      const ArrayXd by_value =
          generator.first.transposed(by_slope) + generator.second.transposed(by_bend);
      return values.transpose() * by_value.matrix() + time * by_slope.sum() * winding_.transpose();
    };
    sum.predicted +=
        summed(n * a + first * a_slope + second * a_bend,
               (n * b2 + first * b2_slope + second * b2_bend) / 2 + first * a + second * a_slope, u,
               path_.steps[c]);
    if (legs.size() > 1) sum.predicted += summed(overtime * a, overtime * b2 / 2, f, 1);
    sum.by_count += n.sum() / occupation_.total.sum() * f;
  }
  return sum;
}

/// The squared error of the grid in each equation. Sets the share of the drift's work in each hat
/// that is net flow.
ArrayXd Balance::grid_variance(const Generator& generator, ArrayXd& flow) const {
  const double step = path_.steps[path_.steps.size() / 2];
  const ArrayXd width = (mesh_.gaps + previous(mesh_.gaps)) / 2;
  const ArrayXd travel = generator.drift.abs() * step, spread = generator.variance * step;
  const auto over_hats = [&](const ArrayXd& values) -> ArrayXd {
    return at_nodes_.transpose() * values.matrix();
  };
  const ArrayXd& total = occupation_.total;
  flow = (observed_.array().abs() / (over_hats(total * travel) + 1e-300)).min(1.0);
  // The grid follows a flow poorly once a step drifts across a box, and further than it spreads.
  const ArrayXd upwind = (travel * width / (spread + width.square())).square().min(1.0);
  const ArrayXd of_flow =
      (flow_error + over_hats(total * upwind) / (over_hats(total) + 1e-300)) * observed_.array();
  // An end that a step carries out of its box is seen only to a part of the box.
  const ArrayXd loose = occupation_.starts.count + occupation_.ends.count;
  const ArrayXd of_ends = over_hats(end_error * loose * width * spread / (spread + width.square()) +
                                    4 * occupation_.vague_ends);
  return of_flow.square() + of_ends.square();
}

RowMatrix Balance::equations(const Generator& generator, const VectorXd& doubts, bool frozen,
                             Handover& handover) const {
  Sweep sum = sweep(generator, frozen);
  sum.covariance.diagonal().array() += end_noise_;
  sum.covariance *= alike_;
  if (occupation_.error.size() > 0)
    sum.covariance += inner(sum.by_count, inner(occupation_.error, sum.by_count));
  ArrayXd flow;
  const ArrayXd by_chance = sum.covariance.diagonal(), by_grid = grid_variance(generator, flow);
  const ArrayXd lost = by_grid / (by_grid + by_chance + 1e-300);
  const ArrayXd covered = at_nodes_.rowwise().sum().array().min(1.0);
  handover.means = (at_nodes_ * lost.matrix()).array();
  if (piled_) handover.means += 1 - covered;
  handover.flow = handover.means.max((at_nodes_ * flow.matrix()).array());
  // An equation that the grid spoils is far from linear too, and so fades out altogether.
  sum.covariance.diagonal().array() +=
      by_grid * (1 + by_grid / (by_chance + 1e-300)).min(1e8) + 1e-6 * by_chance + 1e-300;

  // More noise leaves a sharper histogram.
  RowMatrix bend = 0 * sum.by_count;
  generator.second.add(bend, ArrayXd::Constant(bend.rows(), -0.5), sum.by_count);
  const Index knots = mesh_.knot_count();
  RowMatrix rows(hats_.cols(), 2 * knots + doubt_.cols() + 1);
  rows << inner(mesh_.gains.asDiagonal() * sum.by_drift, mesh_.spline),
      inner((generator.variance / 2).matrix().asDiagonal() * sum.by_variance, mesh_.spline),
      inner(bend, doubt_), observed_ - sum.predicted;
  rows.rightCols<1>() -= rows.middleCols(2 * knots, doubts.size()) * doubts;
  // Speeding the process up scales the scatter of the histogram too, which would then pass for
  // evidence of a smaller b. Only the net flow may tell the time scale, so the rest is taken out.
  const ArrayXd by_speed = sum.by_drift.transpose() * generator.drift.matrix() +
                           sum.by_variance.transpose() * generator.variance.matrix() / 2;
  const ArrayXd scatter =
      by_speed - by_speed.max(observed_.array().min(0.0)).min(observed_.array().max(0.0));
  rows.middleCols(knots, knots) -= scatter.matrix().asDiagonal() * mean_shapes_;
  return whiten(sum.covariance, rows, 0, 1e-300).rows;
}

}  // namespace driftgp::detail
