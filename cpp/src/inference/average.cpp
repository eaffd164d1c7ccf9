#include "inference/average.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "inference/product.hpp"
#include "inference/tridiagonal.hpp"
#include "prior/matern.hpp"
#include "support/cholesky.hpp"

namespace driftgp::detail {
namespace {

constexpr double negligible = 1e-3;

/// One candidate in the basis that makes its information a tridiagonal T, which serves every σ.
/// Holds the LDLᵀ of T + σ⁻², with a row for each component and a column for each σ.
class Reduced {
 public:
  Reduced(const Candidate& candidate, const RowMatrix& information, const VectorXd& pull)
      : form_(inner(candidate.root, inner(information, candidate.root))),
        inverse_(form_.diagonal.size(), candidate.sigmas.size()),
        forward_(inverse_.rows(), inverse_.cols()),
        log_weights_(candidate.log_priors) {
    const VectorXd score = form_.rotated(candidate.root.transpose() * pull);
    const ArrayXd variances = candidate.sigmas.square(), shifts = variances.inverse();
    ArrayXd determinant = ArrayXd::Ones(shifts.size());  // Of 1 + σ²T.
    for (Index i = 0; i < score.size(); ++i) {
      const double link = i > 0 ? form_.beside[i - 1] : 0;
      const Index previous = i - (i > 0);
      if (i == 0) inverse_.row(0).setZero(), forward_.row(0).setZero();
      const auto lower = link * inverse_.row(previous).transpose().array();
      forward_.row(i) = score[i] - lower * forward_.row(previous).transpose().array();
      // T is positive semidefinite but for rounding.
      inverse_.row(i) = (shifts + (form_.diagonal[i] - link * lower).max(0.0)).inverse();
      const auto inverse = inverse_.row(i).transpose().array();
      log_weights_ += forward_.row(i).transpose().array().square() * inverse / 2;
      determinant *= variances / inverse;
      if (i + 1 == score.size() || determinant.maxCoeff() > 1e150) {
        log_weights_ -= determinant.log() / 2;
        determinant.setOnes();
      }
    }
  }

  const ArrayXd& log_weights() const { return log_weights_; }

  /// Its rows take the components to values at the knots.
  RowMatrix basis(const Candidate& candidate) const {
    return form_.rotated(candidate.root.transpose());
  }

  VectorXd mean(Index sigma) const {
    VectorXd result = forward_.col(sigma).cwiseProduct(inverse_.col(sigma));
    for (Index i = result.size() - 2; i >= 0; --i) result[i] -= lower(i, sigma) * result[i + 1];
    return result;
  }

  /// Adds weight · (T + σ⁻²)⁻¹ to the upper triangle. Each row is a multiple of the next.
  void add_covariance(RowMatrix& sum, Index sigma, double weight) const {
    const Index size = sum.rows();
    VectorXd row(size);
    for (Index i = size - 1; i >= 0; --i) {
      row[i] = weight * inverse_(i, sigma);
      if (i + 1 < size) {
        row.tail(size - i - 1) *= -lower(i, sigma);
        row[i] -= lower(i, sigma) * row[i + 1];
      }
      sum.row(i).tail(size - i) += row.tail(size - i);
    }
  }

 private:
  double lower(Index i, Index sigma) const { return form_.beside[i] * inverse_(i, sigma); }

