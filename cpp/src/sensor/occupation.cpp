#include "sensor/occupation.hpp"

#include <Eigen/Cholesky>
#include <cmath>

#include "inference/product.hpp"
#include "process/stepping.hpp"
#include "support/interval.hpp"

namespace driftgp::detail {
namespace {

/// The shares of a count that are in doubt: for each unit of the squared change of log density
/// across its box; where the counts of a lattice are not smooth; and at a wall under noise.
constexpr double steep_error = 0.05, lattice_error = 0.5, wall_error = 0.3;
/// Cells of samples are narrower than this. Wider ones stand for the ends of pauses.
constexpr double cell_width = 0.01;

/// Shares cells out among the boxes, each as if evenly spread with its own mean and variance.
class Histogram {
 public:
  Histogram(const VectorXd& nodes, const Domain& domain)
      : nodes_(nodes), domain_(domain), edges_(nodes.array() + gaps_between(nodes, domain) / 2) {}

  Boxes empty() const { return {0 * edges_, 0 * edges_, 0 * edges_, 0 * edges_}; }

  void add(Boxes& boxes, double x, double reach, double count, double overtime) {
    const Index last = nodes_.size() - 1;
    if (domain_.period > 0) x -= domain_.period * std::ceil((x - edges_[last]) / domain_.period);
    if (domain_.low_wall) x = std::max(x, 2 * nodes_[0] - x);
    if (domain_.high_wall) x = std::min(x, 2 * nodes_[last] - x);
    if (domain_.period == 0) x = std::clamp(x, nodes_[0], nodes_[last]);
    while (box_ > 0 && x - reach <= edges_[box_ - 1]) --box_;
    while (box_ < last && x - reach > edges_[box_]) ++box_;
    for (Index i = box_;; ++i) {
      const bool is_last = i == last || x + reach <= edges_[i];
      const double low = i == box_ ? x - reach : edges_[i - 1];
      const double high = is_last ? x + reach : edges_[i], middle = (low + high) / 2 - nodes_[i];
      const double part = is_last && i == box_ ? count : count * (high - low) / (2 * reach);
      boxes.count[i] += part;
      boxes.first[i] += part * middle;
      boxes.second[i] += part * (middle * middle + (high - low) * (high - low) / 12);
      boxes.overtime[i] += part * overtime;
      if (is_last) return;
    }
  }

  /// A rounded value stands for its whole interval, over which the density changes by `tilt`.
  void add(Boxes& boxes, const Cell& cell, double quantum, double tilt, double overtime) {
    const double reach = std::sqrt(3 * cell.xx / cell.time);
    if (quantum <= 2 * reach) return add(boxes, cell.x, reach, cell.count, overtime);
    for (const double part : {-0.375, -0.125, 0.125, 0.375})
      add(boxes, cell.x + part * quantum, quantum / 8, cell.count * (1 + 16 * tilt * part / 15) / 4,
          overtime);
  }

 private:
  const VectorXd& nodes_;
  const Domain& domain_;
  ArrayXd edges_;
  Index box_ = 0;
};

/// Gaussian noise is diffusion for a unit of time.
class Blur {
 public:
  Blur(const VectorXd& nodes, const Domain& domain, const ArrayXd& variance) {
    const Generator heat(nodes, {true, true, domain.period}, 0 * variance, variance);
    strength = heat.whole.below + heat.whole.above;
    for (const double length : Pace{1 / strength.maxCoeff(), 1}.steps(0, 1))
      steps_.emplace_back(heat, length);
  }

  ArrayXd operator()(ArrayXd counts) const {
    for (const TimeStep& step : steps_) step.forward(counts);
    return counts;
  }

  /// The chance that a state in the box of each row is read in that of each column.
  RowMatrix chances() const {
    RowMatrix result = RowMatrix::Identity(strength.size(), strength.size());
    for (const TimeStep& step : steps_) step.backward(result);
    return result;
  }

  ArrayXd strength;  ///< r² over the squared width of each box.

