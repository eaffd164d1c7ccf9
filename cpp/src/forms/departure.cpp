#include "forms/departure.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/interval.hpp"
#include "support/place.hpp"

namespace driftgp::detail {
namespace {

using std::numbers::pi;

constexpr Index most_directions = 12;
/// The share by which a random walk raises the statistic's 95th percentile.
constexpr double walk_excess = 0.3;

/// A coordinate from 0 to 1 over the data, which advances as the root of its density. So the waves
/// neither crowd into the bulk nor spend themselves on the tails.
ArrayXd spread_over_data(const Fit& fit, const ArrayXd& x) {
  std::vector<double> edges{fit.bins.front().low}, passed{0};
  for (const Bin& bin : fit.bins) {
    passed.push_back(passed.back() + std::sqrt(bin.time * (bin.high - edges.back())));
    edges.push_back(bin.high);
  }
  return x.unaryExpr([&](double at) {
    return locate(edges, std::clamp(at, edges.front(), edges.back())).of(passed.data()) /
           passed.back();
  });
}

/// Their heights fall with the square of their order, and follow the precision of the curve.
MatrixXd waves(const Marginal& marginal, Index count) {
  const ArrayXd angle = pi * spread_over_data(marginal.fit, marginal.x);
  const ArrayXd height = marginal.b.pow(marginal.measured == Measured::variance ? 2 : 1);
  MatrixXd columns(angle.size(), count);
  for (Index j = 0; j < count; ++j) {
    const bool sine = marginal.fit.period && j % 2 == 1;
    const double order = j + sine;
    columns.col(j) = height * (order * angle - sine * pi / 2).cos() / std::pow(1 + order, 2);
  }
  return columns;
}

/// P(Σ weights · z² > sum) for independent standard normal z, by the saddlepoint (Kuonen, 1999).
/// The greatest weight is 1.
double weighted_squares_tail(const ArrayXd& weights, double sum) {
  // K(t) = -½ Σ log(1 - 2 w t), and K′(t) = sum. With s = 1 - 2t, that root has 1 ≤ s · sum ≤
  // count.
  const auto factors = [&](double s) -> ArrayXd { return 1 - weights + weights * s; };
  sum = std::max(sum, 1e-12);
  if (std::abs(sum / weights.sum() - 1) < 1e-4) sum = 1.0001 * weights.sum();  // 0 / 0 at the mean
  double low = 1 / sum, high = weights.size() / sum, s = low;
  for (int halving = 0; halving < 60; ++halving) {
    s = (low + high) / 2;
    ((weights / factors(s)).sum() > sum ? low : high) = s;
  }
  const double t = (1 - s) / 2;
  const double root = std::copysign(std::sqrt(2 * t * sum + factors(s).log().sum()), t);
  const double wald = t * std::sqrt(2 * (weights / factors(s)).square().sum());
  return std::erfc((root + std::log(wald / root) / root) / std::numbers::sqrt2) / 2;
}

}  // namespace

double p_value_of(const TermFit& fitted) {
  const Marginal& marginal = fitted.marginal;
  const MatrixXd& explained = fitted.explained;
  MatrixXd departures = marginal.response * waves(marginal, explained.cols() + most_directions);
  departures /= departures.norm();
  departures -= explained * (explained.transpose() * departures);
  const Eigen::SelfAdjointEigenSolver<MatrixXd> axes(departures.transpose() * departures);

  constexpr double rounding = 1e-15;
  const Index count = std::min((axes.eigenvalues().array() > rounding).count(), most_directions);
  if (count == 0) return 1;
  const ArrayXd weights = ArrayXd::LinSpaced(count, 1, count).inverse();
  double sum = 0;
  for (Index j = 0; j < count; ++j) {
    const VectorXd direction =
        (departures * axes.eigenvectors().col(departures.cols() - 1 - j)).normalized();
    sum += weights[j] * std::pow(direction.dot(fitted.residual), 2) /
           (1 - marginal.shared_variance(direction));
  }
  return weighted_squares_tail(weights, sum / (1 + walk_excess * fitted.walk_likeness()));
}

}  // namespace driftgp::detail