  Tridiagonal form_;
  RowMatrix inverse_, forward_;  ///< D⁻¹, and L⁻¹ times the score.
  ArrayXd log_weights_;
};

/// The mixture under zero-mean candidates, for the likelihood exp(pull · f - f · information · f /
/// 2).
Average mix(std::vector<Candidate>& candidates, const RowMatrix& information, const VectorXd& pull,
            bool prune, double tempering) {
  const Index size = pull.size();
  Average result{VectorXd::Zero(size), MatrixXd::Zero(size, size)};
  if (candidates.empty()) return result;

  std::vector<Reduced> reduced;
  reduced.reserve(candidates.size());
  double top = -infinity, top_finite = top, total = 0;
  std::size_t best = 0;
  for (std::size_t c = 0; c < candidates.size(); ++c) {
    const Candidate& candidate = candidates[c];
    Index k;
    const double weight =
        reduced.emplace_back(candidate, information, pull).log_weights().maxCoeff(&k);
    top = std::max(top, weight);
    if (weight > top_finite && candidate.nu != analytic) {
      top_finite = weight, best = c;
      result.best = {candidate.nu, candidate.lengthscale, candidate.sigmas[k]};
    }
  }

  // Second moments are taken about the first mean met, so that they do not cancel.
  VectorXd centre, tempered_mean = result.mean;
  double tempered_total = 0;
  const double least = std::pow(negligible, (1 + tempering) / 2);
  for (std::size_t c = 0; c < candidates.size(); ++c) {
    const Reduced& each = reduced[c];
    if (!(tempering * (each.log_weights().maxCoeff() - top) >= std::log(least))) continue;
    const ArrayXd sharp = (each.log_weights() - top).max(-100.0).exp();
    const ArrayXd weights = (tempering * (each.log_weights() - top)).max(-100.0).exp();
    const RowMatrix basis = each.basis(candidates[c]);
    RowMatrix spread = RowMatrix::Zero(basis.rows(), basis.rows());
    RowMatrix offsets((weights >= least).count(), size);
    for (Index k = 0, used = 0; k < weights.size(); ++k) {
      if (!(weights[k] >= least)) continue;
      each.add_covariance(spread, k, weights[k]);
      const VectorXd mean = basis.transpose() * each.mean(k);
      if (total == 0) centre = mean;
      offsets.row(used++) = std::sqrt(weights[k]) * (mean - centre);
      result.mean += sharp[k] * (mean - centre), total += sharp[k];
      tempered_mean += weights[k] * (mean - centre), tempered_total += weights[k];
    }
    spread.triangularView<Eigen::StrictlyLower>() = spread.transpose();
    result.covariance += inner(basis, inner(spread, basis)) + inner(offsets, offsets);
  }
  if (total == 0) {  // Only where the equations are not finite.
    result.mean.fill(std::numeric_limits<double>::quiet_NaN());
    return result;
  }
  result.mean /= total;
  tempered_mean /= tempered_total;
  const VectorXd apart = tempered_mean - result.mean;
  result.covariance = result.covariance / tempered_total + apart * apart.transpose() -
                      tempered_mean * tempered_mean.transpose();
  result.mean += centre;
  result.log_evidence = top + std::log(total);

  for (std::size_t c = candidates.size(); prune && c-- > 0;)
    if (c != best && reduced[c].log_weights().maxCoeff() - top < 2 * std::log(negligible))
      candidates.erase(candidates.begin() + c);
  return result;
}

}  // namespace

MatrixXd square_root(const MatrixXd& covariance) {
  MatrixXd root(covariance.rows(), covariance.cols());
  return root.leftCols(
      pivoted_cholesky(covariance, covariance.diagonal(), root, [](Index, Index) {}));
}

Candidate make_candidate(const VectorXd& knots, double nu, double lengthscale, double period) {
  const Index size = knots.size();
  MatrixXd correlation(size, size);
  ArrayXd d(size);
  for (Index j = 0; j < size; ++j) {
    d = (knots.tail(size - j).array() - knots[j]) / lengthscale;
    const double diameter = period / (std::numbers::pi * lengthscale);
    if (period > 0) d = diameter * (d / diameter).sin();
    auto column = correlation.col(j).tail(size - j).array();
    if (nu == analytic) {
      column = (-d.square().min(140.0) / 2).exp();
    } else {
      // exp(-d) times a polynomial of degree ν - ½.
      const double p = nu - 0.5, square = p > 1 ? (p - 1) / (2 * p - 1) : 0;
      d = (decay_rate(nu, 1) * d).min(70.0);
      column = (1 + d * ((p > 0) + d * (square + d * ((p > 2) / 15.0)))) * (-d).exp();
    }
    correlation.row(j).tail(size - j) = column.transpose();
  }
  return {nu, lengthscale, square_root(correlation), {}, {}};
}

Average blend(std::span<const Average> parts, double tempering) {
  Average result = std::ranges::max(parts, {}, [](const Average& part) {
    return std::isnan(part.log_evidence) ? -infinity : part.log_evidence;
  });
  const auto weight_of = [top = result.log_evidence](const Average& part, double power) {
    const double weight = std::exp(power * (part.log_evidence - top));
    return weight > negligible * negligible ? weight : 0;
  };
  double total = 0, spread_total = 0;
  VectorXd offset = 0 * result.mean;
  for (const Average& part : parts)
    if (const double weight = weight_of(part, 1))
      total += weight, offset += weight * (part.mean - result.mean);
  result.mean += offset / total;
  result.covariance.setZero();
  for (const Average& part : parts) {
    const double weight = weight_of(part, tempering);
    if (weight == 0) continue;
    const VectorXd apart = part.mean - result.mean;
    result.covariance += weight * (part.covariance + apart * apart.transpose());
    spread_total += weight;
  }
  result.covariance /= spread_total;
  result.log_evidence += std::log(total);
  return result;
}

Average average_posterior(Prior& prior, const MatrixXd& information, const VectorXd& score,
                          const VectorXd& about, bool prune) {
  // Move the origin to the prior's mean, then integrate the constant out.
  const VectorXd from_prior = about - prior.centre, held = information * from_prior;
  const VectorXd pull = score + held, coupling = information.rowwise().sum();
  const double broadness = prior.level_spread * prior.level_spread;
  const double level_variance = broadness / (1 + broadness * coupling.sum());
  const VectorXd response = level_variance * coupling;

  Average result = mix(prior.candidates, information - response * coupling.transpose(),
                       pull - response * pull.sum(), prune, prior.tempering);
  result.log_evidence +=
      (level_variance * pull.sum() * pull.sum() - std::log1p(broadness * coupling.sum())) / 2 -
      from_prior.dot(score + held / 2);
  const double level = level_variance * pull.sum() - response.dot(result.mean);
  result.mean.array() += prior.centre.array() + level;
  const VectorXd shared = result.covariance * response;
  result.covariance.colwise() -= shared;
  result.covariance.rowwise() -= shared.transpose();
  result.covariance.array() += response.dot(shared) + level_variance;
  return result;
}

}  // namespace driftgp::detail
