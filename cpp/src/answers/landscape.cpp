#include "answers/landscape.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "answers/circle.hpp"
#include "curve/warp.hpp"
#include "support/interval.hpp"
#include "support/message.hpp"
#include "support/normal.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

const Warp& warp_of(const Fit& fit) {
  const Warp& warp = fit.drift.posterior().warp;
  return warp.width > 0 ? warp : fit.diffusion.posterior().warp;
}

}  // namespace

bool is_turn(const Fit& fit, Interval range) {
  return fit.period && spans_turn(range, *fit.period);
}

double in_turn(const Fit& fit, double x) {
  return fit.period ? wrapped(x, fit.domain.low, *fit.period) : x;
}

void move_into_turn(const Fit& fit, double& x, Interval& interval) {
  const double shift = in_turn(fit, x) - x;
  x = in_turn(fit, x);
  interval = {std::min(interval.low + shift, x), std::max(interval.high + shift, x)};
}

std::vector<double> adapted_grid(const Fit& fit, Interval range, std::size_t cells) {
  constexpr std::size_t pilot_cells = 2048;
  const Warp& warp = warp_of(fit);
  const double first = to_warped(warp, range.low), last = to_warped(warp, range.high);
  const auto point = [&](double cell) {
    return std::clamp(from_warped(warp, std::lerp(first, last, cell / pilot_cells)), range.low,
                      range.high);
  };
  std::vector<double> pilot(pilot_cells + 1), log_p(pilot.size()), mass(pilot.size());
  for (std::size_t i = 0; i <= pilot_cells; ++i) pilot[i] = point(i);
  const Curves curves(fit, pilot);
  log_density(fit, pilot, curves.a(), curves.b(), log_p.data());
  // The fourth root of a bell is twice as wide, so its flanks are resolved too.
  for (std::size_t i = 0; i < pilot_cells; ++i)
    mass[i + 1] = mass[i] + std::exp(std::max(log_p[i], log_p[i + 1]) / 4);
  const double total = mass.back();
  if (!(total > 0)) refuse("the fit is not valid: its diffusion vanishes or its drift overflows");
  for (std::size_t i = 0; i <= pilot_cells; ++i)
    mass[i] = (mass[i] / total + static_cast<double>(i) / pilot_cells) / 2;

  std::vector<double> grid(cells + 1);
  for (std::size_t i = 1; i < cells; ++i) {
    const Place place = locate(mass, static_cast<double>(i) / cells);
    grid[i] = point(place.cell + place.share);
  }
  grid.front() = range.low;
  grid.back() = range.high;
  return grid;
}

std::vector<double> midpoints(std::span<const double> x) {
  std::vector<double> middle(x.size() - 1);
  for (std::size_t i = 0; i < middle.size(); ++i) middle[i] = x[i] + (x[i + 1] - x[i]) / 2;
  return middle;
}

Curves::Curves(const Fit& fit, std::span<const double> x)
    : points_(x.size()), a_(points_), b_(points_) {
  fit.drift.value(x, a_, alone);
  fit.diffusion.value(x, b_, alone);
}

Curves::Curves(const Fit& fit, std::span<const double> x, const Uncertainty& uncertainty,
               const Execution& execution)
    : points_(x.size()), a_(points_ * uncertainty.draws), b_(a_.size()) {
  fit.drift.sample(x, uncertainty.draws, uncertainty.seed, a_, execution);
  fit.diffusion.sample(x, uncertainty.draws, uncertainty.seed, b_, execution);

  // Where the data fixes the landscape a is in proportion to b², of which the Gaussian draws of a
  // have only the first order. `tie` is the power of b² that a follows.
  const Curves median(fit, x);
  std::vector<double> changes(b_.size());
  double shared = 0, squares = 1e-300;
  for (std::size_t k = 0; k < b_.size(); ++k) {
    const double a = median.a_[k % points_], b = median.b_[k % points_];
    const double expected = a / b / b * (changes[k] = 2 * std::log(b_[k] / b));
    // The steep ends, where there is little data, must not outweigh the rest.
    const double weight = 1 / (1 + std::pow(a / b / b * width(fit.support) / 20, 2));
    shared += weight * expected * (a_[k] - a) / b / b, squares += weight * expected * expected;
  }
  const double tie = std::clamp(shared / squares, 0.0, 1.0);
  for (std::size_t k = 0; tie > 0 && k < a_.size(); ++k)
    a_[k] = (a_[k] - median.a_[k % points_] * tie * changes[k]) * std::exp(tie * changes[k]);
}

void log_density(std::span<const double> x, const double* a, const double* b, double* out) {
  double integral = 0, previous = 0, peak = -infinity;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double ratio = a[i] / b[i] / b[i];
    if (i > 0) integral += (previous + ratio) * (x[i] - x[i - 1]);
    previous = ratio;
    out[i] = integral - 2 * std::log(b[i]);
    peak = std::max(peak, out[i]);
  }
  for (std::size_t i = 0; i < x.size(); ++i) out[i] -= peak;
}

void log_density(const Fit& fit, std::span<const double> x, const double* a, const double* b,
                 double* out) {
  is_turn(fit, {x.front(), x.back()}) ? log_density_on_circle(x, a, b, out)
                                      : log_density(x, a, b, out);
}

