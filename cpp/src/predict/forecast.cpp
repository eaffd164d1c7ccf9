// Forecasts, by the forward equation from one node of a grid.
//
// The grid is widened until hardly any of the law lies at its ends. It and the time steps are then
// refined until the law under the median curves settles. The draws are solved on what results.
#include "driftgp/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "answers/process_grid.hpp"
#include "process/stepping.hpp"
#include "support/circle.hpp"
#include "support/interval.hpp"
#include "support/message.hpp"
#include "support/parallel.hpp"

namespace driftgp {

using namespace detail;

namespace {

constexpr std::size_t fewest_cells = 96, most_cells = 1536, fewest_steps = 12, most_steps = 768;
/// A law has settled once halving the cells and the steps moves its distribution function by less.
constexpr double settled = 0.003;
/// The share of the law that may lie in the outer `rim` of a grid's width, unless a wall is there.
constexpr double negligible = 0.001, rim = 0.05;
/// The first grid reaches this many standard deviations of the noise at the start.
constexpr double first_reach = 6;
constexpr int most_widenings = 12;
/// Draws that show how wide the grid must be.
constexpr std::size_t pilot_draws = 20;
/// The share of the law beyond the data from which it is said to rest on extrapolated curves.
constexpr double telling_share = 0.05;

double below(const Forecast& law, double x) {
  return locate(law.edges, x).of(law.probability.data());
}

struct Solver {
  Solver(const Fit& its_fit, double x0, double its_horizon, Interval range, std::size_t cells,
         std::size_t its_steps)
      : fit(its_fit), grid(fit, range, cells), horizon(its_horizon), steps(its_steps) {
    // x0 takes the place of the nearest node. Beside an end it comes in addition.
    const auto [cell, share] = locate(grid.x, x0);
    start = cell + (share > 0.5);
    const bool is_end = start == 0 || start + 1 == grid.x.size();
    if (is_end && share > 1e-3 && share < 1 - 1e-3) {
      grid.x.insert(grid.x.begin() + (start = cell + 1), x0);
    } else if (!is_end) {
      grid.x[start] = x0;
    }
  }

  ArrayXd masses(const Curves& curves, std::size_t row) const {
    const TimeStep step(grid.generator(curves, row), horizon / steps);
    ArrayXd mass = VectorXd::Unit(grid.nodes(), start % grid.nodes());
    for (std::size_t i = 0; i < steps; ++i) step.forward(mass);
    return mass;
  }

  Forecast law(ArrayXd mass) const {
    mass = mass.max(0.0);  // Steps of second order leave small negative ones.
    mass /= mass.sum();
    Forecast result{.edges = grid.edges(), .probability = {0}};
    for (const double each : mass) result.probability.push_back(result.probability.back() + each);
    const Eigen::Map<const ArrayXd> x(grid.x.data(), mass.size());
    result.mean = (mass * x).sum();
    result.std = std::sqrt((mass * (x - result.mean).square()).sum());
    return result;
  }

  Forecast median_law() const { return law(masses(Curves(fit, grid.x), 0)); }

  ArrayXd mean_masses(const Uncertainty& uncertainty, const Execution& execution) const {
    const Curves draws(fit, grid.x, uncertainty, execution);
    MatrixXd each(grid.nodes(), uncertainty.draws);
    parallel_ranges(uncertainty.draws, 16, execution, [&](std::size_t first, std::size_t last) {
      for (std::size_t row = first; row < last; ++row) each.col(row) = masses(draws, row);
    });
    return each.rowwise().mean();
  }

