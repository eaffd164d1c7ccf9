#include "forced/solver.hpp"

#include <Eigen/Cholesky>
#include <cmath>

#include "inference/product.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr int most_iterations = 40;
/// The sensor and the lag are measured once the curves have had this many iterations. After
/// the second number the sensor stays, since its doubt and the priors' weights may chase each
/// other.
constexpr int settling_iterations = 3, last_sensing = 10;
/// Converged: no value at a knot moves by more than this many standard deviations. A slow drift
/// between kernels of like weight is given more room with each iteration.
constexpr double tolerance = 0.1, growing_tolerance = 0.02;
/// Before the data, a landscape on a circle closes with these odds. Otherwise it falls by about
/// this many kT in a turn, as that of a motor does.
constexpr double closing_odds = 20, usual_tilt = 10;

/// Weighs the hypothesis that ∮ φ dx = 0 by the ratio of Savage and Dickey. Returns how much of a
/// change of φ is then left.
MatrixXd average_over_closing(Average& slope, const Mesh& mesh) {
  const Index size = mesh.knot_count();
  const ArrayXd h = gaps_between(mesh.knots, mesh.domain);
  RowMatrix integral(1, 2 * size);
  integral << (h + previous(h)).transpose() / 2, -(h.cube() + previous(h.cube())).transpose() / 24;
  const VectorXd round = by_values(mesh, integral).transpose(), shared = slope.covariance * round;
  const double tilt = round.dot(slope.mean), variance = round.dot(shared);
  const double odds = closing_odds * std::sqrt(1 + usual_tilt * usual_tilt / variance) *
                      std::exp(-tilt * tilt / (2 * variance));
  const double closes = odds / (1 + odds);
  const VectorXd gain = shared / variance;
  slope.mean -= closes * tilt * gain;
  slope.covariance += closes * ((1 - closes) * tilt * tilt - variance) * gain * gain.transpose();
  return MatrixXd::Identity(size, size) - closes * gain * round.transpose();
}

/// Shortens the steps of one curve while they swing back and forth.
class Damper {
 public:
  /// Moves `values`, and returns the largest entry of the whole step in standard deviations.
  double move(VectorXd& values, const VectorXd& step, const Average& posterior) {
    const ArrayXd variance = posterior.covariance.diagonal();
    const VectorXd scaled =
        (variance > 0).select(step.array() * variance.rsqrt(), 0 * step.array());
    const bool swings = last_.size() > 0 && scaled.dot(last_) < -swing_share * last_.squaredNorm();
    share_ = swings ? std::max(share_ / 2, least_share) : std::min(recovery * share_, 1.0);
    values += share_ * step, last_ = scaled;
    return scaled.cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
  }

 private:
  /// A step swings if it takes back this much of the last. The share of it that is taken is then
  /// halved, and otherwise recovers.
  static constexpr double swing_share = 0.3, least_share = 0.1, recovery = 1.2;

  VectorXd last_;
  double share_ = 1;
};

class ForcedSolver {
 public:
  ForcedSolver(const ForcedData& data, const Problem& problem, const Mesh& mesh)
      : data_(data),
        mesh_(mesh),
        size_(mesh.knot_count()),
        lag_(data.strides.begin()->first),
        level_(rough_level(problem)),
        priors_(problem.data.readings, mesh, problem.options, level_, 1, 1),
        iterate_{VectorXd::Zero(size_), VectorXd::Constant(size_, level_)} {
    if (const auto noise = problem.options.measurement_noise) known_.variance = *noise * *noise;
    known_.rounding = std::pow(problem.data.readings.instrument.quantum, 2) / 12;
    if (const auto share = problem.options.exposure) known_.exposure = *share * data.step;
  }

  ForcedSolution run(int longest_lag, const Execution& execution) {
    LagChoice lags{{{lag_, 1, 0}}};
    iterate_.sensor = known_.certain();
    for (int iteration = 1;; ++iteration) {
      report_progress(execution, 1 - 1.0 / iteration);
      const bool settled = iteration > settling_iterations + 2;
      double change = update_landscape(settled);
      if (iteration == settling_iterations && longest_lag > lag_) {
        lags = choose_forced_lag(data_, longest_lag, mesh_, iterate_);
        lag_ = lags.steps[lags.chosen].lag;
      }
      if (iteration >= settling_iterations && iteration <= last_sensing)
        iterate_.sensor = measure_sensor(data_, lag_, mesh_, iterate_, known_);
      change = std::max(change, update_diffusion(settled));
      const bool converged =
          iteration > settling_iterations && change < tolerance + growing_tolerance * iteration;
      if (converged || iteration == most_iterations || !std::isfinite(change))
        return finish(std::move(lags), converged, iteration);
    }
  }

 private:
  double rough_level(const Problem& problem) const {
    if (const double* known = std::get_if<double>(&problem.options.diffusion))
      return 2 * std::log(*known);
    double squares = 0, time = 0;
    for (const Stride& stride : data_.strides.at(lag_))
      squares += stride.count * stride.square, time += stride.count * stride.step;
    return std::log(squares / time);
  }

