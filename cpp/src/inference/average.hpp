// The posterior of a Gaussian process at the knots, averaged over Matérn priors by their evidence.
#pragma once

#include <span>
#include <vector>

#include "driftgp/options.hpp"
#include "inference/product.hpp"
#include "support/interval.hpp"

namespace driftgp::detail {

/// The limit ν → ∞, exp(-d² / 2ℓ²). Analytic drifts are common, and any finite ν overstates their
/// spread.
constexpr double analytic = infinity;

/// One ν and length scale, with the values of σ to try.
struct Candidate {
  double nu, lengthscale;
  RowMatrix root;  ///< root · rootᵀ is the correlation of the knots.
  ArrayXd sigmas, log_priors;
};

/// With a `period`, distances are chords of the circle.
Candidate make_candidate(const VectorXd& knots, double nu, double lengthscale, double period = 0);

/// Before the data, the values are `centre` plus a constant of spread `level_spread`, plus a draw
/// from one of the candidates, if there are any.
struct Prior {
  std::vector<Candidate> candidates{};
  VectorXd centre{};
  double level_spread = 0;
  /// The covariance weighs the candidates by this power of their evidence. No candidate is quite
  /// right, so below 1 the bands keep some of what the less likely ones allow.
  double tempering = 1;
};

struct Average {
  VectorXd mean;
  RowMatrix covariance;
  Matern best{};  ///< The most probable candidate of finite ν.
  /// Of the data, relative to its likelihood at the point of linearisation.
  double log_evidence = 0;
};

/// The likelihood is exp(score · δ - δ · information · δ / 2) for δ = values - `about`.
/// With `prune`, candidates of no weight are removed from the prior.
Average average_posterior(Prior& prior, const ByRows& information, const VectorXd& score,
                          const VectorXd& about, bool prune = false);

/// The mixture of posteriors for one likelihood, each weighted by its evidence. `tempering` is as
/// in Prior.
Average blend(std::span<const Average> parts, double tempering = 1);

/// F with F Fᵀ = `covariance`, less the directions that rounding has swamped.
MatrixXd square_root(const MatrixXd& covariance);

}  // namespace driftgp::detail
