#include "scalar/increments.hpp"

#include <cmath>
#include <numbers>

#include "inference/product.hpp"
#include "process/cumulants.hpp"
#include "scalar/dispersion.hpp"
#include "support/strips.hpp"

namespace driftgp::detail {
namespace {

/// A square with this many times m y added is twice as far from centred as a raw square. That
/// measures the time scale best at a coarse step, and costs nothing at a fine one.
constexpr double pull_weight = 2;
/// What the model of the sensor may miss in one row: shares of Tweedie's shift, of r², of r² times
/// the change in its stretch, and of what rounding hides.
constexpr double shift_error = 0.15, noise_error = 0.1, stretch_error = 0.2, hidden_error = 0.3;

/// A row of this many increments has its own line, and owes nothing to the fit of the drift.
constexpr double full_row = 30;

/// The law of an increment from each node, for one class of step.
struct Law {
  double step;
  const Cumulants& cumulants;
  ArrayXd log_variance, skewness, kurtosis;
  ArrayXd mean_rate, variance_power;  ///< ṁ and ∂ log v / ∂ log Δ, for steps within the class.
  ArrayXd fit_variance;               ///< Of m.
};

/// What the law predicts for the increments of one row.
struct Prediction {
  /// `extra` is a change of r², to first order.
  Prediction(const Row& row, const Law& law, double extra) {
    const auto& [low, middle, high] = row.points;
    const Noise::Local& noise = row.noise;
    const double step = row.cell.time / row.cell.count, overtime = step - law.step;
    std::array<double, 3> m, v;
    for (int i = 0; i < 3; ++i) {
      const Cubic& at = row.points[i];
      m[i] = at(law.cumulants.mean) + overtime * at(law.mean_rate) + at.overhang;
      v[i] = std::exp(at(law.log_variance));
    }
    const double bend = m[0] + m[2] - 2 * m[1], square = row.reach * row.reach;
    const double variance_bend = std::max(v[0] + v[2] - 2 * v[1], -2 * v[1]);
    mean = m[1] + row.outer_weight * bend;
    carried = 1 + (m[2] - m[0]) / (2 * row.reach);
    process = std::max(v[1] + row.outer_weight * variance_bend, v[1] / 3) *
              (1 + overtime / law.step * middle(law.variance_power));
    const double unknown = noise.stretch * noise.variance;  // Var(x | z)
    const double curving = std::pow(bend / square * std::max(unknown, 0.0), 2) / 2;
    // Rates are pooled with the weight Δ, which counts the noise of the shorter steps for more.
    const double added = (noise.variance + unknown * carried * carried) * row.cell.step / step;
    mean_by_noise = carried * noise.score + bend / (2 * square);
    covariance_by_noise = (1 - 2 * noise.stretch) * carried * carried;
    variance_by_noise = 1 - covariance_by_noise + (v[2] - v[0]) / (2 * row.reach) * noise.score +
                        variance_bend / (2 * square);
    shift = noise.shift + extra * mean_by_noise;
    expected = process + curving + added + extra * variance_by_noise;
    total = std::max({expected, process / 5, added / 2}) + row.noise_error;
    covariance =
        -(unknown - noise.stretch * noise.hidden) * carried * carried + extra * covariance_by_noise;
  }

  double mean, carried, process;  ///< m, u′ and v, over the true states.
  double expected, covariance;    ///< Var(y | z) and Cov(y, p | z).
  double total;  ///< The variance for weights, which even the shortest step cannot make tiny.
  double shift;  ///< E(y | z) - m
  double mean_by_noise, variance_by_noise, covariance_by_noise;  ///< Derivatives by r².
};

/// to += scale · Σ weights[i] · the Jacobian at point i
void add_jacobian(double* to, const Row& row, double scale, const std::array<double, 3>& weights,
                  const RowMatrix& jacobian) {
  dispatch([&](auto lanes) {
    for_each_strip<lanes>(0, jacobian.cols(), [&](auto strip) {
      auto sum = strip.load(to);
      for (int i = 0; i < 3; ++i) {
        const Cubic& at = row.points[i];
        const double upper = scale * weights[i] * at.along, lower = scale * weights[i] - upper;
        sum = sum + lower * strip.load(&jacobian(at.left, 0)) +
              upper * strip.load(&jacobian(at.right, 0));
      }
      strip.store(to, sum);
    });
  });
}

/// Gathers the equations, one class of step after another.
class Assembly {
 public:
  Assembly(const Scaled& data, const Mesh& mesh, const Rows& rows, const Conditions& conditions)
      : data_(data),
        rows_(rows),
        conditions_(conditions),
        lag_(data.readings.lag),
        knots_(mesh.knot_count()),
        width_(conditions.with_jacobians ? 2 * knots_ + rows.doubts[0].cols() + 1 : 0),
        result_{.drift = Normal::Zero(width_, width_), .squares = Normal::Zero(width_, width_)},
        by_level_(VectorXd::Zero(width_)) {}

