#include "scalar/equations.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "inference/product.hpp"
#include "support/dispatch.hpp"
#include "support/place.hpp"

namespace driftgp::detail {
namespace {

/// Interpolation from the four nodes around a point.
struct Cubic {
  Cubic(const VectorXd& nodes, double at) {
    const Index size = nodes.size();
    at = std::clamp(at, nodes[0], nodes[size - 1]);
    const Place place = locate({nodes.data(), static_cast<std::size_t>(size)}, at);
    left = place.cell, along = place.share;
    first = std::clamp<Index>(left - 1, 0, size - 4);
    for (int i = 0; i < 4; ++i) {
      double top = 1, bottom = 1;
      for (int j = 0; j < 4; ++j)
        if (j != i) top *= at - nodes[first + j], bottom *= nodes[first + i] - nodes[first + j];
      weights[i] = top / bottom;
    }
  }

  double operator()(const VectorXd& values) const { return weights.dot(values.segment<4>(first)); }

  Index left, first;
  double along;  ///< From node `left` to the next, for straight lines.
  Eigen::Vector4d weights;
};

/// What the transition predicts for one row. The true states of its samples are taken at two
/// points with their mean and variance, which is exact for a quadratic.
struct Prediction {
  Cubic low, high;
  double rate = 0, rate_slope = 0, process = 0;  ///< m / Δ, its slope in x, and v / Δ.

  double mean_along_lines(const VectorXd& values) const {
    return (std::lerp(values[low.left], values[low.left + 1], low.along) +
            std::lerp(values[high.left], values[high.left + 1], high.along)) /
           2;
  }
};

Prediction predict(const VectorXd& nodes, const VectorXd& rates, const VectorXd& log_variances,
                   double centre, double variance) {
  const double spread = std::max(std::sqrt(variance), 1e-6 * centre + 1e-15);
  Prediction at{{nodes, centre - spread}, {nodes, centre + spread}};
  at.rate = (at.low(rates) + at.high(rates)) / 2;
  at.rate_slope = (at.high(rates) - at.low(rates)) / (2 * spread);
  at.process = (std::exp(at.low(log_variances)) + std::exp(at.high(log_variances))) / 2;
  return at;
}

/// row += scale · the Jacobian at the prediction's points
void add_row(double* row, double scale, const Prediction& at, const RowMatrix& jacobian) {
  if (jacobian.size() == 0) return;
  dispatch([&](auto) {
    const Index width = jacobian.cols();
    const double *low = &jacobian(at.low.left, 0), *high = &jacobian(at.high.left, 0);
    const double w1 = scale / 2 * at.low.along, w0 = scale / 2 - w1;
    const double w3 = scale / 2 * at.high.along, w2 = scale / 2 - w3;
    for (Index j = 0; j < width; ++j)
      row[j] += w0 * low[j] + w1 * low[width + j] + w2 * high[j] + w3 * high[width + j];
  });
}

/// Equations on sums of increments, each with its variance.
struct Sums {
  Sums(Index count, Index width)
      : jacobian(RowMatrix::Zero(count, width)),
        residual(VectorXd::Zero(count)),
        variance(residual) {}

  /// Makes the equations independent and of unit variance. Their covariance is `variance` on the
  /// diagonal plus, for each i, link[i] times that of a flow from equation i to the next.
  void whiten(const ArrayXd& link) {
    double excess = 0, pivot = 1;
    for (Index i = 0; i < residual.size(); ++i) {
      const double before = i > 0 && link.size() > 0 ? link[i - 1] : 0;
      excess = variance[i] + before * excess / pivot;
      if (before > 0) {
        residual[i] += before / std::sqrt(pivot) * residual[i - 1];
        jacobian.row(i) += before / std::sqrt(pivot) * jacobian.row(i - 1);
      }
      pivot = excess + (link.size() > 0 ? link[i] : 0);
      residual[i] /= std::sqrt(pivot);
      jacobian.row(i) *= 1 / std::sqrt(pivot);
    }
  }

  /// Adds the whitened equations.
  void add_to(Normal& normal) const {
    if (jacobian.size() == 0) return;
    const auto own = jacobian.leftCols(normal.score.size());
    normal.information += inner(own, jacobian);
    normal.score += own.transpose() * residual;
  }

