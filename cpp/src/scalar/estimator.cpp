#include "scalar/estimator.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <mutex>

#include "scalar/doubts.hpp"
#include "scalar/forgetting.hpp"
#include "scalar/search.hpp"
#include "scalar/steady_force.hpp"
#include "scalar/units.hpp"
#include "sensor/lag.hpp"
#include "summary/cells.hpp"
#include "support/message.hpp"
#include "wording/remark.hpp"

namespace driftgp::detail {
namespace {

/// Noise hides b once r² is over this share of the variance of an increment.
constexpr double drowning = 0.2;

/// Moves the data, and what its neighbouring increments show, to the lag that suits it.
LagChoice move_to_best_lag(Scaled& data, Neighbours& neighbours, std::span<const Rung> ladder) {
  constexpr double fewest = 50;
  // The few cells of a rung cannot resolve a b that spans over three decades.
  const auto [least, most] = std::ranges::minmax(data.readings.log_variance);
  if (most - least > 2 * std::log(1000)) ladder = {};
  std::vector<Readings> rungs;
  for (const Rung& rung : ladder) {
    if (rung.lag != 2 << rungs.size() ||
        column_of(rung.cells, &Cell::count).sum() <
            fewest * data.repeats + data.readings.instrument.piled() / rung.lag)
      break;
    rungs.push_back(data.readings_of(rung));
  }
  // The variance of b² from period to period; each spreads over a few bands of x.
  const double excess = (data.dispersion - 2) * 4 * period_count / data.readings.count;
  const double clustering = 1 + std::min(excess, 3.0);
  const LagChoice choice =
      choose_lag(neighbours, rungs, data.readings.instrument.quantum, clustering);
  if (choice.chosen > 0) {
    data.move_to(ladder[choice.chosen - 1]);
    neighbours = Neighbours(data.readings);
  }
  return choice;
}

/// Noise that is large beside the increments, anywhere, leaves b to be measured at longer lags.
void add_longer_rungs(Scaled& data, const Noise& noise, const LagChoice& choice,
                      std::span<const Rung> ladder) {
  const auto drowns = [&](const Readings& readings) {
    return std::ranges::any_of(readings.x, [&](double x) {
      return noise.at(x).variance > drowning * readings.variance(x);
    });
  };
  const std::size_t last = choice.steps.size() - 1;
  for (std::size_t at = choice.chosen;
       at < last &&
       drowns(at > choice.chosen ? data.readings_of(ladder[at - 1]) : data.readings);) {
    at = std::min(at + 2, last);
    data.add(ladder[at - 1]);
  }
}

/// Where x crowds at an end although no wall reflects it, as when b falls to zero there, the
/// process still ends with the data.
void close_ends(Fit& fit, const Frame& suggested, Interval support) {
  if (suggested.low_wall && !fit.low_wall) fit.domain.low = support.low, fit.low_wall = true;
  if (suggested.high_wall && !fit.high_wall) fit.domain.high = support.high, fit.high_wall = true;
}

/// A fit uses about a megabyte of small blocks. glibc would give their pages back after each fit,
/// and fault them in again for the next, unless it has once seen a larger block freed.
void keep_heap_between_fits() {
  static std::once_flag once;
  std::call_once(once, [] {
    void* volatile block = std::malloc(4 << 20);
    std::free(block);
  });
}

/// Unset if the arithmetic breaks down.
std::optional<GridFit> fit_scaled(Scaled data, const Pooled& pooled, const Options& given,
                                  const Execution& execution) {
  const bool exact = given.scheme == Scheme::kolmogorov, regular = data.steps.size() == 1;
  Neighbours neighbours(regular ? data.readings : data.shortest_steps());
  std::optional<LagChoice> lags;
  if (exact && regular && !pooled.ladder.empty())
    lags = move_to_best_lag(data, neighbours, pooled.ladder);

  const Options options = scale_options(given, data);
  Calibration known{options.measurement_noise, options.exposure};
  if (!exact) known = {known.noise.value_or(0), known.exposure.value_or(0)};
  const Noise noise(neighbours, regular ? neighbours : Neighbours(data.readings),
                    data.readings.instrument.quantum, known);
  if (lags && lags->settled) add_longer_rungs(data, noise, *lags, pooled.ladder);
  const Problem problem{data, neighbours, noise, options};
  SearchResult outcome = search_meshes(problem, execution);
  Solution& solution = outcome.best.solution;
  if (solution.factor.size() == 0 || !solution.factor.allFinite()) return {};

  doubt_pace(solution, data, pooled.periods);
  if (lags) doubt_time_scale(solution, lags->spread, options);

  const double force = *pooled.forces.steady() * data.length / pooled.period.value_or(1);
  remove_steady_force(solution, outcome.best.mesh, force);

  Fit fit = unscale(solution, problem, outcome.best.mesh);
  fit.forced = force != 0;
  if (solution.converged) close_ends(fit, outcome.suggested, data.support);
  fit.lag = pooled.lag * data.stride;
  fit.exposure = noise.exposure;
  fit.report.converged = solution.converged;
  fit.report.iterations = outcome.iterations;
  const double b = fit.diffusion(data.support.low + data.length * data.readings.median());
  const double typical_step = b * std::sqrt(data.duration) / data.length;
  if (const auto warning = doubt(problem, solution, typical_step))
    fit.report.warnings.push_back(*warning);
  if (lags) report_lags(fit, *lags, b);
  const bool unresolved = exact && solution.converged && solution.misfit > 1 &&
                          finer_mesh_may_help(problem) && typical_step * finest_resolution < 1;
  return GridFit{std::move(fit), unresolved};
}

}  // namespace

GridFit fit_on_grid(const Pooled& pooled, const Options& options, const Execution& execution) {
  keep_heap_between_fits();
  Scaled data(pooled);
  auto warning = options.scheme == Scheme::kolmogorov ? check_memory(data) : std::nullopt;
  // Increments that spread by 1e-4 of the range keep the equations within double precision.
  constexpr double precise = 1e-8;
  const bool quiet = std::ranges::min(data.readings.log_variance) < std::log(precise);
  auto found = fit_scaled(std::move(data), pooled, options, execution);
  if (!found || (quiet && !found->fit.report.converged)) {
    found = fit_scaled(Scaled(pooled, precise), pooled, options, execution);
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