  void add_class(std::size_t step_class, const BackwardEquation& equation) {
    const std::vector<Row>& rows = rows_.classes[step_class];
    if (rows.empty()) return;
    const Law law = law_of(equation, data_.steps[step_class]);
    // The dispersion that was measured includes the kurtosis that the model explains.
    double explained = 0, count = 0;
    for (const Row& row : rows)
      explained += row.cell.count * row.points[1](law.kurtosis), count += row.cell.count;
    dispersion_ = std::max({data_.dispersion - lag_ * std::max(explained, 0.0) / count,
                            gaussian_dispersion(lag_), 2 * data_.repeats});
    means_.setZero(rows.size(), width_), squares_.setZero(rows.size(), width_);
    levels_.resize(rows.size()), mean_count_ = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) add_row(step_class, i, law);
    if (width_ == 0) return;
    result_.drift += gram(means_.topRows(mean_count_));
    result_.squares += gram(squares_);
    by_level_ += squares_.transpose() * levels_;
  }

  Equations finish() {
    result_.misfit /= result_.count;
    if (width_ == 0) return std::move(result_);
    // Scoring with ratios ρ - 1 crawls where they are far from 1. ρ / ρ̄ - 1 + log ρ̄ has the same
    // root, and finds the level at once.
    auto score = result_.squares.rightCols<1>();
    const double ratio =
        1 + score.segment(knots_, knots_).sum() / by_level_.segment(knots_, knots_).sum();
    if (ratio > 0) score = (score + by_level_) / ratio + (std::log(ratio) - 1) * by_level_;
    return std::move(result_);
  }

 private:
  Law law_of(const BackwardEquation& equation, double step) const {
    const Cumulants& state = equation.cumulants();
    const ArrayXd v = state.variance.max(1e-3 * data_.readings.least_variance * step);
    Law law{step,
            state,
            v.log(),
            (state.third / (v * v.sqrt())).max(-10.0).min(10.0),
            (state.fourth / v.square()).max(-1.0).min(100.0),
            state.mean / step,
            ArrayXd::Ones(v.size()),
            ArrayXd::Zero(v.size())};
    if (conditions_.scheme == Scheme::kolmogorov && data_.path.steps.size() > 1) {
      law.mean_rate = equation.mean_rate();
      law.variance_power = (step * equation.variance_rate() / v).max(-1.0).min(2.0);
    }
    if (width_ > 0 && conditions_.drift_covariance.size() > 0) {
      const auto by_drift = state.mean_jacobian.leftCols(knots_);
      law.fit_variance =
          product(by_drift, conditions_.drift_covariance).cwiseProduct(by_drift).rowwise().sum();
    }
    return law;
  }

