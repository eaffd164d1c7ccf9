#include "scalar/estimator.hpp"

#include <algorithm>
#include <cmath>

#include "scalar/doubts.hpp"
#include "scalar/forgetting.hpp"
#include "scalar/search.hpp"
#include "scalar/units.hpp"
#include "support/message.hpp"
#include "wording/remark.hpp"

namespace driftgp::detail {
namespace {

double rough_noise(const Problem& problem) {
  if (const auto given = problem.options.measurement_noise) return *given * *given;
  if (problem.options.scheme != Scheme::kolmogorov) return 0;
  const Pilot& pilot = problem.pilot;
  const double total = pilot.variance(pilot.median());
  if (problem.links.show_noise()) return -problem.links.correlation * total;
  // Rounding that is too fine to show in the covariance still adds its known variance.
  // Counts lie on a lattice too, and the covariance tells them by what it lacks.
  const double rounding = std::min(pilot.quantum * pilot.quantum / 12, total / 4);
  const double due = -rounding / total;
  return problem.links.correlation > std::max(due / 2, due + 2 * problem.links.error) ? 0
                                                                                      : rounding;
}

/// Where x crowds at an end although no wall reflects it, as when b falls to zero there, the
/// process still ends with the data.
void close_ends(Fit& fit, const Frame& suggested, Interval support) {
  if (suggested.low_wall && !fit.low_wall) fit.domain.low = support.low, fit.low_wall = true;
  if (suggested.high_wall && !fit.high_wall) fit.domain.high = support.high, fit.high_wall = true;
}

GridFit report_on(const Found& found, const Problem& problem) {
  const Scaled& data = problem.data;
  const Solution& solution = found.best.solution;
  const bool exact = problem.options.scheme == Scheme::kolmogorov;
  Fit fit = unscale(solution, problem, found.best.mesh);
  if (found.solved) close_ends(fit, found.suggested, data.support);
  fit.report.increments = data.count + data.piled();
  fit.report.converged = found.solved && solution.converged;
  fit.report.iterations = found.iterations;

  const double typical_step =
      fit.diffusion(data.origin + data.length * problem.pilot.median()) * std::sqrt(data.duration);
  const Verdict verdict{found.solved, found.misfit, fit.measurement_noise / typical_step,
                        found.variance_ratio};
  auto warning = exact ? doubt(problem, verdict) : std::nullopt;
  if (!warning && !fit.report.converged)
    warning = failure_to_converge(problem.options.scheme, found.solved);
  if (warning) fit.report.warnings.push_back(*warning);
  const bool unresolved = exact && found.solved && found.misfit > 1 &&
                          finer_mesh_may_help(problem) &&
                          typical_step < data.length / finest_resolution;
  return {std::move(fit), unresolved, solution.noise_error};
}

/// `noise_error` is that of a noise in `options`. Unset if the arithmetic breaks down.
std::optional<GridFit> fit_from_pilot(const Scaled& data, const Pilot& pilot,
                                      const Options& options, double noise_error,
                                      const Execution& execution) {
  const Links links(data, pilot);
  Problem problem{data, pilot, links, scale_options(options, data)};
  problem.noise = rough_noise(problem);
  problem.noise_error = noise_error;
  // Correlated increments add up to more than their variances say.
  if (links.show_inertia()) problem.inflation = 1 + 2 * std::min(links.correlation, 1.0);
  problem.inflation = std::max(problem.inflation, pilot.roughness);

  const Found found = search_meshes(problem, execution);
  const MatrixXd& factor = found.best.solution.factor;
  if (factor.size() == 0 || !factor.allFinite()) return {};
  return report_on(found, problem);
}

/// Noise shows best in the shortest steps. Where recordings have clocks far apart, those alone
/// measure it, since sums over both mix their different means.
std::optional<GridFit> fit_fastest_clock(const Pooled& pooled, const Scaled& data,
                                         const Options& options, const Execution& execution) {
  for (std::size_t i = 1; i < data.steps.size(); ++i) {
    if (data.steps[i] < 3 * data.steps[i - 1]) continue;
    Pooled fast = pooled;
    drop_pauses(fast, 2 * data.steps[i - 1] * data.duration);
    if (fast.increments > 0.99 * pooled.increments) break;
    if (fast.increments < 1000 * data.lag) continue;
    const Scaled scaled(fast);
    return fit_from_pilot(scaled, Pilot(scaled), options, 0, execution);
  }
  return {};
}

}  // namespace

GridFit fit_on_grid(const Pooled& pooled, Options options, const Execution& execution) {
  const Scaled data(pooled);
  const bool exact = options.scheme == Scheme::kolmogorov;
  std::optional<Remark> warning = exact ? check_memory(data) : std::nullopt;
  double noise_error = 0;
  if (exact && !options.measurement_noise) {
    const auto fast = fit_fastest_clock(pooled, data, options, execution);
    if (fast && fast->fit.report.converged)
      options.measurement_noise = fast->fit.measurement_noise, noise_error = fast->noise_error;
  }
  auto found = fit_from_pilot(data, Pilot(data), options, noise_error, execution);
  if (!found) {
    // Increments that spread by 1e-4 of the range keep the equations within double precision.
    found = fit_from_pilot(data, Pilot(data, 1e-8), options, noise_error, execution);
    warning = warning.value_or(remark(Code::nearly_noiseless));
  }
  if (!found)
    refuse("no drift and diffusion could be fitted to these samples; check that they are one ",
           "recording in time order, and that any kernel or diffusion given suits their scale");
  Report& report = found->fit.report;
  if (warning && report.converged) report.warnings.clear();
  if (warning) report.warnings.insert(report.warnings.begin(), *warning);
  return std::move(*found);
}

}  // namespace driftgp::detail
