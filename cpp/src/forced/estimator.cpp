#include "forced/estimator.hpp"

#include <cmath>

#include "forced/solver.hpp"
#include "scalar/doubts.hpp"
#include "scalar/search.hpp"
#include "scalar/units.hpp"
#include "scalar/walls.hpp"
#include "summary/state_check.hpp"
#include "support/message.hpp"
#include "wording/remark.hpp"

namespace driftgp::detail {
namespace {

constexpr int first_resolution = 32, coarsest_resolution = 6;
/// Test functions that are finer than the rounding would see only its lattice.
constexpr double knots_per_quantum = 0.3;
/// A mesh is refined once the landscape has this many effective parameters for each knot.
constexpr double crowded_share = 0.55;
/// With less memory left than this after a step, slow motion that the model lacks may be all of it.
constexpr double least_memory = 0.14;
/// Beyond this share, a step is too long for the landscape or for D to be followed.
constexpr double tolerable_inexactness = 0.1;
/// Of log b², where the increments give it only a lower bound.
constexpr double unbounded_spread = 1;
/// Unless given, the sensor is reported only beyond this many of its standard deviations.
constexpr double clear_sensor = 3;

/// The finest mesh that the landscape asks for and the bins can fill.
std::pair<Mesh, ForcedSolution> search_forced(const ForcedData& data, const Problem& problem,
                                              int longest_lag, const Execution& execution) {
  const Scaled& scaled = problem.data;
  Frame frame;
  if (!scaled.readings.instrument.periodic)
    frame = {{}, find_wall(scaled, 0, false), find_wall(scaled, 0, true)};
  const auto is_resolved = [&](const Mesh& mesh) {
    return gaps_between(mesh.knots, {.period = 2}).minCoeff() > data.bin_width;
  };
  const int finest = std::clamp<double>(knots_per_quantum / scaled.readings.instrument.quantum,
                                        coarsest_resolution, finest_resolution);
  Mesh mesh(frame, scaled.readings, std::min(first_resolution, finest));
  if (!is_resolved(mesh))
    refuse("the samples crowd into too small a part of the range of x for a fit under a force; ",
           "fit groups of recordings that lie far apart separately, or take the logarithm of x");
  for (;;) {
    ForcedSolution found = solve_forced(data, problem, mesh, longest_lag, execution);
    if (2 * mesh.resolution > finest ||
        !(found.solution.freedom > crowded_share * mesh.knot_count()))
      return {std::move(mesh), std::move(found)};
    Mesh finer(frame, scaled.readings, 2 * mesh.resolution);
    if (!is_resolved(finer)) return {std::move(mesh), std::move(found)};
    mesh = std::move(finer);
  }
}

/// Falls smoothly from 1 to 0 as the memory that a step keeps exceeds both `least_memory` and twice
/// the error 1 / √count of a correlation. At 1 the increments give D only a lower bound.
double how_unbounded(double forgotten, double count) {
  constexpr int steepness = 8;
  const double memory = std::max(1 - forgotten, 0.0);
  return std::exp(-std::pow(memory / std::hypot(least_memory, 2 / std::sqrt(count)), steepness));
}

/// Raises a and b² together by their doubt, so that the band starts near where it did.
void open_upwards(Solution& solution, double spread, const Options& options) {
  if (std::holds_alternative<double>(options.diffusion)) return;
  const Index size = solution.parameters.size() / 2;
  const double rise = 1.5 * spread;
  solution.parameters.head(size) *= std::exp(rise), solution.factor.topRows(size) *= std::exp(rise);
  solution.parameters.tail(size).array() += rise;
  *solution.drift_kernel.sigma *= std::exp(rise);
  for (Normal* normal : {&solution.drift_equations, &solution.square_equations})
    normal->topRows(size) /= std::exp(rise), normal->leftCols(size) /= std::exp(rise);
  doubt_time_scale(solution, spread, options);
}

bool is_only_bounded(double unbounded, const Options& options) {
  return unbounded > 0.5 && !std::holds_alternative<double>(options.diffusion);
}

std::optional<Remark> doubt(const ForcedSolution& found, double unbounded, const Options& options) {
  const Solution& solution = found.solution;
  const bool given = std::holds_alternative<double>(options.diffusion);
  const double excess = solution.variance_ratio;
  if (given && (excess > 2 || excess < 0.5))
    return remark(Code::wrong_given_diffusion, excess > 1, std::sqrt(std::max(excess, 1 / excess)));
  if (found.force_factor != 1) return remark(Code::wrong_force, 1 / found.force_factor);
  if (found.correlation > tolerable_inertia) return remark(Code::inertia, found.correlation);
  if (!solution.converged) return remark(Code::no_solution);
  if (is_only_bounded(unbounded, options)) return remark(Code::forced_coarse);
  if (found.inexact > tolerable_inexactness && !given) return remark(Code::no_solution);
  if (solution.log_b_error > tolerable_b_error)
    return remark(Code::undetermined, std::exp(1.96 * solution.log_b_error));
  return std::nullopt;
}

}  // namespace

Fit fit_forced(const Pooled& pooled, const Options& given, const Execution& execution) {
  if (pooled.forces.moves.empty())
    refuse("x is too short between its gaps for this lag under a force");
  const Scaled scaled(pooled);
  if (scaled.readings.instrument.piled() > 0)
    refuse("x piles up on its lowest or highest value, as at the limit of a sensor, and a force ",
           "cannot be allowed for there; mark those samples as gaps");
  const ForcedData data(pooled.forces, scaled);
  require_sound(!data.strides.empty() && data.strides.begin()->first == pooled.lag);
  const Neighbours neighbours(scaled.readings);
  const Noise perfect(neighbours, neighbours, 0, {0, 0});
  const Problem problem{scaled, neighbours, perfect, scale_options(given, scaled)};
  const int longest_lag = pooled.ladder.empty() ? 0 : pooled.ladder.back().lag;
  auto [mesh, found] = search_forced(data, problem, longest_lag, execution);
  Solution& solution = found.solution;
  if (solution.factor.size() == 0 || !solution.factor.allFinite())
    refuse(
        "no drift and diffusion could be fitted to these samples; check that the force is in kT ",
        "per unit of x, and that each value belongs to its sample");

  const double unbounded = how_unbounded(found.forgotten, scaled.readings.count);
  const auto warning = doubt(found, unbounded, given);
  open_upwards(solution, unbounded * unbounded_spread, given);
  doubt_time_scale(solution, found.lags.spread, given);

  Fit fit = unscale(solution, problem, mesh);
  fit.forced = true;
  // The equations level off as b rises, so their tangent cannot judge a form.
  if (is_only_bounded(unbounded, given)) fit.evidence = {};
  fit.lag = found.lags.steps[found.lags.chosen].lag;
  const double b = fit.diffusion(scaled.support.low + scaled.length * scaled.readings.median());
  const double diffusivity = std::pow(b / scaled.length, 2) * scaled.duration / 2;
  const Sensor& sensor = found.sensor;
  const bool shows = std::abs(sensor.at(diffusivity)) > clear_sensor * sensor.error;
  fit.measurement_noise =
      given.measurement_noise.value_or(shows * scaled.length * std::sqrt(sensor.noise));
  fit.exposure = shows * std::min(3 * sensor.memory / data.step, 1.0);
  fit.report.converged = solution.converged;
  fit.report.iterations = solution.iterations;
  if (warning) fit.report.warnings.push_back(*warning);
  if (longest_lag > 0) report_lags(fit, found.lags, b);
  return fit;
}

void remove_force(std::span<Bin> bins, const Curve& diffusion, const Pooled& pooled) {
  const Scaled scaled(pooled);
  const ForcedData data(pooled.forces, scaled);
  for (Bin& bin : bins) {
    const Interval range{(bin.low - scaled.support.low) / scaled.length,
                         (bin.high - scaled.support.low) / scaled.length};
    bin.drift -= std::pow(diffusion(bin.x), 2) / 2 * data.force_at(range) / scaled.length;
  }
}

}  // namespace driftgp::detail
