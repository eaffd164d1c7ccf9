#include "scalar/doubts.hpp"

#include <algorithm>
#include <cmath>

#include "scalar/clustering.hpp"
#include "scalar/dispersion.hpp"
#include "wording/remark.hpp"

namespace driftgp::detail {
namespace {

/// Noise that is over this share of the variance of x can carry the readings to where fewer than
/// `fewest_beyond` states have been.
constexpr double telling_share = 0.2, fewest_beyond = 100;

constexpr double tolerable_coarseness = 2.5;  ///< Of noise or rounding, in typical increments.
/// Half the central 95% of a normal law, in standard deviations.
constexpr double half_width_95 = 1.96;
/// erfc of this is 1%.
constexpr double erfc_one_percent = 1.82;
/// The correlation of neighbouring increments under white noise alone. No noise gives a lower one.
constexpr double pure_noise_correlation = -0.5;

/// Adds unknowns to the last equations, just before the residual. Each acts as a column of
/// `changes` to the parameters does.
void add_nuisances(Solution& solution, const MatrixXd& changes) {
  for (Normal* normal : {&solution.drift_equations, &solution.square_equations}) {
    for (int side = 0; side < 2; ++side) {
      Normal wider(normal->rows(), normal->cols() + changes.cols());
      wider << normal->leftCols(normal->cols() - 1), normal->leftCols(changes.rows()) * changes,
          normal->rightCols<1>();
      *normal = wider.transpose();
    }
  }
}

}  // namespace

void doubt_time_scale(Solution& solution, double spread, const Options& options) {
  if (spread == 0 || std::holds_alternative<double>(options.diffusion)) return;
  const Index size = solution.parameters.size() / 2;
  VectorXd faster(2 * size);
  faster << spread * solution.parameters.head(size), VectorXd::Constant(size, spread);
  solution.factor.conservativeResize(Eigen::NoChange, solution.factor.cols() + 1);
  solution.factor.rightCols<1>() = faster;
  add_nuisances(solution, faster);
}

void doubt_pace(Solution& solution, const Scaled& data,
                std::span<const std::vector<Cell>> periods) {
  const Index size = solution.parameters.size() / 2;
  const MatrixXd paces = chance_paces(
      data, periods, solution.square_equations.block(size, size, size, size).rowwise().sum());
  if (paces.cols() == 0) return;
  MatrixXd faster(2 * size, paces.cols());
  faster << solution.parameters.head(size).asDiagonal() * paces, paces;
  add_nuisances(solution, faster);
}

void report_lags(Fit& fit, const LagChoice& choice, double b) {
  const LagChoice::Step& chosen = choice.steps[choice.chosen];
  const auto farthest = std::ranges::max(choice.steps, {}, [&](const LagChoice::Step& step) {
    return std::abs(std::log(step.diffusivity / chosen.diffusivity));
  });
  const auto as_b = [&](double diffusivity) {
    return b * std::sqrt(std::max(diffusivity, 0.0) / std::max(chosen.diffusivity, chosen.error));
  };
  for (const auto& [lag, diffusivity, error] : choice.steps)
    fit.lags.push_back({lag, as_b(diffusivity), as_b(diffusivity - half_width_95 * error),
                        as_b(diffusivity + half_width_95 * error)});
  if (choice.chosen > 0 && choice.settled)
    fit.report.notes.push_back(remark(Code::lag_chosen, chosen.lag));
  if (!choice.settled && fit.report.warnings.empty())
    fit.report.warnings.push_back(remark(Code::unsettled_diffusion, chosen.lag, farthest.lag,
                                         as_b(farthest.diffusivity) / b));
}

std::optional<Remark> doubt(const Problem& problem, const Solution& solution, double typical_step) {
  if (problem.options.scheme != Scheme::kolmogorov) {
    if (solution.converged) return std::nullopt;
    return remark(Code::diffusion_not_converged);
  }
  const Readings& readings = problem.data.readings;
  const Neighbours& neighbours = problem.neighbours;
  // The longest lag in use is the one that measures b.
  const double longest = problem.data.longer.empty() ? 1 : problem.data.steps.back();
  const auto too_coarse = [&](Code code, double steps) {
    const double lag = readings.lag * problem.data.stride * longest;
    return remark(code, std::round(steps), std::round(lag * steps * steps));
  };
  // Rounding makes the variance of small increments √(2/π) · quantum · their size.
  const double steps_in_quantum = 0.8 * std::pow(readings.instrument.quantum, 2) /
                                  readings.variance(readings.median()) / std::sqrt(longest);
  if (steps_in_quantum > tolerable_coarseness && neighbours.correlation < -2 * neighbours.error)
    return too_coarse(Code::coarse_rounding, steps_in_quantum);

  const double excess = solution.variance_ratio;
  if (std::holds_alternative<double>(problem.options.diffusion) &&
      readings.count >= 100 * readings.lag && (excess > 2 || excess < 0.5))
    return remark(Code::wrong_given_diffusion, excess > 1, std::sqrt(std::max(excess, 1 / excess)));

  if (neighbours.show_inertia() && neighbours.correlation > tolerable_inertia)
    return remark(Code::inertia, std::min(neighbours.correlation, 1.0));
  if (neighbours.correlation < pure_noise_correlation - 3 * neighbours.error)
    return remark(Code::reversal, std::max(neighbours.correlation, -1.0));
  if (!solution.converged) return remark(Code::no_solution);
  const double misfit = solution.misfit * problem.data.repeats;
  if (misfit > tolerable_misfit) return remark(Code::rough_drift, misfit);
  const double noise_in_steps = std::sqrt(problem.noise.white / longest) / typical_step;
  if (noise_in_steps > tolerable_coarseness) return too_coarse(Code::strong_noise, noise_in_steps);
  // Rounding hides detail up to its whole quantum.
  const double blur = std::max(problem.noise.white, std::pow(readings.instrument.quantum, 2) *
                                                        0.25 * (problem.noise.white > 0));
  const double share =
      blur / neighbours.mean((neighbours.x - neighbours.mean(neighbours.x)).square());
  // How many states lie beyond the central 99% of the readings, were both Gaussian.
  const double beyond = readings.count / readings.alike *
                        std::erfc(erfc_one_percent / std::sqrt(std::max(1 - share, 0.0)));
  if (share > telling_share && beyond < fewest_beyond)
    return remark(Code::noise_like_signal, std::sqrt(share));
  if (solution.log_b_error > tolerable_b_error)
    return remark(Code::undetermined, std::exp(half_width_95 * solution.log_b_error));
  return std::nullopt;
}

}  // namespace driftgp::detail
