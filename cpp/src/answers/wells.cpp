// The wells of the potential, and the barriers between them.
//
// A peak of the median density is real in a draw that is higher there than at the troughs on either
// side. Doubtful peaks are merged into their neighbours, the least probable first.
#include <algorithm>
#include <cmath>

#include "answers/densities.hpp"
#include "support/circle.hpp"
#include "support/interval.hpp"

namespace driftgp {

using namespace detail;

namespace {

std::size_t lowest(const double* log_p, std::size_t first, std::size_t last) {
  return std::min_element(log_p + first, log_p + last + 1) - log_p;
}

/// The domain or, for a phase, the turn from the deepest trough.
Interval range_of_wells(const Fit& fit) {
  if (!fit.period) return fit.domain;
  const LogDensities law(fit, fit.domain);
  const double cut = law.x()[lowest(law.median(), 0, law.x().size() - 1)];
  return {cut, cut + *fit.period};
}

/// Indices of the coarse grid. A peak on a wall is its own trough on that side.
struct Basin {
  std::size_t low, peak, high;
};

std::vector<Basin> basins_of(std::span<const std::size_t> peaks, const LogDensities& law) {
  std::vector<Basin> basins;
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    const std::size_t before = i > 0 ? peaks[i - 1] : 0,
                      after = i + 1 < peaks.size() ? peaks[i + 1] : law.x().size() - 1;
    basins.push_back(
        {lowest(law.median(), before, peaks[i]), peaks[i], lowest(law.median(), peaks[i], after)});
  }
  return basins;
}

double probability(const LogDensities& law, Basin basin) {
  double agreeing = 0;
  for (std::size_t row = 0; row < law.draws(); ++row) {
    const double* log_p = law.draw(row);
    agreeing += log_p[basin.peak] >= std::max(log_p[basin.low], log_p[basin.high]);
  }
  return agreeing / law.draws();
}

std::vector<Basin> find_basins(const Fit& fit, const LogDensities& law, double min_probability) {
  const double* log_p = law.median();
  const std::size_t last = law.x().size() - 1;
  std::vector<std::size_t> peaks;
  for (std::size_t i = 0; i <= last; ++i) {
    const bool rises = i > 0 ? log_p[i] > log_p[i - 1] : fit.low_wall;
    const bool falls = i < last ? log_p[i] >= log_p[i + 1] : fit.high_wall;
    const bool in_data = fit.period || i == 0 || i == last || contains(fit.support, law.x()[i]);
    if (rises && falls && in_data) peaks.push_back(i);
  }
  while (true) {
    std::vector<Basin> basins = basins_of(peaks, law);
    const auto weakest =
        std::ranges::min_element(basins, {}, [&](Basin basin) { return probability(law, basin); });
    if (basins.empty() || probability(law, *weakest) >= min_probability) return basins;
    // Of the two peaks about its more doubtful trough, the lower one goes.
    const auto [low, peak, high] = *weakest;
    const std::size_t own = weakest - basins.begin();
    const std::size_t other =
        probability(law, {low, peak, peak}) < probability(law, {peak, peak, high}) ? own - 1
                                                                                   : own + 1;
    peaks.erase(peaks.begin() +
                (other < peaks.size() && log_p[peaks[other]] < log_p[peak] ? other : own));
  }
}

/// Where log p is highest within the range, between the points of the grid.
double summit(std::span<const double> x, const double* log_p, Interval range) {
  const std::size_t first = std::ranges::lower_bound(x, range.low) - x.begin();
  const std::size_t stop = std::ranges::upper_bound(x, range.high) - x.begin();
  if (stop <= first) return range.low;
  const std::size_t i = std::max_element(log_p + first, log_p + stop) - log_p;
  if (i == first || i + 1 == stop) return x[i];
  const double rise = (log_p[i] - log_p[i - 1]) / (x[i] - x[i - 1]),
               fall = (log_p[i] - log_p[i + 1]) / (x[i + 1] - x[i]);
  return rise + fall > 0 ? (x[i - 1] + x[i] + (x[i + 1] - x[i - 1]) * rise / (rise + fall)) / 2
                         : x[i];
}

double mass_within(std::span<const double> x, const double* log_p, Interval range) {
  double mass = 0, left = NAN;
  for (std::size_t i = locate(x, range.low).cell; i + 1 < x.size() && x[i] < range.high; ++i) {
    const double right = std::exp(log_p[i + 1]);
    if (std::isnan(left)) left = std::exp(log_p[i]);
    mass += (left + right) / 2 * width(overlap({x[i], x[i + 1]}, range));
    left = right;
  }
  return mass;
}

/// The least log p from `from` up to `to`.
double deepest(std::span<const double> x, const double* log_p, double from, double to) {
  const Place first = locate(x, from), last = locate(x, to);
  const double ends = std::min(first.of(log_p), last.of(log_p));
  return first.cell == last.cell ? ends
                                 : std::min(ends, log_p[lowest(log_p, first.cell + 1, last.cell)]);
}

}  // namespace