  RowMatrix jacobian;
  VectorXd residual, variance;
};

/// Gathers the equations, one class of step after another.
class Assembly {
 public:
  Assembly(const Scaled& data, const Pilot& pilot, const Mesh& mesh, const Bins& bins,
           const Conditions& conditions, Index knots)
      : data_(data),
        pilot_(pilot),
        mesh_(mesh),
        bins_(bins),
        conditions_(conditions),
        noise_(conditions.noise),
        knots_(knots),
        result_{.mean = {RowMatrix::Zero(knots, 2 * knots), VectorXd::Zero(knots)},
                .variance = {RowMatrix::Zero(2 * knots, 2 * knots), VectorXd::Zero(2 * knots)},
                .carried = ArrayXd::Zero(bins.totals.size())},
        hat_means_(bins.hats ? bins.totals.size() : 0, 2 * knots),
        unlinked_(result_.carried),
        hat_bias_(result_.carried),
        score_of_ones_(result_.variance.score) {}

  void add_class(std::size_t step_class, const Moments& moments) {
    const auto& rows = bins_.rows[step_class];
    const double step = data_.steps[step_class];
    const VectorXd rates = moments.mean / step, doubt = variance_of_rates(moments, step);
    const VectorXd log_variances =
        (moments.variance / step).array().max(1e-3 * pilot_.least_variance).log();
    const double dispersion = std::max(pilot_.dispersion, 2 * conditions_.inflation);
    Sums box_means(bins_.hats ? 0 : rows.size(), 2 * knots_), squares(rows.size(), 2 * knots_);
    // Noise cancels between successive increments, whatever their class, so hats sum over classes.
    Sums& means = bins_.hats ? hat_means_ : box_means;

    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto& [cell, bin, linked] = rows[i];
      const double stretch = noise_.stretch[bin];
      const Prediction at =
          predict(mesh_.nodes, rates, log_variances, cell.x + noise_.shift[bin],
                  stretch * (stretch * cell.xx / cell.time + noise_.variance[bin]));
      const double spread = std::sqrt(pilot_.variance(cell.x) * cell.time / cell.count);
      const double censored = data_.censored_share(cell.x, spread),
                   bias = censored * spread * cell.count / 2;
      const Index equation = bins_.hats ? bin : i;
      means.residual[equation] += cell.time * (cell.q - at.rate);
      means.variance[equation] += cell.time * at.process * data_.lag +
                                  std::pow(solver_error * cell.time * cell.q, 2) +
                                  (bins_.hats ? 0 : bias * bias);
      add_row(means.jacobian.row(equation).data(), cell.time / step, at, moments.mean_jacobian);
      hat_bias_[bin] += bias;
      unlinked_[bin] += cell.count - linked;

      const auto [square, expected] = compare_squares(rows[i], at, doubt);
      // Far above 1 the likelihood is much flatter than a parabola of the usual curvature. A
      // steeper one, with the same slope, keeps one large residual from passing for proof of a
      // rough b.
      const double ratio = (square + pilot_.least_variance) / expected;
      const double steepening = ratio > 4 ? (ratio - 1) / 3 * std::log(4) / std::log(ratio) : 1;
      squares.residual[i] = 1 + (ratio - 1) / steepening;
      squares.variance[i] = dispersion / (cell.count * steepening) + censored * censored;
      add_row(squares.jacobian.row(i).data(), 1 / (step * expected), at, moments.variance_jacobian);
    }
    if (!bins_.hats) add_means(box_means, {});
    squares.whiten({});
    squares.add_to(result_.variance);
    score_of_ones_ += squares.jacobian.transpose() * squares.variance.cwiseSqrt().cwiseInverse();
  }

  Equations finish() {
    if (bins_.hats) add_hats();
    // So far the residuals of the variance are ratios ρ. Scoring with ρ - 1 crawls where ρ is far
    // from 1, and ρ / ρ̄ - 1 + log ρ̄, with the same root, finds the level at once.
    const double mean_ratio =
        result_.variance.score.tail(knots_).sum() / score_of_ones_.tail(knots_).sum();
    if (!(mean_ratio > 0)) {
      result_.variance.score -= score_of_ones_;
    } else {
      result_.variance.score =
          result_.variance.score / mean_ratio + (std::log(mean_ratio) - 1) * score_of_ones_;
    }
    result_.variance_ratio = mean_ratio;
    result_.misfit = chi_squared_ / result_.equations;
    return std::move(result_);
  }