  const Fit& fit;
  ProcessGrid grid;
  double horizon;
  std::size_t steps, start;
};

/// The range that the law needs, or a turn that starts at x0.
Interval find_range(const Fit& fit, double x0, double horizon, std::uint64_t seed) {
  const Interval walls{fit.low_wall ? fit.domain.low : -infinity,
                       fit.high_wall ? fit.domain.high : infinity};
  const double push = fit.drift(x0) * horizon;
  const double spread =
      std::max(first_reach * fit.diffusion(x0) * std::sqrt(horizon), 1e-9 * width(fit.domain));
  Interval range{x0 + std::min(push, 0.0) - spread, x0 + std::max(push, 0.0) + spread};
  if (!fit.period) range = overlap(range, fit.domain);
  for (int widening = 0; widening < most_widenings; ++widening) {
    if (fit.period && width(range) > *fit.period / 2) return {x0, x0 + *fit.period};
    const Solver solver(fit, x0, horizon, range, fewest_cells, fewest_steps);
    const Forecast law =
        solver.law(solver.mean_masses({.draws = pilot_draws, .seed = seed}, alone));
    const Interval inner = widened(range, -rim), wider = overlap(widened(range, 0.5), walls);
    const bool low = range.low > walls.low && below(law, inner.low) > negligible,
               high = range.high < walls.high && 1 - below(law, inner.high) > negligible;
    if (!low && !high) break;
    range = {low ? wider.low : range.low, high ? wider.high : range.high};
  }
  return range;
}

double distance(const Forecast& coarse, const Forecast& fine) {
  double greatest = 0;
  for (std::size_t i = 0; i < coarse.edges.size(); ++i)
    greatest = std::max(greatest, std::abs(coarse.probability[i] - below(fine, coarse.edges[i])));
  return greatest;
}

/// Turns a grid round the circle, and its masses with it, until their circular mean is central.
void centre(ProcessGrid& grid, ArrayXd& mass) {
  const double period = grid.domain.period, radians = 2 * std::numbers::pi / period;
  std::complex<double> direction = 0;
  for (Index i = 0; i < mass.size(); ++i)
    direction += mass[i] * std::polar(1.0, radians * grid.x[i]);
  const double opposite = wrapped(std::arg(-direction) / radians, grid.x.front(), period);
  const std::size_t first = locate(grid.x, opposite).cell;
  std::rotate(mass.begin(), mass.begin() + first, mass.end());
  for (std::size_t i = 1; i <= first; ++i) grid.x.push_back(grid.x[i] + period);
  grid.x.erase(grid.x.begin(), grid.x.begin() + first);
}

void warn_of_extrapolation(const Fit& fit, Forecast& law) {
  const double beyond = (fit.low_wall ? 0 : below(law, fit.support.low)) +
                        (fit.high_wall ? 0 : 1 - below(law, fit.support.high));
  if (fit.period || beyond < telling_share) return;
  law.warnings.push_back(message(
      std::round(100 * beyond), "% of the forecast lies beyond the data, which covers x from ",
      position(fit, fit.support.low), " to ", position(fit, fit.support.high),
      "; the curves there are extrapolated"));
}

}  // namespace

double Forecast::quantile(double q) const {
  if (!(q >= 0 && q <= 1)) refuse("q must lie between 0 and 1, not ", q);
  return locate(probability, q).of(edges.data());
}

double Forecast::density(double x) const {
  if (period) x = wrapped(x, edges.front(), *period);
  if (!(x >= edges.front() && x <= edges.back())) return std::isnan(x) ? x : 0;
  // Linear between the middles of the cells.
  const auto middle = [&](std::size_t i) { return (edges[i] + edges[i + 1]) / 2; };
  const auto height = [&](std::size_t i) {
    return (probability[i + 1] - probability[i]) / (edges[i + 1] - edges[i]);
  };
  const auto [cell, share] = locate(edges, x);
  const std::size_t other = share < 0.5 ? cell - 1 : cell + 1;
  if (other >= edges.size() - 1) return height(cell);
  return std::lerp(height(cell), height(other),
                   (x - middle(cell)) / (middle(other) - middle(cell)));
}

Forecast forecast(const Fit& fit, double x0, double horizon, const Uncertainty& uncertainty,
                  const Execution& execution) {
  validate(fit);
  check_uncertainty(uncertainty);
  if (!(horizon > 0 && std::isfinite(horizon)))
    refuse("horizon must be positive and finite, not ", horizon);
  x0 = checked_point(fit, "x0", x0);
  const Interval range = find_range(fit, x0, horizon, uncertainty.seed);

  std::size_t cells = fewest_cells, steps = fewest_steps;
  const auto solver_for = [&](std::size_t its_cells, std::size_t its_steps) {
    return Solver(fit, x0, horizon, range, its_cells, its_steps);
  };
  bool resolved = false;
  while (!resolved) {
    const Forecast now = solver_for(cells, steps).median_law();
    const double in_space = distance(now, solver_for(2 * cells, steps).median_law());
    const double in_time = distance(now, solver_for(cells, 2 * steps).median_law());
    resolved = in_space + in_time < settled;
    std::size_t& coarser = in_space > in_time ? cells : steps;
    if (resolved || coarser == (in_space > in_time ? most_cells : most_steps)) break;
    coarser *= 2;
  }

  Solver solver = solver_for(cells, steps);
  ArrayXd mass = solver.mean_masses(uncertainty, execution);
  if (solver.grid.domain.period > 0) centre(solver.grid, mass);
  Forecast law = solver.law(mass);
  law.period = fit.period;
  const double shift = in_turn(fit, law.mean) - law.mean;
  law.mean += shift;
  for (double& edge : law.edges) edge += shift;
  warn_of_extrapolation(fit, law);
  if (!resolved)
    law.warnings.emplace_back(
        "the drift carries x so far beside the noise that the forecast is too wide; use simulated "
        "paths instead");
  return law;
}

}  // namespace driftgp
