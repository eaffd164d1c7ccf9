#include "scalar/solver.hpp"

#include <algorithm>
#include <cmath>

#include "curve/warp.hpp"
#include "inference/factor.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr int most_iterations = 30;
/// Converged: no value at a knot moves by more than this many standard deviations.
/// A slow drift between kernels of like weight is given more room, and its last step joins the
/// bands.
constexpr double tolerance = 0.1, late_tolerance = 1.5;
/// Even with β at rest, the next step is about this share of the last.
constexpr double least_left = 0.05;
constexpr double fine_step = 0.12;  ///< The largest |a′|Δ that counts as fine.
/// Within this many deviations of the root, the equations are linear enough to weigh the priors.
constexpr double near_root = 10;
/// The steps in time grow by this over the resolution, which keeps their error that of the grid.
constexpr double growth_by_resolution = 12;

/// The share of the increments' variance near x that is not the sensor's.
double process_share(const Problem& problem, double x) {
  return std::max(1 - 2 * problem.noise.at(x).variance / problem.data.readings.variance(x), 0.05);
}

/// β as the variance of the increments has it.
double rough_log_variance(const Problem& problem, const Warp& warp, double x) {
  return std::log(problem.data.readings.variance(x) * process_share(problem, x)) -
         2 * std::log(gain(warp, x));
}

double rough_level(const Problem& problem, const Mesh& mesh) {
  if (const double* known = std::get_if<double>(&problem.options.diffusion))
    return 2 * std::log(*known);
  double sum = 0;
  for (const Cell& group : problem.data.readings.groups)
    sum += group.count * rough_log_variance(problem, mesh.frame.warp, group.x);
  return sum / problem.data.readings.count;
}

/// The same equations about a point that lies `step` further: r becomes r - J · step.
Normal recentred(Normal normal, const VectorXd& step) {
  const Index size = step.size();
  normal.col(size) -= normal.leftCols(size) * step;
  normal.row(size) -= step.transpose() * normal.topRows(size);
  return normal;
}

class Solver {
 public:
  Solver(const Problem& problem, const Mesh& mesh, bool balanced)
      : problem_(problem),
        data_(problem.data),
        readings_(data_.readings),
        mesh_(mesh),
        size_(mesh.knot_count()),
        occupation_(data_.path, mesh.nodes, mesh.domain, readings_.instrument, problem.noise,
                    data_.path.lag * data_.repeats * data_.stride),
        rows_(data_, mesh, problem.noise, occupation_.irregular),
        priors_(readings_, mesh, problem.options, rough_level(problem, mesh),
                process_share(problem, readings_.median()),
                data_.steps[data_.path.steps.size() / 4]),
        conditions_{problem.options.scheme,
                    {ArrayXd::Ones(mesh.node_count()), ArrayXd::Ones(mesh.node_count())},
                    {},
                    drift_covariance_,
                    VectorXd::Zero(problem.noise.doubt_count()),
                    true},
        parameters_(VectorXd::Zero(2 * size_ + problem.noise.doubt_count())) {
    if (balanced)
      balance_.emplace(data_.path, mesh, readings_.instrument, problem.noise, occupation_,
                       data_.repeats);
    parameters_.segment(size_, size_).fill(priors_.rough_drift.level);
    // Only where b varies enough for a warp are the variances a better start than a constant.
    const Warp& warp = mesh.frame.warp;
    for (Index i = 0; warp.width > 0 && i < size_; ++i) {
      const double x = from_warped(warp, mesh.knots[i]);
      parameters_[size_ + i] =
          rough_log_variance(problem, warp, std::clamp(x, readings_.x.front(), readings_.x.back()));
    }
  }

  Solution run(const Execution& execution) {
    VectorXd previous, before_step;
    RowMatrix last_covariance;
    double damping = 1, last_likelihood = 0;
    // At a coarse step the squares mean little until there is a drift.
    Care care = std::abs(problem_.neighbours.mean(problem_.neighbours.slope) - 1) < fine_step
                    ? Care::rough
                    : Care::drift_alone;
    // The root is not the likelihood's peak, so only a step that loses much is taken back.
    const double setback = 10 + 0.05 * readings_.count / readings_.lag;
    for (int iteration = 1;; ++iteration) {
      report_progress(execution, 1 - 1.0 / iteration);
      const Equations equations = evaluate(iteration == 1);
      const bool is_last = iteration == most_iterations;
      if (previous.size() > 0 && !(equations.log_likelihood > last_likelihood - setback) &&
          !is_last) {
        damping /= 2;
        parameters_ = moved(mesh_, before_step, damping * previous, last_covariance);
        continue;
      }
      last_likelihood = equations.log_likelihood;
      const Update found =
          update(equations, mesh_, parameters_, priors_, care, problem_.noise.exposure > 0);
      const VectorXd& step = found.joint.mean;
      if (!step.allFinite()) return {};

      const ArrayXd variance = found.joint.covariance.diagonal();
      const ArrayXd precision = (variance > 0).select(variance.rsqrt(), 0);
      const VectorXd in_deviations = step.array() * precision;
      const double size = in_deviations.cwiseAbs().maxCoeff();
      // The equations bend with β, so the next step would be about this share of this one.
      const ArrayXd changes = (mesh_.spline * step.segment(size_, size_)).cwiseAbs();
      const double largest_change =
          (occupation_.total > readings_.count / 2000).select(changes, 0).maxCoeff();
      const double left = std::min(least_left + largest_change, 1.0);
      const double doubt = iteration < 6 ? left : 1;
      const bool converged =
          care > Care::rough &&
          doubt * size < std::clamp(tolerance * (iteration - 6), tolerance, late_tolerance);
      if (converged || is_last) return finish(equations, found, doubt, converged, iteration);

      // Where the steps swing back, the secant through the last two gives the length of this one.
      if (previous.size() > 0) {
        const VectorXd before = previous.array() * precision, change = in_deviations - before;
        const double secant = -damping * before.dot(change) / change.squaredNorm();
        damping = std::clamp(before.dot(in_deviations) < 0 ? secant : 1.5 * damping, 0.05, 1.0);
      }
      const double change_of_beta = step.segment(size_, size_).cwiseAbs().maxCoeff();
      drift_covariance_ = found.joint.covariance.topLeftCorner(size_, size_);
      before_step = parameters_, last_covariance = found.joint.covariance;
      parameters_ = moved(mesh_, before_step, damping * step, last_covariance);
      previous = step;
      if (care == Care::drift_alone)
        care = Care::rough, previous.resize(0);
      else if (size < near_root && change_of_beta < 1.5)
        care = Care::pruning;
      else if (iteration >= 6 && care == Care::rough)
        care = Care::full;
    }
  }