 private:
  /// The fit follows sparse samples, whose residuals then fall short by its own variance.
  VectorXd variance_of_rates(const Moments& moments, double step) const {
    if (knots_ == 0 || conditions_.drift_covariance.size() == 0)
      return VectorXd::Zero(moments.mean.size());
    const RowMatrix by_drift = moments.mean_jacobian.leftCols(knots_).transpose() / step;
    return inner(conditions_.drift_covariance, by_drift).cwiseProduct(by_drift).colwise().sum();
  }

  /// The mean squared residual of a row over Δ, and its expected value. Adds to the likelihood.
  std::pair<double, double> compare_squares(const Bins::Row& row, const Prediction& at,
                                            const VectorXd& doubt) {
    const auto& [cell, bin, linked] = row;
    const double own_step = cell.time / cell.count, r2 = noise_.variance[bin],
                 stretch = noise_.stretch[bin];
    const double carried = 1 + at.rate_slope * own_step;  // u′
    const double slope = (stretch * carried - 1) / own_step;
    const double offset = cell.q - at.rate - noise_.shift[bin] / own_step;
    const double observed =
        (cell.qq - 2 * slope * cell.xq + slope * slope * cell.xx + cell.time * offset * offset) /
        cell.count;
    const double expected = at.process + r2 * (1 + stretch * carried * carried) / own_step;
    result_.carried[bin] += cell.count * carried / bins_.totals[bin].count;
    result_.log_likelihood -=
        cell.count / (2 * data_.lag) *
        (observed / expected + std::log(2 * std::numbers::pi * expected * own_step));

    // A full bin has its own line, and so owes nothing to the fit of the drift.
    double square = cell.count >= 30 * data_.lag ? scatter(cell) / (cell.count - 2)
                                                 : observed + own_step * at.mean_along_lines(doubt);
    if (bins_.hats) {
      // The covariance with the increment before holds the same Var(x | z), which is the least
      // certain term. Adding its residual cancels that.
      const double before = data_.steps.size() > 1 ? conditions_.carried[bin] : carried;
      const double covariance =
          -(r2 - noise_.hidden[bin]) * stretch * carried * before -
          (stretch * carried - 1) * (stretch * before - 1) * cell.xx / cell.time;
      square += (cell.qp - linked * (1 - 1 / std::max(cell.count, 1.0)) * covariance) / cell.time;
    }
    return {square, expected};
  }

  void add_means(Sums& means, const ArrayXd& link) {
    means.variance *= conditions_.inflation;
    means.whiten(link * conditions_.inflation);
    means.add_to(result_.mean);
    result_.equations += means.residual.size();
    chi_squared_ += means.residual.squaredNorm();
  }

  void add_hats() {
    const ArrayXd count = field(bins_.totals, &Cell::count), &r2 = noise_.variance;
    hat_means_.residual += bins_.flux * r2.matrix();
    // In Σ φ(z) y the noise is Σ ε (φ before - φ now): it enters through φ′, and at loose ends.
    const ArrayXd link =
        bins_.stiffness * r2 * (hat_means_.variance.array() / count / data_.lag + 3 * r2);
    hat_means_.variance.array() += 2 * r2 * (unlinked_ + count.min(2.0)) + hat_bias_.square();
    // Under coarse rounding the identity itself holds only roughly.
    hat_means_.variance.array() +=
        (bins_.flux.cwiseAbs() * noise_.hidden.matrix()).array().square() * 0.1;
    add_means(hat_means_, link);
  }

  const Scaled& data_;
  const Pilot& pilot_;
  const Mesh& mesh_;
  const Bins& bins_;
  const Conditions& conditions_;
  const Noise& noise_;
  const Index knots_;  ///< Zero where no Jacobians are wanted.
  Equations result_;
  Sums hat_means_;
  ArrayXd unlinked_, hat_bias_;
  VectorXd score_of_ones_;
  double chi_squared_ = 0;
};

}  // namespace

Equations linearise(const Scaled& data, const Pilot& pilot, const Mesh& mesh, const Bins& bins,
                    const Conditions& conditions, const VectorXd& parameters, bool with_jacobians) {
  Assembly assembly(data, pilot, mesh, bins, conditions, with_jacobians ? mesh.knot_count() : 0);
  transition_moments(conditions.scheme, mesh, parameters, data.steps, with_jacobians,
                     [&](std::size_t step_class, const Moments& moments) {
                       assembly.add_class(step_class, moments);
                     });
  return assembly.finish();
}

}  // namespace driftgp::detail
