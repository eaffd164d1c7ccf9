#include "inference/average.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "inference/factor.hpp"
#include "inference/tridiagonal.hpp"
#include "prior/matern.hpp"

namespace driftgp::detail {
namespace {

constexpr double negligible = 1e-3;

/// The sums over the members of a mixture, each a candidate with one σ. Moments are taken about the
/// first mean met, so that they do not cancel.
struct Moments {
  /// `depth` bounds the rank of a candidate plus the number of its members.
  Moments(Index size, Index depth)
      : first(3, size),
        second(size, size),
        left(depth, size),
        right(depth, size),
        spare(std::max(depth, size), size) {
    first.clear(), second.clear(), left.clear();
  }

  double* centre() const { return first[0]; }
  double* mean() const { return first[1]; }
  double* tempered_mean() const { return first[2]; }

  Panel first, second;
  Panel left, right, spare;  ///< Working space.
  double total = 0, tempered_total = 0;
};

/// One σ of a candidate, with its weight for the mean and its tempered weight for the covariance.
struct Member {
  Index sigma;
  double weight, tempered;
};

/// The pull and the information in the components of a root R: Rᵀ pull, and Rᵀ information R.
/// `terms` is the information below the pull.
Tridiagonal project(const RowMatrix& root, const RowMatrix& terms) {
  const Index size = root.rows(), rank = root.cols();
  Panel loaded(size + 1, rank), bordered(rank + 1, rank);
  loaded.clear();
  multiply(loaded.matrix().leftCols(rank), terms, root);
  std::copy_n(loaded[0], loaded.width(), bordered[0]);
  multiply(bordered.matrix().bottomRows(rank), root.transpose(), loaded.matrix().bottomRows(size));
  return {std::move(bordered), rank};
}

/// One candidate in the basis that makes its information a tridiagonal T, which serves every σ.
/// Holds T + σ⁻² = L D Lᵀ, with a column for each σ.
class Reduced {
 public:
  Reduced(const Candidate& candidate, const RowMatrix& terms)
      : candidate_(candidate),
        form_(project(candidate.root, terms)),
        factors_(2 * form_.size() + 1, candidate.sigmas.size()) {
    std::fill_n(evidence(), factors_.width(), 1);
    log_weights() = candidate.sigmas.square().inverse();
    dispatch([&](auto lanes) {
      for_each_wide_strip<lanes>(0, factors_.width(), [&](auto strip) { factor(strip); });
    });
    log_weights() += candidate.log_priors;
  }

  Eigen::Map<ArrayXd> log_weights() const { return {evidence(), candidate_.sigmas.size()}; }

  /// With the basis B = Qᵀ Rᵀ, a member has the covariance Bᵀ (T + σ⁻²)⁻¹ B.
  void add_to(Moments& sums, std::span<const Member> members) const {
    const RowMatrix& root = candidate_.root;
    const Index rank = root.cols(), size = root.rows(), count = members.size();
    // The second moment is `left`ᵀ `right`: B and its weighted solutions, then the means.
    const Panel &left = sums.left, &right = sums.right, &spare = sums.spare;
    std::fill(right[0], right[rank], 0);
    for (Index i = 0; i < rank; ++i) {
#pragma GCC unroll 4
      for (Index j = 0; j < size; ++j) left[i][j] = root(j, i);
    }
    form_.rotate(left);
    dispatch([&](auto lanes) {
      for_each_wide_strip<lanes>(0, left.width(), [&](auto strip) {
        for (Index k = 0; k < count; ++k) {
          const auto mean = solve(strip, members[k], left, right, spare);
          if (k == 0 && sums.total == 0) strip.store(sums.centre(), mean);
          const auto offset = mean - strip.load(sums.centre());
          strip.store(left[rank + k], offset),
              strip.store(right[rank + k], members[k].tempered * offset);
          strip.add(sums.mean(), members[k].weight * offset);
          strip.add(sums.tempered_mean(), members[k].tempered * offset);
        }
      });
    });
    for (const Member& each : members)
      sums.total += each.weight, sums.tempered_total += each.tempered;
    multiply(spare.matrix().topRows(size), left.matrix().leftCols(size).transpose(),
             right.matrix().topRows(rank + count));
    sums.second.matrix() += spare.matrix().topRows(size);
  }

 private:
  double* inverse(Index i) const { return factors_[2 * i]; }        ///< Of D.
  double* component(Index i) const { return factors_[2 * i + 1]; }  ///< Of D⁻¹ L⁻¹ score.
  double* evidence() const { return factors_[2 * form_.size()]; }   ///< At first σ⁻².