 private:
  Equations evaluate(bool is_first) {
    const Generator generator = mesh_.generator(parameters_);
    conditions_.doubts = parameters_.tail(conditions_.doubts.size());
    conditions_.pace = {mesh_.shortest_time(generator), growth_by_resolution / mesh_.resolution};
    if (!balance_) return tempered(compare_increments(data_, mesh_, rows_, generator, conditions_));
    const RowMatrix balance =
        balance_->equations(generator, conditions_.doubts, is_first, conditions_.handover);

    Equations equations = compare_increments(data_, mesh_, rows_, generator, conditions_);
    equations.drift += gram(balance);
    return tempered(std::move(equations));
  }

  /// Where the mean increments miss by more than chance, no equation is trusted further. Far from
  /// the root this keeps the steps smooth, and at the root it widens the bands of a wrong model.
  Equations tempered(Equations equations) const {
    const double misfit = excess_misfit(equations);
    if (misfit == 1) return equations;
    equations.drift /= misfit;
    equations.squares /=
        std::max(misfit / std::max(data_.dispersion / (2 * data_.repeats), 1.0), 1.0);
    return equations;
  }

  double mean_over_data(const ArrayXd& at_nodes) const {
    return (occupation_.total * at_nodes).sum() / occupation_.total.sum();
  }

  double excess_misfit(const Equations& equations) const {
    // Heavy tails make χ² itself scatter more.
    const double error =
        std::sqrt(std::clamp(data_.dispersion / readings_.lag, 2.0, 8.0) / equations.count);
    return std::max(equations.misfit - 5 * error, 1.0);
  }

  Solution finish(const Equations& equations, const Update& found, double share_left,
                  bool converged, int iterations) {
    VectorXd shift = -parameters_;
    if (converged)
      parameters_ = moved(mesh_, parameters_, found.joint.mean, found.joint.covariance);
    shift.head(2 * size_) += parameters_.head(2 * size_);

    double misfit = excess_misfit(equations);
    // Narrower rows show what the mesh is too coarse for, if there is the data to fill them.
    const int parts = std::min(readings_.count / (200 * readings_.lag * equations.count), 4.0);
    if (parts > 1) {
      const Rows narrow(data_, mesh_, problem_.noise, occupation_.irregular, parts);
      conditions_.with_jacobians = false;
      misfit =
          std::max(misfit, excess_misfit(compare_increments(
                               data_, mesh_, narrow, mesh_.generator(parameters_), conditions_)));
    }
    const VectorXd last_step = share_left * found.joint.mean.head(2 * size_);
    const auto covariance = found.joint.covariance.topLeftCorner(2 * size_, 2 * size_);
    MatrixXd factor =
        root_rows(covariance + last_step.lazyProduct(last_step.transpose())).transpose();
    const ArrayXd errors = product(mesh_.spline, factor.bottomRows(size_)).rowwise().norm() / 2;
    // At a fixed landscape a is in proportion to b², and so has the spread of a log-normal.
    const ArrayXd tied = mesh_.at_knots((1 - conditions_.handover.flow) * (2 * errors).square());
    factor.topRows(size_).array().colwise() *= (0.75 * tied).exp().min(5.0);
    return {parameters_.head(2 * size_),
            factor,
            found.joint.best,
            found.diffusion_kernel,
            data_.path.steps.size() > 1
                ? problem_.noise.doubt_at(readings_.median()).dot(conditions_.doubts)
                : 0,
            equations.log_likelihood + found.joint.log_evidence,
            found.joint.log_evidence - (equations.misfit - 1) * equations.count / 2,
            misfit,
            mean_over_data(errors),
            equations.variance_ratio,
            found.freedom,
            converged,
            iterations,
            recentred(equations.drift, shift),
            recentred(equations.squares, shift)};
  }

  const Problem& problem_;
  const Scaled& data_;
  const Readings& readings_;
  const Mesh& mesh_;
  const Index size_;
  const Occupation occupation_;
  const Rows rows_;
  std::optional<Balance> balance_;  ///< The paper's schemes have none.
  Priors priors_;
  RowMatrix drift_covariance_;
  Conditions conditions_;
  VectorXd parameters_;
};

}  // namespace

Solution solve(const Problem& problem, const Mesh& mesh, bool balanced,
               const Execution& execution) {
  return Solver(problem, mesh, balanced).run(execution);
}

}  // namespace driftgp::detail