Wells wells(const Fit& fit, double min_probability, const Uncertainty& uncertainty,
            const Execution& execution) {
  validate(fit);
  check_uncertainty(uncertainty);
  check_probability(min_probability);
  Wells result;
  if (!settles(fit, result.warnings, execution)) return result;
  const Interval range = range_of_wells(fit);
  const LogDensities fine(fit, range), coarse(fit, range, uncertainty, execution);
  const std::vector<double>& x = coarse.x();
  const std::vector<Basin> basins = find_basins(fit, coarse, min_probability);

  const auto fine_trough = [&](std::size_t i) {
    const auto cell = [&](std::size_t near) { return locate(fine.x(), x[near]).cell; };
    return fine.x()[lowest(fine.median(), cell(i - (i > 0)), cell(std::min(i + 1, x.size() - 1)))];
  };

  for (const Basin& basin : basins) {
    const Interval between{x[basin.low], x[basin.high]};
    // The outer wells take the tails too, so that the masses add up to one.
    const Interval own{&basin == &basins.front() ? range.low : fine_trough(basin.low),
                       &basin == &basins.back() ? range.high : fine_trough(basin.high)};
    Well& well = result.wells.emplace_back();
    well.x = summit(fine.x(), fine.median(), between);
    well.interval = coarse.interval(well.x, uncertainty.level,
                                    [&](const double* log_p) { return summit(x, log_p, between); });
    well.interval = overlap(well.interval, between);
    well.mass = std::min(mass_within(fine.x(), fine.median(), own), 1.0);
    well.mass_interval =
        overlap(coarse.interval(well.mass, uncertainty.level,
                                [&](const double* log_p) { return mass_within(x, log_p, own); }),
                {0, 1});
    well.probability = probability(coarse, basin);
    move_into_turn(fit, well.x, well.interval);
  }
  std::ranges::sort(result.wells, {}, &Well::x);
  return result;
}

Answer barrier(const Fit& fit, double start, double target, const Uncertainty& uncertainty,
               const Execution& execution) {
  validate(fit);
  check_uncertainty(uncertainty);
  start = checked_point(fit, "start", start);
  target = checked_point(fit, "target", target);
  // On the turn from the start, one way leads up to the target and the other down from its far end.
  const Interval range = fit.period ? Interval{start, start + *fit.period} : fit.domain;
  if (fit.period) target = wrapped(target, start, *fit.period);
  const Interval way{std::min(start, target), std::max(start, target)},
      other_way{target, range.high};
  const auto climb = [&](std::span<const double> x, const double* log_p, Interval path) {
    return locate(x, start).of(log_p) - deepest(x, log_p, path.low, path.high);
  };
  const auto least_climb = [&](std::span<const double> x, const double* log_p) {
    return std::max(
        0.0, std::min(climb(x, log_p, way), fit.period ? climb(x, log_p, other_way) : infinity));
  };

  const LogDensities fine(fit, range), coarse(fit, range, uncertainty, execution);
  Answer result{least_climb(fine.x(), fine.median())};
  result.interval = coarse.interval(result.value, uncertainty.level, [&](const double* log_p) {
    return least_climb(coarse.x(), log_p);
  });
  result.interval.low = std::max(result.interval.low, 0.0);

  const bool goes_round =
      fit.period && climb(fine.x(), fine.median(), other_way) < climb(fine.x(), fine.median(), way);
  for (const Interval empty : regions_without_data(fit))
    if (crosses(fit, goes_round ? other_way : way, empty))
      result.warnings.push_back(rests_on(fit, "the barrier", empty));
  return result;
}

}  // namespace driftgp