  double update_landscape(bool prune) {
    Normal normal = landscape_equations(data_, mesh_, iterate_);
    const RowMatrix doubts = normal.middleRows(2 * size_, sensor_doubts);
    const MatrixXd precision = MatrixXd::Identity(sensor_doubts, sensor_doubts) +
                               doubts.middleCols(2 * size_, sensor_doubts);
    normal -= doubts.transpose() * precision.llt().solve(MatrixXd(doubts));
    // The priors are those of a drift D φ at the typical D.
    const double d = std::exp(level_) / 2;
    const MatrixXd information = normal.topLeftCorner(size_, size_);
    slope_ = average_posterior(priors_.drift.front().prior, information / (d * d),
                               normal.rightCols<1>().head(size_) / d, d * iterate_.slope, prune);
    slope_.mean /= d, slope_.covariance /= d * d;
    freedom_ = slope_.covariance.cwiseProduct(information).sum();
    slope_by_beta_ = -inner(slope_.covariance, normal.block(0, size_, size_, size_));
    if (mesh_.domain.period > 0)
      slope_by_beta_ = average_over_closing(slope_, mesh_) * slope_by_beta_;
    return slope_damper_.move(iterate_.slope, slope_.mean - iterate_.slope, slope_);
  }

  Squares squares() const { return {data_.strides.at(lag_), lag_, mesh_, iterate_, true}; }

  /// χ² of each row where it exceeds chance, and otherwise 1.
  double misfit_of(const Squares& found) const {
    const double rows = data_.strides.at(lag_).size();
    return std::max(found.normal.bottomRightCorner<1, 1>()(0) / rows - 3 * std::sqrt(2 / rows),
                    1.0);
  }

  double update_diffusion(bool prune) {
    const Squares found = squares();
    const RowMatrix rows = found.normal.middleRows(size_, size_) / misfit_of(found);
    log_variance_ = average_posterior(priors_.diffusion.front(), rows.middleCols(size_, size_),
                                      rows.rightCols<1>(), iterate_.log_variance, prune);
    // The doubts that all rows share: of the sensor, and of the variance where a step forgets.
    const VectorXd by_sensor = log_variance_.covariance * rows.col(rows.cols() - 2);
    const VectorXd by_model = log_variance_.covariance *
                              rows.middleCols(size_, size_).rowwise().sum() *
                              std::min(found.inexact / 2 / found.by_level, 1.0);
    log_variance_.covariance += by_sensor * by_sensor.transpose() + by_model * by_model.transpose();
    // The squares are linear in β only over a short way.
    const VectorXd step = (log_variance_.mean - iterate_.log_variance).array().tanh();
    return beta_damper_.move(iterate_.log_variance, step, log_variance_);
  }

  ForcedSolution finish(LagChoice lags, bool converged, int iterations) const {
    // a = D (φ + β′)
    const VectorXd& beta = iterate_.log_variance;
    const VectorXd d = beta.array().exp() / 2;
    const VectorXd drift = d.cwiseProduct(iterate_.slope + mesh_.slopes * beta);
    MatrixXd drift_by_beta = d.asDiagonal() * mesh_.slopes;
    drift_by_beta.diagonal() += drift;
    const MatrixXd own = square_root(slope_.covariance),
                   of_beta = square_root(log_variance_.covariance);
    Solution solution{VectorXd(2 * size_), MatrixXd(2 * size_, own.cols() + of_beta.cols()),
                      slope_.best, log_variance_.best};
    solution.parameters << drift, beta;
    solution.factor << d.asDiagonal() * own,
        (drift_by_beta + d.asDiagonal() * slope_by_beta_) * of_beta, 0 * own, of_beta;

    const Squares found = squares();
    RowMatrix by_drift = RowMatrix::Identity(found.normal.rows(), found.normal.cols());
    by_drift.topLeftCorner(size_, size_) = d.cwiseInverse().asDiagonal();
    by_drift.block(0, size_, size_, size_) = d.cwiseInverse().asDiagonal() * -drift_by_beta;
    solution.drift_equations =
        inner(by_drift, inner(landscape_equations(data_, mesh_, iterate_), by_drift));
    solution.misfit = misfit_of(found);
    solution.square_equations = found.normal / solution.misfit;
    solution.log_likelihood = found.log_likelihood;
    solution.log_b_error = (of_beta.colwise().mean()).norm() / 2;
    solution.variance_ratio = 1 + found.excess;
    solution.freedom = freedom_;
    solution.converged = converged, solution.iterations = iterations;
    return {std::move(solution),
            iterate_.sensor,
            std::move(lags),
            found.forgotten,
            found.inexact,
            -iterate_.sensor.memory * found.by_memory / 2,
            force_factor(data_, mesh_, iterate_)};
  }

  const ForcedData& data_;
  const Mesh& mesh_;
  const Index size_;
  int lag_;
  const double level_;
  Priors priors_;
  GivenSensor known_;
  Iterate iterate_;
  Average slope_, log_variance_;  ///< Their posteriors, that of φ at a fixed β.
  MatrixXd slope_by_beta_;
  Damper slope_damper_, beta_damper_;
  double freedom_ = 0;
};

}  // namespace

ForcedSolution solve_forced(const ForcedData& data, const Problem& problem, const Mesh& mesh,
                            int longest_lag, const Execution& execution) {
  return ForcedSolver(data, problem, mesh).run(longest_lag, execution);
}

}  // namespace driftgp::detail
