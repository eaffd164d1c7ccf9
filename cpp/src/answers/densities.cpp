#include "answers/densities.hpp"

#include <algorithm>
#include <cmath>

#include "support/message.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr std::size_t fine_cells = 4096, band_cells = 192;
/// Confinement is a share of draws, which a coarse grid and a few hundred draws give well enough.
constexpr std::size_t confinement_cells = 96, confinement_draws = 200;
/// Keeps the density of a bin from underflowing, so that the bin still has a mean.
constexpr double least_log_density = -500;
/// A side of a gap in the data with less than this share of the samples hardly affects an answer.
constexpr double negligible_side = 0.01;

/// Whether x stays within open ends, judged on fixed draws so that every answer agrees.
bool is_confined(const Fit& fit, std::vector<std::string>& warnings, const Execution& execution) {
  const std::vector<double> x = adapted_grid(fit, fit.domain, confinement_cells);
  std::vector<double> log_p(x.size());
  const auto escapes = [&](const Curves& curves, std::size_t row) {
    log_density(x, curves.a(row), curves.b(row), log_p.data());
    return (!fit.low_wall && piles_up(fit, x, log_p.data(), 0)) ||
           (!fit.high_wall && piles_up(fit, x, log_p.data(), x.size() - 1));
  };
  // Noise can leave the drift unknown at the ends, of a recording that has plainly kept its range.
  if (fit.measurement_noise > 0 && !resembles_walk(fit) && !escapes(Curves(fit, x), 0)) return true;
  const Uncertainty fixed{.draws = confinement_draws};
  const Curves draws(fit, x, fixed, execution);
  double share = 0;
  for (std::size_t row = 0; row < fixed.draws; ++row) share += escapes(draws, row);
  share /= fixed.draws;

  if (share > denying_share || escapes(Curves(fit, x), 0)) {
    warnings.push_back(
        "the fit has no stationary density: its drift does not hold x within the range of the "
        "data, as with a random walk or a trend. Remove the trend, or record for longer");
    return false;
  }
  if (share > doubtful_share) {
    warnings.push_back(message("there may be no stationary density: in ", std::round(100 * share),
                               "% of the posterior, the drift does not hold x within the range of "
                               "the data. Record for longer"));
  }
  return true;
}

}  // namespace

LogDensities::LogDensities(const Fit& fit, Interval range)
    : x_(adapted_grid(fit, range, fine_cells)), rows_(x_.size()) {
  set_row(fit, Curves(fit, x_), 0, rows_.data());
}

LogDensities::LogDensities(const Fit& fit, Interval range, const Uncertainty& uncertainty,
                           const Execution& execution)
    : x_(adapted_grid(fit, range, band_cells)), rows_(x_.size() * (uncertainty.draws + 1)) {
  set_row(fit, Curves(fit, x_), 0, rows_.data());
  const Curves curves(fit, x_, uncertainty, execution);
  parallel_ranges(draws(), 128, execution, [&](std::size_t first, std::size_t last) {
    for (std::size_t row = first; row < last; ++row)
      set_row(fit, curves, row, &rows_[(row + 1) * x_.size()]);
  });
}

void LogDensities::set_row(const Fit& fit, const Curves& curves, std::size_t row,
                           double* out) const {
  log_density(fit, x_, curves.a(row), curves.b(row), out);
  double mass = 0;
  for (std::size_t i = 0, last = x_.size() - 1; i <= last; ++i)
    mass += std::exp(out[i]) * (x_[std::min(i + 1, last)] - x_[i - (i > 0)]) / 2;
  const double level = std::log(mass);
  for (std::size_t i = 0; i < x_.size(); ++i) out[i] -= level;
}

std::vector<Bin> unforced_bins(const Fit& fit) {
  std::vector<Bin> bins = fit.bins;
  if (!fit.forced) return bins;
  constexpr int points = 16;  // in each bin
  const LogDensities law(fit, fit.domain);
  for (Bin& bin : bins) {
    const double spacing = (bin.high - bin.low) / points;
    double mass = 0, moment = 0;
    for (int i = 0; i < points; ++i) {
      const double x = bin.low + (i + 0.5) * spacing;
      const double density =
          std::exp(std::max(locate(law.x(), x).of(law.median()), least_log_density));
      mass += density, moment += density * x;
    }
    bin.x = moment / mass;
    bin.count = fit.report.increments * mass * spacing, bin.time = bin.count * fit.step;
  }
  return bins;
}

bool settles(const Fit& fit, std::vector<std::string>& warnings, const Execution& execution) {
  if (!fit.period && !is_confined(fit, warnings, execution)) return false;
  double total = 0;
  for (const Bin& bin : fit.bins) total += bin.count;
  std::vector<Interval> holes = voids(fit);
  if (fit.period && holes.size() == 1) holes.clear();  // Its two sides meet the other way round.
  for (const Interval empty : holes) {
    double below = 0;
    for (const Bin& bin : fit.bins) below += bin.x < empty.high ? bin.count : 0;
    if (std::min(below, total - below) < negligible_side * total) continue;
    warnings.push_back(message("there is no data between x = ", position(fit, empty.low), " and ",
                               position(fit, empty.high),
                               ", so the weights of the two sides are a guess of the prior"));
  }
  return true;
}

}  // namespace driftgp::detail