  void add_row(std::size_t step_class, Index index, const Law& law) {
    const Row& row = rows_.classes[step_class][index];
    const Cell& cell = row.cell;
    const auto doubt = rows_.doubts[step_class].row(index);
    const double extra = doubt.dot(conditions_.doubts);
    const Prediction at(row, law, extra);
    const auto here = [&, &point = row.points[1]](const ArrayXd& values) {
      return std::lerp(values[point.left], values[point.right], point.along);
    };
    const double n = cell.count, step = cell.time / n, stretch = row.noise.stretch;
    const double miss = cell.q * step - at.mean - at.shift, slope = stretch * at.carried - 1;
    const double about_model =
        (cell.qq * step - 2 * slope * cell.xq + slope * slope * cell.xx / step) / n + miss * miss;
    const double inexact = shift_error * row.noise.shift;
    const double mean_variance = at.total * (data_.readings.alike / n + row.unread * row.unread) +
                                 inexact * inexact + std::pow(solver_error * cell.q * step, 2);
    // A longer rung has the same samples again, and counts for half.
    const bool again = step_class + data_.longer.size() >= data_.steps.size();
    if (!again) {
      result_.log_likelihood -=
          n / (2 * lag_) * (about_model / at.total + std::log(2 * std::numbers::pi * at.total));
      result_.misfit += miss * miss / mean_variance, ++result_.count;
    }
    if (width_ == 0) return;

    const double worth = again ? 1 / std::numbers::sqrt2 : 1;
    const auto set = [&](auto equation, double scale, const std::array<double, 3>& of_mean,
                         double by_noise, double residual) {
      add_jacobian(equation.data(), row, scale, of_mean, law.cumulants.mean_jacobian);
      equation.tail(doubt.size() + 1) << scale * by_noise * doubt, scale * residual;
    };
    const double outer = row.outer_weight, inner_weight = 1 - 2 * outer;
    if (const double share = here(conditions_.handover.means); share > solver_error)
      set(means_.row(mean_count_++), worth * std::sqrt(share / mean_variance),
          {outer, inner_weight, outer}, at.mean_by_noise, miss);

    // The square, plus twice `pull` times the mean, less `regression` times the product.
    const double pull = pull_weight * (1 - here(conditions_.handover.flow)) * at.mean;
    const Cell& linked = row.linked;
    const double correlation = std::clamp(at.covariance / at.total, -0.5, 0.5);
    const double paired =
        data_.path.steps.size() == 1 && !again ? std::max(linked.count - 1, 0.0) / n : 0;
    const double regression = paired * 4 * correlation / (1 + 3 * correlation * correlation);
    const double product = (linked.qp + slope * slope * linked.xx / step) / (linked.count - 1);
    const double square = n >= full_row * data_.readings.alike
                              ? scatter(cell) * step / (n - 2)
                              : about_model + here(law.fit_variance);
    if (!again)
      result_.variance_ratio += n / data_.readings.count * square /
                                std::max(at.total - extra * at.variance_by_noise, at.process);

    const double residual = square + data_.readings.least_variance * step - at.expected +
                            2 * pull * miss -
                            (paired > 0 ? regression * (product - at.covariance) : 0);
    const double deviation = std::sqrt(at.process);
    const double gaussian = dispersion_ * at.total * at.total *
                            (1 + correlation * correlation - 0.8 * regression * correlation);
    const double beyond =
        at.process * (at.process * here(law.kurtosis) + 4 * pull * deviation * here(law.skewness)) +
        4 * pull * pull * at.total;
    const double variance = std::max(gaussian + data_.readings.alike * beyond, gaussian / 2);
    // Far above its prediction, the likelihood of a square is much flatter than a parabola of the
    // usual curvature. A steeper one, with the same slope, keeps one large residual from passing
    // for proof of a rough b.
    const double ratio = 1 + residual / std::sqrt(variance / dispersion_);
    const double steepening = ratio > 4 ? (ratio - 1) / 3 * std::log(4) / std::log(ratio) : 1;
    const double scale =
        1 / std::sqrt(variance / (n * steepening) + std::pow(2 * pull * inexact, 2) +
                      std::pow(row.noise.variance *
                                       (noise_error + stretch_error * std::abs(stretch - 1)) +
                                   hidden_error * row.noise.hidden,
                               2) +
                      std::pow((row.unread + 2 * solver_error) * at.total, 2));
    const double of_carried =
        (1 + regression) * stretch * row.noise.variance * at.carried / row.reach;
    const double longer = 1 + (step / law.step - 1) * here(law.variance_power);
    add_jacobian(squares_.row(index).data(), row, worth * scale,
                 {longer * outer, longer * inner_weight, longer * outer},
                 law.cumulants.variance_jacobian);
    set(squares_.row(index), worth * scale,
        {2 * pull * outer - of_carried, 2 * pull * inner_weight, 2 * pull * outer + of_carried},
        at.variance_by_noise - regression * at.covariance_by_noise + 2 * pull * at.mean_by_noise,
        residual / steepening);
    levels_[index] = scale * at.total;
  }

  const Scaled& data_;
  const Rows& rows_;
  const Conditions& conditions_;
  const double lag_;
  const Index knots_, width_;
  Equations result_;
  VectorXd by_level_;  ///< The score if every square were twice its prediction.
  // Of the class in hand.
  RowMatrix means_, squares_;
  VectorXd levels_;
  Index mean_count_ = 0;
  double dispersion_ = 0;
};

}  // namespace

Equations compare_increments(const Scaled& data, const Mesh& mesh, const Rows& rows,
                             const Generator& generator, const Conditions& conditions) {
  const Basis basis{mesh.spline, mesh.gains};
  BackwardEquation equation(generator, conditions.with_jacobians ? &basis : nullptr);
  const Instrument& sensor = data.readings.instrument;
  const ArrayXd x = mesh.nodes;
  equation.read_through(
      x.max(sensor.on_floor > 0 ? 0 : -infinity).min(sensor.on_ceiling > 0 ? 1 : infinity) - x);
  Assembly assembly(data, mesh, rows, conditions);
  for (std::size_t c = 0; c < data.steps.size(); ++c) {
    const double step = data.steps[c];
    if (conditions.scheme != Scheme::kolmogorov) {
      equation.expand(step, conditions.scheme == Scheme::ito15 ? step : 0);
    } else {
      for (const double length : conditions.pace.steps(c > 0 ? data.steps[c - 1] : 0, step))
        equation.advance(length);
    }
    assembly.add_class(c, equation);
  }
  return assembly.finish();
}

}  // namespace driftgp::detail
