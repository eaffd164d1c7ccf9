#include "scalar/solver.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "curve/warp.hpp"
#include "inference/product.hpp"
#include "scalar/priors.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr int most_iterations = 30;
/// Converged: no value at a knot moves by more than this many standard deviations.
/// A slow drift between kernels of like weight may go on for long, and is given more room.
constexpr double tolerance = 0.1, late_tolerance = 0.4;
constexpr double largest_change_of_log_variance = 1.5;

/// β as the pilot has it.
double rough_log_variance(const Problem& problem, const Warp& warp, double x) {
  const double total = problem.pilot.variance(x);
  return std::log(std::max(total - 2 * problem.noise, total / 20)) - 2 * std::log(gain(warp, x));
}

double rough_level(const Problem& problem, const Mesh& mesh) {
  if (const double* known = std::get_if<double>(&problem.options.diffusion))
    return 2 * std::log(*known);
  double sum = 0;
  for (const Cell& group : problem.pilot.groups)
    sum += group.count * rough_log_variance(problem, mesh.frame.warp, group.x);
  return sum / problem.data.count;
}

/// One linearised update of both halves.
class Update {
 public:
  /// `drift` is the posterior of f at a fixed β.
  Update(const Equations& equations, const Average& drift)
      : size_(drift.mean.size()),
        covariance_(drift.covariance),
        joint_(equations.variance.information) {
    response_ = -inner(covariance_, equations.mean.information.rightCols(size_));
    // With N the information of the squares, the spread of f takes N (C⁻¹ + N_ff)⁻¹ N from it.
    const RowMatrix with_drift = joint_.topRows(size_);
    const MatrixXd widened =
        MatrixXd::Identity(size_, size_) + inner(covariance_, with_drift.leftCols(size_));
    // Rows of f, columns of δβ: the information as β moves and f follows.
    along_ = with_drift.rightCols(size_) + inner(with_drift.leftCols(size_), response_);
    leak_ = widened.partialPivLu().solve(MatrixXd(inner(covariance_, along_)));
    information_ = joint_.bottomRightCorner(size_, size_) +
                   inner(with_drift.rightCols(size_), response_) + inner(response_ - leak_, along_);
    information_ = (information_ + information_.transpose()).eval() / 2;
  }

  const MatrixXd& information() const { return information_; }

  /// The score of β, given that of the squares and the step e of f.
  VectorXd score(const VectorXd& of_squares, const VectorXd& drift_step) const {
    const VectorXd left = of_squares - joint_.leftCols(size_) * drift_step;
    return left.tail(size_) + (response_ - leak_).transpose() * left.head(size_);
  }

  /// (δf, δβ) for each column of (e, δβ).
  MatrixXd couple(MatrixXd steps) const {
    steps.topRows(size_) += inner(response_.transpose(), steps.bottomRows(size_));
    return steps;
  }

 private:
  Index size_;
  RowMatrix covariance_, joint_, response_, along_, leak_;
  MatrixXd information_;
};

class Solver {
 public:
  Solver(const Problem& problem, const Mesh& mesh)
      : problem_(problem),
        mesh_(mesh),
        size_(mesh.knot_count()),
        bins_(problem.data, problem.pilot, mesh, std::sqrt(problem.noise)),
        conditions_{problem.options.scheme,
                    measure_noise(bins_.totals, problem.links, problem.pilot, problem.noise,
                                  problem.options.measurement_noise || !problem.links.show_noise()),
                    ArrayXd::Ones(bins_.totals.size()), problem.inflation} {
    const Options& options = problem.options;
    conditions_.noise.error += problem.noise_error;
    const double level = rough_level(problem, mesh);
    const double noise_share = std::clamp(-2 * problem.links.correlation, 0.0, 0.95);
    drift_prior_ = drift_prior(problem.data, problem.pilot, mesh, bins_.hats ? noise_share : 0,
                               options.kernel);
    const Diffusion* learned = std::get_if<Diffusion>(&options.diffusion);
    diffusion_prior_ = !learned ? Prior{.level = level}
                       : *learned == Diffusion::constant
                           ? constant_diffusion_prior(level)
                           : diffusion_prior(mesh, level, options.diffusion_kernel);
    solution_.parameters = VectorXd::Zero(2 * size_);
    solution_.parameters.tail(size_).fill(level);
    // Only where b varies enough for a warp is the pilot a better start than a constant.
    const Warp& warp = mesh.frame.warp;
    for (Index i = 0; warp.width > 0 && i < size_; ++i) {
      const double x = std::clamp(from_warped(warp, mesh.knots[i]), problem.pilot.x.front(),
                                  problem.pilot.x.back());
      solution_.parameters[size_ + i] = rough_log_variance(problem, warp, x);
    }
  }

