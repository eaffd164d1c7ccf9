// Mean first-passage times.
//
// With s the distance from the reflecting end behind the start, T = ∫ M ds from start to target,
// where M′ = (2 / b²)(1 - a M) and M = 0 at that end. Each cell is solved exactly for the a and b
// at its middle, which stays right however small b is.
#include <algorithm>
#include <cmath>
#include <limits>

#include "answers/circle.hpp"
#include "answers/decay.hpp"
#include "answers/landscape.hpp"
#include "support/circle.hpp"
#include "support/interval.hpp"
#include "support/message.hpp"

namespace driftgp {

using namespace detail;

namespace {

constexpr std::size_t fine_cells = 2048, band_cells = 128;

/// The share of a passage, or of its time, from which it rests on a region without data.
constexpr double telling_share = 0.1;

std::vector<double> grid_from(const Fit& fit, double from, double to, std::size_t cells) {
  auto grid = adapted_grid(fit, {std::min(from, to), std::max(from, to)}, cells);
  if (to < from) std::ranges::reverse(grid);
  return grid;
}

/// `cells` cells from the end behind the start to the start, and as many on to the target.
struct Route {
  std::size_t cells;
  std::vector<double> edges, middles;

  Route(const Fit& fit, double back, double start, double target, std::size_t count)
      : cells(count) {
    for (const auto& [from, to] : {std::pair{back, start}, {start, target}}) {
      const auto leg = grid_from(fit, from, to, cells);
      edges.insert(edges.end(), leg.begin() + !edges.empty(), leg.end());
    }
    middles = midpoints(edges);
  }

  /// The mean time spent in those cells whose middle satisfies `counts`.
  double time(const double* a, const double* b, const auto& counts) const {
    double m = 0, total = 0;
    for (std::size_t i = 0; i < middles.size(); ++i) {
      const double step = edges[i + 1] - edges[i], inflow = 2 * step / b[i] / b[i];
      const double source = counts(middles[i]) * std::abs(inflow);
      const Decay decay(a[i] * inflow);
      if (i >= cells) total += std::abs(step) * (m * decay.mean + source * decay.ramp);
      m = m * decay.end + source * decay.mean;
      if (std::isinf(m)) return m;
    }
    return total;
  }

  double time(const Curves& curves, std::size_t row = 0) const {
    return time(curves.a(row), curves.b(row), [](double) { return true; });
  }

  /// Whether x can wander off behind the start, so that only the reflecting end brings it back.
  bool leaks(const Fit& fit, const Curves& curves, std::size_t row = 0) const {
    const bool open = !(edges.front() < edges.back() ? fit.low_wall : fit.high_wall);
    const std::span x(middles.data(), cells);
    std::vector<double> log_p(cells);
    if (open) log_density(x, curves.a(row), curves.b(row), log_p.data());
    return open && piles_up(fit, x, log_p.data(), 0);
  }
};

constexpr const char* never =
    "the drift runs so strongly against this passage that it never happens";

/// The two ways round from a start to the copies of the target on either side of it.
struct WaysRound {
  std::vector<double> down, up, middles;

  WaysRound(const Fit& fit, double start, Interval targets, std::size_t cells)
      : down(grid_from(fit, targets.low, start, cells)),
        up(grid_from(fit, targets.high, start, cells)),
        middles(midpoints(down)) {
    std::ranges::copy(midpoints(up), std::back_inserter(middles));
  }

  /// The mean time, and the probability of arriving downwards.
  std::pair<double, double> passage(const Curves& curves, std::size_t row = 0) const {
    const std::size_t cells = down.size() - 1;
    const Way low(down, curves.a(row), curves.b(row)),
        high(up, curves.a(row) + cells, curves.b(row) + cells);
    const double ease = low.ease + high.ease;
    return {(low.delay + high.delay) / ease, low.ease / ease};
  }
};

PassageTime passage_on_circle(const Fit& fit, double start, double target,
                              const Uncertainty& uncertainty, const Execution& execution) {
  const double period = *fit.period;
  if (std::abs(shortest_way(target - start, period)) < 1e-12 * period) return {};
  const Interval targets =
      target < start ? Interval{target, target + period} : Interval{target - period, target};
  const WaysRound fine(fit, start, targets, fine_cells), coarse(fit, start, targets, band_cells);
  const auto [time, downwards] = fine.passage(Curves(fit, fine.middles));
  const Curves draws(fit, coarse.middles, uncertainty, execution);
  std::vector<double> times(uncertainty.draws);
  for (std::size_t row = 0; row < times.size(); ++row)
    times[row] = coarse.passage(draws, row).first;
  PassageTime result{time, scaled_interval(time, coarse.passage(Curves(fit, coarse.middles)).first,
                                           times, uncertainty.level)};

  if (std::isinf(time)) result.warnings.push_back(never);
  for (const Interval empty : voids(fit)) {
    const double share = crosses(fit, {targets.low, start}, empty) * downwards +
                         crosses(fit, {start, targets.high}, empty) * (1 - downwards);
    if (share > telling_share) result.warnings.push_back(rests_on(fit, "the passage time", empty));
  }
  return result;
}

}  // namespace

PassageTime passage_time(const Fit& fit, double start, double target,
                         const Uncertainty& uncertainty, const Execution& execution) {
  validate(fit);
  check_uncertainty(uncertainty);
  start = checked_point(fit, "start", start);
  target = checked_point(fit, "target", target);
  if (start == target) return {};
  if (fit.period) return passage_on_circle(fit, start, target, uncertainty, execution);
  const double back = target > start ? fit.domain.low : fit.domain.high;
  const Route fine(fit, back, start, target, fine_cells),
      coarse(fit, back, start, target, band_cells);
  const Curves median(fit, fine.middles), draws(fit, coarse.middles, uncertainty, execution);
  PassageTime result{fine.time(median)};

  std::vector<double> times(uncertainty.draws);
  double leaking = 0;
  for (std::size_t row = 0; row < times.size(); ++row) {
    times[row] = coarse.time(draws, row);
    leaking += coarse.leaks(fit, draws, row);
  }
  leaking /= times.size();
  result.interval = scaled_interval(result.value, coarse.time(Curves(fit, coarse.middles)), times,
                                    uncertainty.level);

  const char* away = target > start ? "below" : "above";
  if (leaking > denying_share) {
    result.value = std::numeric_limits<double>::quiet_NaN();
    result.interval.high = infinity;
    result.warnings.push_back(message(
        "the mean passage time is unknown and may be infinite: the fitted drift does not keep x "
        "from wandering off ",
        away, " the data. Only the low end of the interval holds"));
  } else if (leaking > doubtful_share) {
    result.interval.high = infinity;
    result.warnings.push_back(message("the mean passage time may be infinite: in ",
                                      std::round(100 * leaking),
                                      "% of the posterior, the drift "
                                      "does not keep x from wandering off ",
                                      away, " the data"));
  } else if (std::isinf(result.value)) {
    result.warnings.push_back(never);
  }

  for (const auto [low, high] : regions_without_data(fit)) {
    const bool crossed =
        crosses(fit, {std::min(start, target), std::max(start, target)}, {low, high});
    const auto inside = [low = low, high = high](double x) { return x > low && x < high; };
    if (!crossed && !(fine.time(median.a(), median.b(), inside) > telling_share * result.value))
      continue;
    result.warnings.push_back(rests_on(fit, "the passage time", {low, high}));
  }
  return result;
}

}  // namespace driftgp
