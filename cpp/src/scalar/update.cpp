#include "scalar/update.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "inference/product.hpp"

namespace driftgp::detail {
namespace {

/// As `tempering` in Prior, between the families.
constexpr double family_tempering = 0.4;

/// L⁻ᵀ, where L Lᵀ = 1 + information.
RowMatrix inverse_root(const MatrixXd& information) {
  const MatrixXd one = MatrixXd::Identity(information.rows(), information.cols());
  return (one + information).llt().matrixL().solve(one).transpose();
}

/// The equations are linear in β only over a short way.
VectorXd limited(const VectorXd& step) {
  constexpr double most = 2;
  return most * (step / most).array().tanh();
}

/// The normal equations of the squares in β and the doubts of the noise, with the score as the last
/// column. `drift` is the posterior of the step in f while those stay fixed.
RowMatrix following_the_drift(const Equations& equations, const Average& drift) {
  const Index size = drift.mean.size(), others = equations.squares.rows() - size;
  const RowMatrix covariance = drift.covariance;
  // The residual is one more unknown, whose value is -1.
  RowMatrix response = -inner(covariance, equations.drift.topRightCorner(size, others));
  response.rightCols<1>() = -drift.mean;
  const auto with_drift = equations.squares.topRows(size);
  const RowMatrix along = with_drift.rightCols(others) + inner(with_drift.leftCols(size), response);
  // With N the information of the squares, the spread C of f takes N (C⁻¹ + N_ff)⁻¹ N from it.
  const MatrixXd widened =
      MatrixXd::Identity(size, size) + inner(covariance, with_drift.leftCols(size));
  const RowMatrix taken = widened.partialPivLu().solve(MatrixXd(inner(covariance, along)));
  return equations.squares.bottomRightCorner(others, others) +
         inner(with_drift.rightCols(others), response) + inner(response - taken, along);
}

/// Removes the families that have next to no weight.
template <class Family>
void drop_unlikely(std::vector<Family>& families, std::span<const Average> posteriors) {
  constexpr double hopeless = 25;
  double top = -infinity;
  for (const Average& each : posteriors) top = std::max(top, each.log_evidence);
  for (std::size_t i = posteriors.size(); i-- > 0;)
    if (posteriors[i].log_evidence < top - hopeless) families.erase(families.begin() + i);
}

/// The step in (β, doubts) is `mean` + `root` · z for standard normal z. The last entries of z move
/// the doubts, and the others leave them fixed.
struct Others {
  VectorXd mean;
  RowMatrix root;
};

/// The posterior of the whole step under one family.
Average under_family(DriftFamily& family, const Normal& normal, const Others& others,
                     const Mesh& mesh, const VectorXd& parameters, bool prune) {
  const Index size = mesh.knot_count(), width = normal.rows() - 1, doubts = width - 2 * size;
  const auto information = normal.topLeftCorner(width, width);
  const auto [values, gains, by_variance] = family.tangent(mesh, parameters);
  // At a fixed u, the whole step is `start` + `all` · z.
  VectorXd start = VectorXd::Zero(width);
  RowMatrix all = RowMatrix::Zero(width, others.root.cols());
  start.tail(width - size) = others.mean;
  all.bottomRows(width - size) = others.root;
  if (by_variance.size() > 0) {
    start.head(size) = by_variance * others.mean.head(size);
    all.topRows(size) = inner(by_variance.transpose(), others.root.topRows(size));
  }
  const VectorXd given = normal.col(width).head(width), score = given - information * start;
  const auto spread = all.leftCols(all.cols() - doubts);

  // Integrate z out: with its precision L Lᵀ, it has the mean L⁻ᵀ (pull - coupling · δu).
  const RowMatrix loaded = inner(information, spread);
  const RowMatrix inverse = inverse_root(inner(spread, loaded));
  const RowMatrix coupling = inner(inverse, loaded.topRows(size).transpose() * gains.asDiagonal());
  const RowMatrix whitened = inner(inverse, spread.transpose());
  const VectorXd pull = inverse.transpose() * (spread.transpose() * score);
  Average u = average_posterior(
      family.prior,
      gains.asDiagonal() * information.topLeftCorner(size, size) * gains.asDiagonal() -
          inner(coupling, coupling),
      gains.cwiseProduct(score.head(size)) - coupling.transpose() * pull, values, prune);

  RowMatrix by_u = -inner(coupling, whitened);
  by_u.leftCols(size).diagonal() += gains;
  u.mean = start + whitened.transpose() * pull + by_u.transpose() * (u.mean - values);
  u.covariance = inner(by_u, inner(u.covariance, by_u)) + inner(whitened, whitened);
  // These equations must not measure the noise: blur would smooth their own scatter away.
  RowMatrix by_doubts = all.rightCols(doubts).transpose();
  by_doubts -= inner(inner(information, all.rightCols(doubts)), u.covariance);
  u.covariance += inner(by_doubts, by_doubts);
  u.log_evidence += family.log_share + start.dot(given + score) / 2 + pull.squaredNorm() / 2 +
                    inverse.diagonal().array().log().sum();
  return u;
}

}  // namespace

Update update(const Equations& equations, const Mesh& mesh, const VectorXd& parameters,
              Priors& priors, Care care, bool blurred) {
  const Index size = mesh.knot_count(), doubts = equations.drift.rows() - 2 * size - 1;
  const VectorXd f = parameters.head(size), beta = parameters.segment(size, size);
  const MatrixXd drift_information = equations.drift.topLeftCorner(size, size);
  Average drift = average_posterior(priors.rough_drift.prior, drift_information,
                                    equations.drift.rightCols<1>().head(size), f);
  drift.mean -= f;
  if (care == Care::drift_alone) {
    Update result{{0 * parameters, MatrixXd::Zero(parameters.size(), parameters.size())}, {}, 0};
    result.joint.mean.head(size) = drift.mean;
    result.joint.covariance.topLeftCorner(size, size) = drift.covariance;
    return result;
  }

  // Blur acts as noise only to first order, so the shape of b cannot measure it. Shrinking the
  // doubts until β is found leaves just their effect on it.
  const double trust = blurred ? 1e-3 : 1;
  RowMatrix squares = following_the_drift(equations, drift);
  squares.middleRows(size, doubts) *= trust, squares.middleCols(size, doubts) *= trust;
  // Integrate the doubts out: with their precision L Lᵀ, they have the mean L⁻ᵀ (pull - coupling ·
  // δβ).
  const RowMatrix inverse = inverse_root(squares.block(size, size, doubts, doubts));
  const RowMatrix coupling = inner(inverse, squares.block(size, 0, doubts, size));
  const VectorXd pull = inverse.transpose() *
                        (squares.rightCols<1>().segment(size, doubts) - parameters.tail(doubts));
  const MatrixXd corner = squares.topLeftCorner(size, size) - inner(coupling, coupling);
  const VectorXd score = squares.rightCols<1>().head(size) - coupling.transpose() * pull;
  const MatrixXd information = (corner + corner.transpose()) / 2;
  const bool rough = care == Care::rough, prune = care == Care::pruning;
  std::vector<Average> parts;
  for (Prior& prior : rough ? std::span(&priors.rough_diffusion, 1) : priors.diffusion)
    parts.push_back(average_posterior(prior, information, score, beta, prune));
  if (prune) drop_unlikely(priors.diffusion, parts);
  const Average diffusion = blend(parts, family_tempering);

  const RowMatrix by_beta = -inverse * coupling;
  const MatrixXd shared = by_beta * diffusion.covariance;
  const MatrixXd of_doubts =
      MatrixXd(shared * by_beta.transpose() + inverse * inverse.transpose()).llt().matrixL();
  const RowMatrix following = of_doubts.triangularView<Eigen::Lower>().solve(shared);
  const MatrixXd root = square_root(diffusion.covariance - inner(following, following));
  Others others{VectorXd::Zero(size + doubts),
                RowMatrix::Zero(size + doubts, root.cols() + doubts)};
  const VectorXd step = limited(diffusion.mean - beta);
  others.mean << step, trust * inverse * (pull - coupling * step);
  others.root.topRows(size) << root, following.transpose() / trust;
  others.root.bottomRightCorner(doubts, doubts) = of_doubts;
  parts.clear();
  for (DriftFamily& family : rough ? std::span(&priors.rough_drift, 1) : priors.drift) {
    parts.push_back(under_family(family, equations.drift, others, mesh, parameters, prune));
    // No prior explains more than all of χ², but for the rounding in one that suits the data ill.
    if (!(parts.back().log_evidence < equations.drift.bottomRightCorner<1, 1>()(0) / 2 + 1))
      parts.back().log_evidence = -infinity;
  }
  if (prune) drop_unlikely(priors.drift, parts);
  Update result{blend(parts, family_tempering), diffusion.best,
                std::max(drift.covariance.cwiseProduct(drift_information).sum(),
                         diffusion.covariance.cwiseProduct(information).sum())};
  result.joint.log_evidence += diffusion.log_evidence + inverse.diagonal().array().log().sum() +
                               (pull.squaredNorm() - parameters.tail(doubts).squaredNorm()) / 2;
  return result;
}

VectorXd moved(const Mesh& mesh, const VectorXd& parameters, const VectorXd& step,
               const MatrixXd& covariance) {
  const Index size = mesh.knot_count();
  const DriftFamily landscape{DriftFamily::landscape, {}, 0, 0};
  VectorXd result = parameters + step;
  result.segment(size, size) = parameters.segment(size, size) + limited(step.segment(size, size));
  const auto here = landscape.tangent(mesh, parameters), there = landscape.tangent(mesh, result);
  const ArrayXd wanted =
      here.values.array() +
      (step.head(size) - here.by_variance * step.segment(size, size)).array() / here.gains.array();
  const ArrayXd bend = (wanted - there.values.array()) * there.gains.array();
  RowMatrix off_curve(2 * size, size);
  off_curve << MatrixXd::Identity(size, size), -here.by_variance.transpose();
  const ArrayXd of_landscape = inner(covariance.topLeftCorner(2 * size, 2 * size), off_curve)
                                   .cwiseProduct(off_curve)
                                   .colwise()
                                   .sum();
  const ArrayXd of_drift = covariance.diagonal().head(size).array() + 1e-300;
  result.head(size).array() += bend / (1 + (of_landscape / of_drift).square());
  return result;
}

}  // namespace driftgp::detail