bool piles_up(const Fit& fit, std::span<const double> x, const double* log_p, std::size_t end) {
  // A power law is a density only if it falls in log x, so compare in the prior's coordinate.
  const Warp& warp = warp_of(fit);
  constexpr double fallen = 10;  // The factor by which a density must fall from its peak to an end.
  const double height = fallen * std::exp(log_p[end]) * gain(warp, x[end]);
  const std::size_t peak = std::max_element(log_p, log_p + x.size()) - log_p;
  return height > std::exp(log_p[peak]) * gain(warp, x[peak]);
}

bool resembles_walk(const Fit& fit) {
  // One walk in forty has less variance, and hardly one in a hundred a greater ∫ a² / b² dt.
  constexpr double least_variance = 0.0303, greatest_signal = 14;
  if (fit.period || fit.forced) return false;
  double z = 0, time = 0, sum = 0, squares = 0, signal = 0;
  for (std::size_t i = 0; i < fit.bins.size(); ++i) {
    const Bin& bin = fit.bins[i];
    const double before = fit.bins[i - (i > 0)].x;
    z += (bin.x - before) / fit.diffusion((bin.x + before) / 2);
    time += bin.time, sum += bin.time * z, squares += bin.time * z * z;
    signal += bin.time * std::pow(fit.drift(bin.x) / fit.diffusion(bin.x), 2);
  }
  const double duration = fit.report.increments * fit.step / fit.lag;
  const double variance = squares / time - sum / time * (sum / time);
  return variance > least_variance * duration && signal / time * duration < greatest_signal;
}

std::vector<Interval> voids(const Fit& fit) {
  constexpr double least_share = 0.05;  // Of the data's range. The prior bridges a narrower gap.
  const Warp& warp = warp_of(fit);
  const auto warped_width = [&](Interval range) {
    return to_warped(warp, range.high) - to_warped(warp, range.low);
  };
  const auto reach = [&](const Bin& bin) { return 2 * fit.diffusion(bin.x) * std::sqrt(fit.step); };
  std::vector<Interval> found;
  const std::size_t count = fit.bins.size();
  for (std::size_t i = 1; i < count + fit.period.has_value(); ++i) {
    const Bin &below = fit.bins[i - 1], &above = fit.bins[i % count];
    const Interval empty{below.high, above.low + (i == count ? *fit.period : 0)};
    if (warped_width(empty) > least_share * warped_width(fit.support) &&
        width(empty) > reach(below) + reach(above))
      found.push_back(empty);
  }
  return found;
}

std::vector<Interval> regions_without_data(const Fit& fit) {
  std::vector<Interval> regions = voids(fit);
  if (!fit.period && !fit.low_wall) regions.push_back({fit.domain.low, fit.support.low});
  if (!fit.period && !fit.high_wall) regions.push_back({fit.support.high, fit.domain.high});
  std::erase_if(regions, [](Interval region) { return width(region) <= 0; });
  return regions;
}

bool crosses(const Fit& fit, Interval path, Interval region) {
  if (!fit.period) return path.low < region.high && path.high > region.low;
  const double from = wrapped(region.low, path.low, *fit.period);
  return from < path.high || from + width(region) > path.low + *fit.period;
}

std::string rests_on(const Fit& fit, const char* answer, Interval region) {
  return message(answer, " rests on x from ", position(fit, region.low), " to ",
                 position(fit, region.high),
                 ", where there is no data and the curves are extrapolated");
}

void check_probability(double min_probability) {
  if (!(min_probability >= 0 && min_probability <= 1))
    refuse("min_probability must lie between 0 and 1, not ", min_probability);
}

void check_uncertainty(const Uncertainty& uncertainty) {
  check_level(uncertainty.level);
  constexpr std::size_t fewest = 20, most = 100'000;
  if (uncertainty.draws < fewest || uncertainty.draws > most)
    refuse("draws must lie between ", fewest, " and ", most, ", not ", uncertainty.draws);
}

double checked_point(const Fit& fit, const char* name, double x) {
  if (contains(fit.domain, in_turn(fit, x))) return in_turn(fit, x);
  refuse(name, " = ", position(fit, x), " lies beyond the data, which covers x from ",
         position(fit, fit.support.low), " to ", position(fit, fit.support.high));
}

Interval central_interval(std::span<double> values, double level) {
  // Of n draws, the k-th smallest leaves k / (n + 1) of the law below it.
  const double rank = std::round((1 - level) / 2 * (values.size() + 1));
  const std::size_t skipped = std::clamp<double>(rank, 1, (values.size() + 1) / 2) - 1;
  const auto low = values.begin() + skipped, high = values.end() - 1 - skipped;
  std::partial_sort(values.begin(), low + 1, values.end());
  const double lowest = *low;
  std::partial_sort(values.rbegin(), values.rbegin() + skipped + 1, values.rend(), std::greater{});
  return {lowest, *high};
}

Interval interval_about(double value, std::span<double> offsets, double level) {
  const auto [low, high] = central_interval(offsets, level);
  return {value + std::min(low, 0.), value + std::max(high, 0.)};
}

Interval scaled_interval(double value, double coarse, std::span<double> draws, double level) {
  const Interval band = central_interval(draws, level);
  const double grid_error = std::isnormal(value / coarse) ? value / coarse : 1;
  return {std::min(band.low * grid_error, value), std::max(band.high * grid_error, value)};
}

std::string position(const Fit& fit, double x) {
  const double offset = std::abs(x) / width(fit.support);
  const int extra = offset > 1 && offset < 1e14 ? std::ceil(std::log10(offset)) : 0;
  return message(std::setprecision(4 + extra), x);
}

}  // namespace driftgp::detail