  template <int N, int Registers>
  void factor(Strip<N, Registers> strip) {
    using Row = Slice<N, Registers>;
    const Row shift = strip.load(evidence()), one = Row::of([](int) { return Lanes<N>(1.0); });
    Row sum = strip.zero(), lower = sum, forward = form_.link(0) * one;
    for (Index i = 0; i < form_.size();) {
      Row shrinkage = one;  // A few factors of 1 / det(1 + σ²T), which cannot underflow.
      for (const Index end = std::min(i + 5, form_.size()); i < end; ++i) {
        const Row pivot = form_.diagonal(i) * one - form_.link(i) * lower;
        // T is positive semidefinite but for rounding.
        const Row reciprocal = Row::of([&](int part) {
          return 1.0 / (shift.parts[part] + greater(pivot.parts[part], Lanes<N>(0.0)));
        });
        strip.store(inverse(i), reciprocal), strip.store(component(i), forward * reciprocal);
        sum = sum + forward * reciprocal * forward, shrinkage = shrinkage * shift * reciprocal;
        lower = form_.link(i + 1) * reciprocal, forward = -1 * lower * forward;
      }
      sum = sum + Row::of([&](int part) { return log(shrinkage.parts[part] + 1e-300); });
    }
    strip.store(evidence(), 0.5 * sum);
  }

  /// Adds the member's tempered (T + σ⁻²)⁻¹ `basis` to `solved`, and returns its mean.
  template <class Columns>
  typename Columns::Row solve(Columns strip, Member member, const Panel& basis, const Panel& solved,
                              const Panel& spare) const {
    const Index k = member.sigma, rank = form_.size();
    auto row = strip.zero(), mean = row;
    for (Index i = 0; i < rank; ++i) {
      row = strip.load(basis[i]) - (i > 0 ? form_.link(i) * inverse(i - 1)[k] : 0) * row;
      mean = mean + component(i)[k] * row;
      strip.store(spare[i], member.tempered * inverse(i)[k] * row);
    }
    for (Index i = rank; i-- > 0;) {
      row = strip.load(spare[i]) - form_.link(i + 1) * inverse(i)[k] * row;
      strip.add(solved[i], row);
    }
    return mean;
  }