 private:
  std::vector<TimeStep> steps_;
};

/// Wiener's filter for what one sharpening, 2 - blur, leaves undone. That is taken to be as large
/// as the sharpening itself nearby. Returns the gain on the misfit of the blurred counts, and sets
/// the covariance of the error, which is all of that prior at the scales that noise has erased.
RowMatrix wiener_gain(const Blur& blur, const ArrayXd& total, const ArrayXd& unseen, double memory,
                      RowMatrix& error) {
  const RowMatrix chances = blur.chances();
  const ArrayXd sharpening = blur((total - blur(total)).square()).max(0.0);
  const VectorXd prior = 4 * sharpening + (total + 1) * blur.strength.min(1.0) + unseen;
  // Given the states, the readings are multinomial.
  const RowMatrix weighted = (prior - memory * total.matrix()).asDiagonal() * chances;
  MatrixXd spread = inner(chances, weighted);
  spread.diagonal().array() += memory * (1.001 * blur(total).max(0.0) + 1e-3) + unseen;
  const RowMatrix shared = chances.transpose() * prior.asDiagonal();
  const RowMatrix gain = spread.llt().solve(MatrixXd(shared));
  error = -inner(gain, shared);
  error.diagonal() += prior;
  return gain.transpose();
}

}  // namespace

Occupation::Occupation(const Path& path, const VectorXd& nodes, const Domain& domain,
                       const Instrument& instrument, const Noise& noise, double memory) {
  Histogram histogram(nodes, domain);
  const double quantum = instrument.quantum;
  classes.assign(path.steps.size(), starts = ends = histogram.empty());
  for (const Cell& cell : path.visits)
    histogram.add(classes[cell.step_class], cell, quantum, instrument.tilt(cell.x),
                  cell.time / cell.count - path.steps[cell.step_class]);
  for (const Cell& cell : path.starts) histogram.add(starts, cell, quantum, 0, 0);
  for (const Cell& cell : path.ends) histogram.add(ends, cell, quantum, 0, 0);
  Boxes vague = histogram.empty();
  for (const auto* list : {&path.starts, &path.ends})
    for (const Cell& cell : *list) {
      const double reach = std::sqrt(3 * cell.xx / cell.time);
      histogram.add(vague, cell.x, reach,
                    cell.count * reach / (1 + std::pow(cell_width / reach, 2)), 0);
    }
  total = ArrayXd::Zero(nodes.size());
  for (const Boxes& boxes : classes) total += boxes.count;

  // They may truly lie wherever there are samples.
  vague_ends = vague.count.max(total * vague.count.sum() / total.sum());

  // Sharing each value out over its interval has undone the rounding already.
  const double rounding = quantum * quantum / 12;
  const ArrayXd variance = nodes.unaryExpr([&](double x) {
    return std::max(noise.at(x).variance - rounding, noise.white > 0 ? 0 : -infinity);
  });
  const ArrayXd right = gaps_between(nodes, domain), left = previous(right);
  ArrayXd offset = -total * (right - left) / 4;
  for (const Boxes& boxes : classes) offset += boxes.first;
  const ArrayXd tilt = 24 * offset / (total + 1) / (left + right);
  const ArrayXd steep = steep_error * (tilt.square() - 24 * memory / (total + 1)).max(0.0);
  irregular = steep.square() / (steep + 0.1) +
              lattice_error * nodes.array().unaryExpr([&](double x) { return instrument.bend(x); });

  const Index last = nodes.size() - 1;
  const ArrayXd unseen = ArrayXd::NullaryExpr(nodes.size(), [&](Index i) {
    const double reach = std::sqrt(std::max(variance[i], 0.0)) + quantum / 2;
    const double outer = nodes[i] + (nodes[i] < 0.5 ? -left[i] : right[i]);
    // Noise leaves it open where a wall lies, and blur acts there in a way of its own.
    const double doubt =
        std::sqrt(std::abs(variance[i]) + noise.doubt_at(nodes[i]).norm()) + quantum / 2 + 1e-300;
    const double to_wall = std::min(domain.low_wall ? nodes[i] - nodes[0] : infinity,
                                    domain.high_wall ? nodes[last] - nodes[i] : infinity);
    const double by_wall = wall_error * std::min(std::pow(doubt / (left[i] + right[i]), 2), 1.0) *
                           std::exp(-to_wall / doubt);
    return std::pow(instrument.piled() * instrument.censored_share(outer, reach) +
                        total[i] * (irregular[i] + by_wall),
                    2);
  });
  if (unseen.any()) error = unseen.matrix().asDiagonal();

  // Blur has narrowed the histogram, and noise has widened it.
  const Blur narrowed(nodes, domain, (-variance).max(0.0)), blur(nodes, domain, variance.max(0.0));
  const double slight = 0.2;
  const bool strong = (blur.strength * total).sum() > slight * total.sum();
  const RowMatrix gain = strong ? wiener_gain(blur, total, unseen, memory, error) : RowMatrix();
  for (Boxes& boxes : classes) {
    ArrayXd count = 2 * boxes.count - blur(boxes.count);
    if (strong) count += (gain * (boxes.count - blur(count)).matrix()).array();
    const ArrayXd moved = narrowed(count) - boxes.count;
    boxes.count += moved;
    boxes.first += moved * (right - left) / 4;
    boxes.second += moved * (right.square() - right * left + left.square()) / 12;
  }
}

}  // namespace driftgp::detail
