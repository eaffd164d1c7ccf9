#include "forms/regression.hpp"

#include <cmath>
#include <numbers>

#include "support/place.hpp"

namespace driftgp::detail {
namespace {

/// A term is told from those before it while it keeps this share of its length apart from them.
constexpr double least_sine = 1e-11;
/// A random walk's bias, squared, in variances of a coefficient; and the number of relaxation times
/// that halves it.
constexpr double walk_bias = 2.5, halving_relaxations = 10;

}  // namespace

// Far from zero, powers of x are nearly alike. Where none is skipped, those of x - centre span the
// same curves.
Terms monomials(const ArrayXd& x, std::span<const int> powers) {
  const Index count = powers.size();
  const double centre = count > 0 && powers.back() == count - 1 ? x[x.size() / 2] : 0;
  Terms terms{MatrixXd(x.size(), count)};
  for (Index j = 0; j < count; ++j) {
    terms.values.col(j) = (x - centre).pow(powers[j]);
    for (Index i = j; i > 0; --i)  // The binomial theorem.
      terms.report(i - 1, j) = -centre * terms.report(i, j) * i / (j - i + 1);
  }
  return terms;
}

TermFit::TermFit(const Marginal& its_marginal, const Terms& terms)
    : marginal(its_marginal), explained(marginal.response * terms.values) {
  // Gram-Schmidt, twice over, with explained = response · values · mixing throughout.
  const Index count = explained.cols();
  MatrixXd mixing = MatrixXd::Identity(count, count);
  for (Index j = 0; j < count; ++j) {
    const double whole = explained.col(j).norm();
    for (int pass = 0; pass < 2; ++pass) {
      const VectorXd along = explained.leftCols(j).transpose() * explained.col(j);
      explained.col(j) -= explained.leftCols(j) * along;
      mixing.col(j) -= mixing.leftCols(j) * along;
    }
    const double apart = explained.col(j).norm();
    distinct = distinct && apart > least_sine * whole;
    explained.col(j) /= apart, mixing.col(j) /= apart;
  }
  const VectorXd along = explained.transpose() * marginal.readings;
  residual = marginal.readings - explained * along;
  curves = terms.values * mixing;
  values = curves * along;
  estimator = terms.report * mixing * explained.transpose();
  coefficients = terms.origin + estimator * marginal.readings;
}

// The recording spans 2 ∫ a² / b² dt relaxation times, which is exact for a linear drift, and those
// of free diffusion over the range of the data.
double TermFit::walk_likeness() const {
  if (marginal.measured != Measured::drift) return 0;
  const Fit& fit = marginal.fit;
  double time = 0, signal = 0, crossing = 0;
  for (const Bin& bin : fit.bins) {
    const Place place = locate(fit.evidence.x, bin.x);
    const double b = place.of(marginal.b.data());
    time += bin.time, signal += bin.time * std::pow(place.of(values.data()) / b, 2);
    crossing += (bin.high - bin.low) / b;
  }
  const double rate = 2 * signal / time + std::pow(std::numbers::pi / crossing, 2) / 2;
  return 1 / (1 + rate * fit.report.increments * fit.step / fit.lag / halving_relaxations);
}

HeldDiffusion TermFit::as_held() const {
  return {marginal.gain * (values.array() - marginal.fitted),
          marginal.gain.matrix().asDiagonal() * curves};
}

// For a coefficient the covariance that was left out may have either sign, so it is added.
VectorXd TermFit::deviations() const {
  const double bias = walk_bias * walk_likeness();
  VectorXd found(estimator.rows());
  for (Index i = 0; i < found.size(); ++i) {
    const double length = estimator.row(i).stableNorm();
    found[i] = length * std::sqrt(1 + bias + marginal.shared_variance(estimator.row(i) / length));
  }
  return found;
}

}  // namespace driftgp::detail