  Solution run(const Execution& execution) {
    VectorXd previous;
    double damping = 1, last_likelihood = 0;
    // The root is not quite the likelihood's peak, so only a step that loses much is taken back.
    const double setback = 10 + 0.05 * problem_.data.count / problem_.data.lag;
    for (solution_.iterations = 1;; ++solution_.iterations) {
      report_progress(execution, 1 - 1.0 / solution_.iterations);
      const Equations equations = evaluate(conditions_);
      if (previous.size() > 0 && !(equations.log_likelihood > last_likelihood - setback) &&
          solution_.iterations < most_iterations) {
        damping /= 2;
        solution_.parameters -= damping * previous;
        continue;
      }
      last_likelihood = equations.log_likelihood;
      const VectorXd drift_step = update_drift(equations);
      const Update update(equations, solution_.drift);
      VectorXd step(2 * size_);
      step << drift_step, update_diffusion(update.information(),
                                           update.score(equations.variance.score, drift_step));
      step = update.couple(step);
      if (!step.allFinite()) return solution_;

      const VectorXd in_deviations = step.array() * precision();
      solution_.converged = in_deviations.cwiseAbs().maxCoeff() <
                            (solution_.iterations < 15 ? tolerance : late_tolerance);
      if (solution_.converged || solution_.iterations == most_iterations) {
        return finish(equations, update, solution_.converged ? step : 0 * step);
      }
      // Where the steps swing back, the secant through the last two gives the length of this one.
      if (previous.size() > 0) {
        const VectorXd before = previous.array() * precision(), change = in_deviations - before;
        const double secant = -damping * before.dot(change) / change.squaredNorm();
        damping = std::clamp(before.dot(in_deviations) < 0 ? secant : 1.5 * damping, 0.05, 1.0);
      }
      conditions_.carried = equations.carried;
      conditions_.drift_covariance = solution_.drift.covariance;
      solution_.parameters += damping * step;
      previous = step;
      settled_ = in_deviations.cwiseAbs().maxCoeff() < 10 &&
                 step.tail(size_).cwiseAbs().maxCoeff() < largest_change_of_log_variance;
    }
  }

 private:
  Equations evaluate(const Conditions& conditions) const {
    return linearise(problem_.data, problem_.pilot, mesh_, bins_, conditions, solution_.parameters,
                     true);
  }

  VectorXd update_drift(const Equations& equations) {
    const MatrixXd information = equations.mean.information.leftCols(size_);
    const VectorXd now = solution_.parameters.head(size_);
    solution_.drift =
        average_posterior(drift_prior_, information, equations.mean.score, now, settled_);
    solution_.freedom = solution_.drift.covariance.cwiseProduct(information).sum();
    return solution_.drift.mean - now;
  }

  VectorXd update_diffusion(const MatrixXd& information, const VectorXd& score) {
    const VectorXd now = solution_.parameters.tail(size_);
    solution_.diffusion = average_posterior(diffusion_prior_, information, score, now, settled_);
    solution_.freedom =
        std::max(solution_.freedom, solution_.diffusion.covariance.cwiseProduct(information).sum());
    // The equations are linear in β only over a short way.
    return (solution_.diffusion.mean - now)
        .array()
        .max(-largest_change_of_log_variance)
        .min(largest_change_of_log_variance);
  }

  double mean_over_bins(const ArrayXd& values) const {
    return (values * field(bins_.totals, &Cell::count)).sum() / problem_.data.count;
  }

  /// 1 / sd of each parameter, or 0 for one that is known.
  ArrayXd precision() const {
    ArrayXd variance(2 * size_);
    variance << solution_.drift.covariance.diagonal(), solution_.diffusion.covariance.diagonal();
    return (variance > 0).select(variance.rsqrt(), 0);
  }

  double excess_misfit(const Equations& equations) const {
    // Heavy tails make χ² itself scatter more.
    const double error = std::sqrt(
        std::clamp(problem_.pilot.dispersion / problem_.data.lag, 2.0, 8.0) / equations.equations);
    return equations.misfit > 1 + 5 * error ? equations.misfit : 1;
  }

  Solution finish(const Equations& equations, const Update& update, const VectorXd& step) {
    const MatrixXd drift = square_root(solution_.drift.covariance);
    const MatrixXd diffusion = square_root(solution_.diffusion.covariance);
    MatrixXd alone =
        MatrixXd::Zero(2 * size_, drift.cols() + diffusion.cols() + (conditions_.noise.error > 0));
    alone.topLeftCorner(size_, drift.cols()) = drift;
    alone.block(size_, drift.cols(), size_, diffusion.cols()) = diffusion;
    if (conditions_.noise.error > 0) {
      // One more source of spread: what an error in r² does to both curves.
      Conditions other = conditions_;
      other.noise.variance += conditions_.noise.error;
      const Equations there = evaluate(other);
      const VectorXd moved = solution_.drift.covariance * (there.mean.score - equations.mean.score);
      alone.rightCols<1>() << moved,
          solution_.diffusion.covariance *
              update.score(there.variance.score - equations.variance.score, moved);
    }
    solution_.factor = update.couple(alone);
    solution_.noise = mean_over_bins(conditions_.noise.variance);
    solution_.noise_error = conditions_.noise.error;
    solution_.log_likelihood =
        equations.log_likelihood + solution_.drift.log_evidence + solution_.diffusion.log_evidence;
    solution_.variance_ratio = equations.variance_ratio;
    solution_.parameters += step;

    // Narrower bins show what the mesh is too coarse for.
    const Bins narrow = bins_.hats ? bins_
                                   : Bins(problem_.data, problem_.pilot, mesh_, 0,
                                          std::clamp<int>(4 / problem_.data.steps.size(), 1, 4));
    Conditions plain = conditions_;
    if (!bins_.hats) plain.noise = Noise::none(narrow.totals.size());
    const Equations check =
        linearise(problem_.data, problem_.pilot, mesh_, narrow, plain, solution_.parameters, false);
    solution_.misfit = std::max(excess_misfit(equations), excess_misfit(check));
    return solution_;
  }

  const Problem& problem_;
  const Mesh& mesh_;
  const Index size_;
  const Bins bins_;
  Conditions conditions_;
  Prior drift_prior_, diffusion_prior_;
  Solution solution_;
  bool settled_ = false;  ///< Near enough to the end for kernels of no weight to be left out.
};

}  // namespace

Solution solve(const Problem& problem, const Mesh& mesh, const Execution& execution) {
  return Solver(problem, mesh).run(execution);
}

}  // namespace driftgp::detail
