#include "forms/marginal.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "support/message.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

/// Where there is no data, log b² is taken to lie about this near the fit, as its equations assume.
constexpr double log_variance_spread = 2;
/// The share added to each diagonal entry, so that rounding leaves the sum positive.
constexpr double ridge = 1e-9;

/// Multiples of the correlation between the two sets, as measured on simulations.
constexpr double drift_overlap = 0.55, diffusion_overlap = 1.1;

/// The rows of each matrix, the residual's included.
Index checked_size(const Evidence& evidence) {
  if (evidence.x.empty())
    refuse("this fit keeps no evidence to weigh a form against, as under the paper's schemes, ",
           "from an older file, or where b is only a bound; fit the recording again with the "
           "default scheme, or sample faster");
  const auto size = static_cast<Index>(std::sqrt(2.0 * evidence.drift.size()));
  if (size * (size + 1) / 2 != std::ssize(evidence.drift) || size <= 2 * std::ssize(evidence.x) ||
      evidence.diffusion.size() != evidence.drift.size() || evidence.x.size() < 2 ||
      !std::ranges::is_sorted(evidence.x))
    refuse("the fit is not valid: the arrays of its evidence do not fit together");
  return size;
}

MatrixXd unpacked(const std::vector<double>& triangle, Index size) {
  MatrixXd matrix(size, size);
  for (Index i = 0, at = 0; i < size; ++i)
    for (Index j = 0; j <= i; ++j) matrix(i, j) = matrix(j, i) = triangle[at++];
  return matrix;
}

/// The multiples of the directions take the place of the first unknowns of log b².
void substitute(MatrixXd& normal, const HeldDiffusion& held) {
  const Index points = held.offset.size(), count = held.directions.cols();
  for (int side = 0; side < 2; ++side) {
    normal.rightCols(1) -= (normal.middleCols(points, points) * held.offset).eval();
    normal.middleCols(points, count) = (normal.middleCols(points, points) * held.directions).eval();
    normal.transposeInPlace();
  }
}

MatrixXd with_ridge(MatrixXd information) {
  information.diagonal().array() = information.diagonal().array() * (1 + ridge) + 1e-300;
  return information;
}

/// Keeps only the sums of equations that are the scores of `count` unknowns from `first` on.
void keep_scores(MatrixXd& normal, Index first, Index count) {
  const Eigen::LLT<MatrixXd> cholesky(with_ridge(normal.block(first, first, count, count)));
  const RowMatrix rows = cholesky.matrixL().solve(normal.middleRows(first, count));
  normal = rows.transpose() * rows;
}

ArrayXd values_of(const Curve& curve, const std::vector<double>& x) {
  ArrayXd values(x.size());
  curve.value(x, {values.data(), x.size()}, alone);
  return values;
}

}  // namespace

Marginal::Marginal(const Fit& its_fit, Measured its_measured, std::optional<HeldDiffusion> held)
    : fit(its_fit), measured(its_measured) {
  validate(fit);
  const Evidence& evidence = fit.evidence;
  const Index size = checked_size(evidence), points = evidence.x.size(), residual = size - 1;
  x = Eigen::Map<const ArrayXd>(evidence.x.data(), points);
  b = values_of(fit.diffusion, evidence.x);

  const bool of_drift = measured == Measured::drift;
  MatrixXd own = unpacked(of_drift ? evidence.drift : evidence.diffusion, size);
  MatrixXd other = unpacked(of_drift ? evidence.diffusion : evidence.drift, size);
  if (of_drift && !held && !fit.diffusion_kernel) {  // It was given, or was to be constant.
    const bool learned = fit.diffusion.posterior().offset_std > 0;
    held = {VectorXd::Zero(points), MatrixXd::Ones(points, learned)};
  }
  const Index others = held ? held->directions.cols() : points;
  if (held) substitute(own, *held), substitute(other, *held);
  if (of_drift) keep_scores(other, points, others);
  std::vector<Index> order;
  const auto append = [&](Index first, Index count) {
    for (Index i = 0; i < count; ++i) order.push_back(first + i);
  };
  append(2 * points, residual - 2 * points);
  const Index nuisances = order.size();
  append(of_drift ? points : 0, others);
  append(of_drift ? 0 : points, points);

  own_ = own(order, order), other_ = other(order, order);
  MatrixXd information = with_ridge(own_ + other_);
  auto diagonal = information.diagonal().array();
  diagonal.head(nuisances) += 1;
  if (of_drift && !held) diagonal.segment(nuisances, others) += std::pow(log_variance_spread, -2);
  const Eigen::LLT<MatrixXd> cholesky(information);
  factor_ = cholesky.matrixL();
  const VectorXd score = cholesky.matrixL().solve(VectorXd((own + other)(order, residual)));
  if (cholesky.info() != Eigen::Success || !score.allFinite())
    refuse("the evidence of this fit is too ill-conditioned to weigh a form against");

  const int power = measured == Measured::variance ? 2 : 1;
  fitted = of_drift ? values_of(fit.drift, evidence.x) : b.pow(power);
  gain = of_drift ? ArrayXd::Ones(points).eval() : 2.0 / power / fitted;
  response = factor_.bottomRightCorner(points, points).transpose() * gain.matrix().asDiagonal();
  readings = score.tail(points) + response * fitted.matrix();
}

// At a fine step, a curve's own equations hold the other set's error too, and the correlation is
// √(1 - s) for their share s of the variance (Pierce, 1982). It fades with s as a step forgets. The
// squares' pull to the middle takes from it for the drift, and adds to it for b.
double Marginal::shared_variance(const VectorXd& direction) const {
  VectorXd move = VectorXd::Zero(factor_.rows());
  move.tail(direction.size()) = direction;
  factor_.transpose().triangularView<Eigen::Upper>().solveInPlace(move);
  const double own = std::max(move.dot(own_ * move), 0.0);
  const double other = std::max(move.dot(other_ * move), 0.0);
  const double share = own / (own + other + 1e-300);
  const double overlap = measured == Measured::drift ? drift_overlap : diffusion_overlap;
  return 2 * overlap * share * std::sqrt((1 - share) * own * other);
}

}  // namespace driftgp::detail