  const Candidate& candidate_;
  Tridiagonal form_;
  Panel factors_;
};

/// The mixture under zero-mean candidates, for the log likelihood pull · f - ½ f · information · f.
/// `terms` is the information below the pull.
Average mix(std::vector<Candidate>& candidates, const RowMatrix& terms, bool prune,
            double tempering) {
  const Index size = terms.cols();
  if (candidates.empty()) return {VectorXd::Zero(size), RowMatrix::Zero(size, size)};

  Average result;
  std::vector<Reduced> reduced;
  reduced.reserve(candidates.size());
  double top = -infinity, top_finite = top;
  std::size_t best = 0;
  Index depth = 0;
  for (std::size_t c = 0; c < candidates.size(); ++c) {
    const Candidate& candidate = candidates[c];
    Index k;
    const double weight = reduced.emplace_back(candidate, terms).log_weights().maxCoeff(&k);
    top = std::max(top, weight);
    depth = std::max(depth, candidate.root.cols() + candidate.sigmas.size());
    if (weight > top_finite && candidate.nu != analytic) {
      top_finite = weight, best = c;
      result.best = {candidate.nu, candidate.lengthscale, candidate.sigmas[k]};
    }
  }

  Moments sums(size, depth);
  std::vector<Member> members;
  const double least = std::log(negligible) * (1 + tempering) / (2 * tempering);
  for (const Reduced& each : reduced) {
    members.clear();
    for (Index k = 0; k < each.log_weights().size(); ++k)
      if (const double below = each.log_weights()[k] - top; below >= least)
        members.push_back({k, std::exp(below), std::exp(tempering * below)});
    if (!members.empty()) each.add_to(sums, members);
  }
  // The total is zero only where the equations are not finite, and then nor is the mean.
  const auto vector = [&](const double* values) { return Eigen::RowVectorXd::Map(values, size); };
  const Eigen::RowVectorXd mean = vector(sums.mean()) / sums.total;
  const Eigen::RowVectorXd tempered = vector(sums.tempered_mean()) / sums.tempered_total;
  result.covariance.resize(size, size);
  for (Index i = 0; i < size; ++i)
    result.covariance.row(i) = vector(sums.second[i]) * (1 / sums.tempered_total) +
                               mean[i] * (mean - tempered) - tempered[i] * mean;
  result.mean = mean + vector(sums.centre());
  if (sums.total == 0) return result;
  result.log_evidence = top + std::log(sums.total);

  for (std::size_t c = candidates.size(); prune && c-- > 0;)
    if (c != best && reduced[c].log_weights().maxCoeff() - top < 2 * std::log(negligible))
      candidates.erase(candidates.begin() + c);
  return result;
}

}  // namespace

MatrixXd square_root(const MatrixXd& covariance) {
  return root_rows(covariance.transpose()).transpose();
}

Candidate make_candidate(const VectorXd& knots, double nu, double lengthscale, double period) {
  const Index size = knots.size();
  // On a circle the knots are points of the plane.
  Panel points(2, size), correlation(size, size);
  points.clear();
  const double radius = period / (2 * std::numbers::pi);
  for (Index i = 0; i < size; ++i) {
    points[0][i] = period > 0 ? radius * std::cos(knots[i] / radius) : knots[i];
    if (period > 0) points[1][i] = radius * std::sin(knots[i] / radius);
  }
  // A Matérn kernel is exp(-d) times a polynomial of degree p = ν - ½, and the analytic one is
  // exp(-d) for half the squared distance.
  const bool finite = nu != analytic;
  const double p = finite ? nu - 0.5 : 0,
               rate = finite ? decay_rate(nu, lengthscale) : 1 / lengthscale;
  const std::array<double, 4> factor{1, 1.0 * (p > 0), p > 1 ? (p - 1) / (2 * p - 1) : 0,
                                     (p > 2) / 15.0};
  dispatch([&](auto lanes) {
    using Values = Lanes<lanes>;
    for (Index i = 0; i < size; ++i) {
      double* __restrict row = correlation[i];
      const double *xs = points[0], *ys = points[1];
      const auto distances = [&](auto&& of) {
        for (Index j = 0; j < correlation.width(); ++j)
          row[j] = of(rate * (xs[j] - xs[i]), rate * (ys[j] - ys[i]));
      };
      if (!finite)
        distances([](double x, double y) { return (x * x + y * y) / 2; });
      else if (period > 0)
        distances([](double x, double y) { return std::sqrt(x * x + y * y); });
      else
        distances([](double x, double) { return std::abs(x); });
    }
    for (double* at = correlation[0]; at < correlation[size]; at += lanes) {
      const Values d = lesser(Values::load(at), Values(70.0));
      (polynomial(d, factor) * exp(-d)).store(at);
    }
  });
  return {nu, lengthscale, root_rows(correlation.matrix().leftCols(size)).transpose(), {}, {}};
}

Average blend(std::span<const Average> parts, double tempering) {
  const Average& top = *std::ranges::max_element(parts, {}, [](const Average& part) {
    return std::isnan(part.log_evidence) ? -infinity : part.log_evidence;
  });
  if (parts.size() == 1) return top;
  const auto weight_of = [&](const Average& part, double power) {
    const double weight = std::exp(power * (part.log_evidence - top.log_evidence));
    return weight > negligible * negligible ? weight : 0;
  };
  const Index size = top.mean.size();
  Average result{VectorXd::Zero(size), RowMatrix::Zero(size, size), top.best};
  double total = 0, spread_total = 0;
  for (const Average& part : parts) {
    if (const double weight = weight_of(part, 1))
      total += weight, result.mean += weight * (part.mean - top.mean);
    spread_total += weight_of(part, tempering);
  }
  result.mean = top.mean + result.mean / total;
  for (const Average& part : parts) {
    const double weight = weight_of(part, tempering) / spread_total;
    if (weight == 0) continue;
    const Eigen::RowVectorXd apart = part.mean - result.mean;
    for (Index i = 0; i < size; ++i)
      result.covariance.row(i) += weight * (part.covariance.row(i) + apart[i] * apart);
  }
  result.log_evidence = top.log_evidence + std::log(total);
  return result;
}

Average average_posterior(Prior& prior, const ByRows& information, const VectorXd& score,
                          const VectorXd& about, bool prune) {
  // Move the origin to the prior's mean, then integrate the constant out.
  const Index size = score.size();
  const VectorXd from_prior = about - prior.centre, held = information * from_prior;
  const VectorXd pull = score + held, coupling = information.rowwise().sum();
  const double broadness = prior.level_spread * prior.level_spread;
  const double level_variance = broadness / (1 + broadness * coupling.sum());
  const VectorXd response = level_variance * coupling;

  RowMatrix terms(size + 1, size);
  terms.row(0) = pull - response * pull.sum();
  for (Index i = 0; i < size; ++i)
    terms.row(i + 1) = information.row(i) - response[i] * coupling.transpose();
  Average result = mix(prior.candidates, terms, prune, prior.tempering);
  result.log_evidence +=
      (level_variance * pull.sum() * pull.sum() - std::log1p(broadness * coupling.sum())) / 2 -
      from_prior.dot(score + held / 2);
  const double level = level_variance * pull.sum() - response.dot(result.mean);
  result.mean.array() += prior.centre.array() + level;
  if (broadness == 0) return result;
  const VectorXd shared = result.covariance * response;
  const double common = response.dot(shared) + level_variance;
  for (Index i = 0; i < size; ++i)
    result.covariance.row(i).array() += common - shared[i] - shared.transpose().array();
  return result;
}

}  // namespace driftgp::detail
