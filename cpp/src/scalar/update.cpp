#include "scalar/update.hpp"

#include "inference/factor.hpp"

namespace driftgp::detail {
namespace {

/// As `tempering` in Prior, between the families.
constexpr double family_tempering = 0.4;

/// For a standard normal z that the equations see with this information, and L Lᵀ = 1 +
/// information: L⁻¹ · `rows`.
Whitened given_data(const ByRows& information, const ByRows& rows) {
  return whiten(information, rows, 1, 1);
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
  // f moves by -recoil for each other unknown. The residual is one more, whose value is -1.
  RowMatrix recoil = product(drift.covariance, equations.drift.topRightCorner(size, others));
  recoil.rightCols<1>() = drift.mean;
  const auto with_drift = equations.squares.topRows(size);
  RowMatrix along = product(with_drift.leftCols(size), recoil);
  along = with_drift.rightCols(others) - along;
  // With N the information of the squares, the spread Fᵀ F of f takes N Fᵀ (1 + F N Fᵀ)⁻¹ F N.
  const RowMatrix spread = root_rows(drift.covariance);
  const RowMatrix loaded = product(with_drift.leftCols(size), spread.transpose());
  const RowMatrix taken = given_data(product(spread, loaded), product(spread, along)).rows;
  return equations.squares.bottomRightCorner(others, others) -
         inner(with_drift.rightCols(others), recoil) - inner(recoil, along) - gram(taken);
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

/// The step in (β, doubts) is `mean`, plus standard normal multiples of the rows below.
struct Others {
  VectorXd mean;
  RowMatrix of_beta;    ///< They move β alone.
  RowMatrix of_doubts;  ///< They move both.
};

/// The posterior of the whole step under one family.
Average under_family(DriftFamily& family, const Normal& normal, const Others& others,
                     const Mesh& mesh, const VectorXd& parameters, bool prune) {
  const Index size = mesh.knot_count(), width = normal.rows() - 1, doubts = width - 2 * size;
  const Index rank = others.of_beta.rows();
  const auto information = normal.topLeftCorner(width, width);
  const auto [values, gains, by_variance] = family.tangent(mesh, parameters);
  // At a fixed u, the whole step is `start` plus multiples of the rows of `moves`.
  VectorXd start = VectorXd::Zero(width);
  RowMatrix moves = RowMatrix::Zero(rank + doubts, width);
  start.tail(width - size) = others.mean;
  moves.block(0, size, rank, size) = others.of_beta;
  moves.bottomRightCorner(doubts, width - size) = others.of_doubts;
  const Index still = by_variance.size() > 0 ? 0 : size, moving = 2 * size - still;
  if (still == 0) {
    start.head(size) = by_variance * others.mean.head(size);
    multiply(moves.leftCols(size), moves.middleCols(size, size), by_variance.transpose());
  }
  const VectorXd given = normal.col(width).head(width), score = given - information * start;
  const double at_start = start.dot(given + score) / 2;

  // Integrate out the multiples z of the first rows. With their precision L Lᵀ, they have the mean
  // L⁻ᵀ (pull - coupling · δu).
  const auto spread = moves.block(0, still, rank, moving);
  const RowMatrix precision =
      product(spread, product(information.block(still, still, moving, moving), spread.transpose()));
  const auto [whitened, log_determinant] = given_data(precision, spread);
  RowMatrix coupling = product(whitened, information.block(still, 0, moving, size));
  coupling *= gains.asDiagonal();
  const VectorXd pull = whitened * score.segment(still, moving);
  Average u = average_posterior(
      family.prior,
      gains.asDiagonal() * information.topLeftCorner(size, size) * gains.asDiagonal() -
          gram(coupling),
      gains.cwiseProduct(score.head(size)) - coupling.transpose() * pull, values, prune);

  // The rows are the changes of (f, β) with u and with z. `weighted` has their covariance in it.
  RowMatrix changes = RowMatrix::Zero(size + rank, 2 * size);
  auto by_u = changes.topRows(size);
  coupling = -coupling;
  multiply(by_u.rightCols(moving), coupling.transpose(), whitened);
  by_u.leftCols(size).diagonal() += gains;
  changes.bottomRightCorner(rank, moving) = whitened;
  RowMatrix weighted = changes;
  multiply(weighted.topRows(size), u.covariance, by_u);
  const RowMatrix covariance = symmetric_inner(changes, weighted);
  start.segment(still, moving) += whitened.transpose() * pull;
  start.head(2 * size) += by_u.transpose() * (u.mean - values);

  // These equations must not measure the noise: blur would smooth their own scatter away.
  auto by_doubts = moves.bottomRows(doubts);
  by_doubts.leftCols(2 * size) -=
      product(product(by_doubts, information.leftCols(2 * size)), covariance);
  u.covariance = gram(by_doubts);
  u.covariance.topLeftCorner(2 * size, 2 * size) += covariance;
  u.mean = std::move(start);
  u.log_evidence += family.log_share + at_start + pull.squaredNorm() / 2 - log_determinant;
  return u;
}

}  // namespace

Update update(const Equations& equations, const Mesh& mesh, const VectorXd& parameters,
              Priors& priors, Care care, bool blurred) {
  const Index size = mesh.knot_count(), doubts = equations.drift.rows() - 2 * size - 1;
  const VectorXd f = parameters.head(size), beta = parameters.segment(size, size);
  const auto drift_information = equations.drift.topLeftCorner(size, size);
  Average drift = average_posterior(priors.rough_drift.prior, drift_information,
                                    equations.drift.rightCols<1>().head(size), f);
  drift.mean -= f;
  if (care == Care::drift_alone) {
    Update result{{0 * parameters, RowMatrix::Zero(parameters.size(), parameters.size())}, {}, 0};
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
  const RowMatrix one = RowMatrix::Identity(doubts, doubts);
  const auto [inverse, log_determinant] =
      given_data(squares.block(size, size, doubts, doubts), one);
  const RowMatrix coupling = product(inverse, squares.block(size, 0, doubts, size));
  const VectorXd pull =
      inverse * (squares.rightCols<1>().segment(size, doubts) - parameters.tail(doubts));
  const RowMatrix corner = squares.topLeftCorner(size, size) - gram(coupling);
  const VectorXd score = squares.rightCols<1>().head(size) - coupling.transpose() * pull;
  const RowMatrix information = (corner + corner.transpose()) / 2;
  const bool rough = care == Care::rough, prune = care == Care::pruning;
  std::vector<Average> parts;
  for (Prior& prior : rough ? std::span(&priors.rough_diffusion, 1) : priors.diffusion)
    parts.push_back(average_posterior(prior, information, score, beta, prune));
  if (prune) drop_unlikely(priors.diffusion, parts);
  const Average diffusion = blend(parts, family_tempering);

  // The rows that move the doubts are those of Cholesky's factor of their covariance with β.
  const RowMatrix by_beta = -inner(inverse, coupling);
  RowMatrix shared(doubts, size + doubts);
  multiply(shared.leftCols(size), by_beta, diffusion.covariance);
  shared.rightCols(doubts) = product(shared.leftCols(size), by_beta.transpose()) + gram(inverse);
  Others others{
      VectorXd(size + doubts), {}, whiten(shared.rightCols(doubts), shared, 0, 1e-300).rows};
  auto following = others.of_doubts.leftCols(size);
  others.of_beta = root_rows(diffusion.covariance - gram(following));
  following /= trust;
  const VectorXd step = limited(diffusion.mean - beta);
  others.mean << step, trust * inverse.transpose() * (pull - coupling * step);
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
  result.joint.log_evidence += diffusion.log_evidence - log_determinant +
                               (pull.squaredNorm() - parameters.tail(doubts).squaredNorm()) / 2;
  return result;
}

VectorXd moved(const Mesh& mesh, const VectorXd& parameters, const VectorXd& step,
               const RowMatrix& covariance) {
  const Index size = mesh.knot_count();
  const DriftFamily landscape{DriftFamily::landscape, {}, 0, 0};
  VectorXd result = parameters + step;
  result.segment(size, size) = parameters.segment(size, size) + limited(step.segment(size, size));
  const auto here = landscape.tangent(mesh, parameters), there = landscape.tangent(mesh, result);
  const ArrayXd wanted =
      here.values.array() +
      (step.head(size) - here.by_variance * step.segment(size, size)).array() / here.gains.array();
  const ArrayXd bend = (wanted - there.values.array()) * there.gains.array();
  // The variances of f, and of f - by_variance · β.
  const ArrayXd of_drift = covariance.diagonal().head(size).array() + 1e-300;
  const RowMatrix loaded = product(here.by_variance, covariance.block(size, size, size, size)) -
                           2 * covariance.block(0, size, size, size);
  const ArrayXd of_landscape =
      of_drift + loaded.cwiseProduct(here.by_variance).rowwise().sum().array();
  result.head(size).array() += bend / (1 + (of_landscape / of_drift).square());
  return result;
}

}  // namespace driftgp::detail
