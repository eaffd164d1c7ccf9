// The stationary density and the potential.
#include <algorithm>
#include <cmath>
#include <limits>

#include "answers/landscape.hpp"
#include "support/interval.hpp"
#include "support/message.hpp"

namespace driftgp {

using namespace detail;

namespace {

constexpr std::size_t fine_cells = 4096, band_cells = 256;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// log p with ∫ p = 1.
void normal_log_density(const Fit& fit, std::span<const double> x, const Curves& curves,
                        std::size_t row, double* out) {
  log_density(fit, x, curves.a(row), curves.b(row), out);
  double mass = 0;
  for (std::size_t i = 0, last = x.size() - 1; i <= last; ++i)
    mass += std::exp(out[i]) * (x[std::min(i + 1, last)] - x[i - (i > 0)]) / 2;
  const double level = std::log(mass);
  for (std::size_t i = 0; i < x.size(); ++i) out[i] -= level;
}

/// Whether x stays within open ends, judged on fixed draws so that every answer agrees.
bool is_confined(const Fit& fit, std::vector<std::string>& warnings, const Execution& execution) {
  const std::vector<double> x = adapted_grid(fit, fit.domain, 96);
  std::vector<double> log_p(x.size());
  const auto escapes = [&](const Curves& curves, std::size_t row) {
    log_density(x, curves.a(row), curves.b(row), log_p.data());
    return (!fit.low_wall && piles_up(fit, x, log_p.data(), 0)) ||
           (!fit.high_wall && piles_up(fit, x, log_p.data(), x.size() - 1));
  };
  const Uncertainty fixed{.draws = 200};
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

/// Whether there is a stationary density.
bool settles(const Fit& fit, std::vector<std::string>& warnings, const Execution& execution) {
  if (!fit.period && !is_confined(fit, warnings, execution)) return false;
  double total = 0;
  for (const Bin& bin : fit.bins) total += bin.count;
  std::vector<Interval> holes = voids(fit);
  if (fit.period && holes.size() == 1) holes.clear();  // Its two sides meet the other way round.
  for (const Interval empty : holes) {
    double below = 0;
    for (const Bin& bin : fit.bins) below += bin.x < empty.high ? bin.count : 0;
    if (std::min(below, total - below) < 0.01 * total) continue;
    warnings.push_back(message("there is no data between x = ", position(fit, empty.low), " and ",
                               position(fit, empty.high),
                               ", so the weights of the two sides are a guess of the prior"));
  }
  return true;
}

/// How far the band of log p lies from the median curves' log p, at each point of `grid`. The error
/// of a coarse grid cancels in that difference.
struct Margins {
  std::vector<double> grid, low, high;

  Margins(const Fit& fit, const Uncertainty& uncertainty, const Execution& execution)
      : grid(adapted_grid(fit, fit.domain, band_cells)), low(grid.size()), high(grid.size()) {
    const std::size_t count = uncertainty.draws;
    const Curves draws(fit, grid, uncertainty, execution);
    std::vector<double> log_p(grid.size()), by_point(grid.size() * count);
    for (std::size_t row = 0; row < count; ++row) {
      normal_log_density(fit, grid, draws, row, log_p.data());
      for (std::size_t i = 0; i < grid.size(); ++i) by_point[i * count + row] = log_p[i];
    }
    normal_log_density(fit, grid, Curves(fit, grid), 0, log_p.data());
    for (std::size_t i = 0; i < grid.size(); ++i) {
      const Interval band = central_interval({&by_point[i * count], count}, uncertainty.level);
      low[i] = std::min(band.low - log_p[i], 0.);
      high[i] = std::max(band.high - log_p[i], 0.);
    }
  }
};

Profile log_density_profile(const Fit& fit, std::span<const double> x,
                            const std::optional<Uncertainty>& uncertainty,
                            const Execution& execution) {
  validate(fit);
  if (uncertainty) check_uncertainty(*uncertainty);
  const std::vector<double> grid = adapted_grid(fit, fit.domain, fine_cells);
  std::vector<double> log_p(grid.size());
  normal_log_density(fit, grid, Curves(fit, grid), 0, log_p.data());
  Profile profile;
  profile.value.reserve(x.size());
  for (const double given : x) {
    const double point = in_turn(fit, given);
    const bool outside = point < fit.domain.low || point > fit.domain.high;
    profile.value.push_back(outside ? -infinity : locate(grid, point).of(log_p.data()));
  }
  if (!uncertainty) return profile;
  const Margins margins(fit, *uncertainty, execution);
  profile.low = profile.high = profile.value;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const Place place = locate(margins.grid, in_turn(fit, x[i]));
    profile.low[i] += place.of(margins.low.data());
    profile.high[i] += place.of(margins.high.data());
  }
  return profile;
}

void transform(Profile& profile, const auto& function) {
  for (auto* values : {&profile.value, &profile.low, &profile.high})
    std::ranges::transform(*values, values->begin(), function);
}

}  // namespace

Profile density(const Fit& fit, std::span<const double> x,
                const std::optional<Uncertainty>& uncertainty, const Execution& execution) {
  Profile profile = log_density_profile(fit, x, uncertainty, execution);
  const bool exists = settles(fit, profile.warnings, execution);
  transform(profile, [exists](double log_p) { return exists ? std::exp(log_p) : not_a_number; });
  return profile;
}

Profile potential(const Fit& fit, std::span<const double> x,
                  const std::optional<Uncertainty>& uncertainty, const Execution& execution) {
  Profile profile = log_density_profile(fit, x, uncertainty, execution);
  settles(fit, profile.warnings, execution);
  transform(profile, std::negate{});
  profile.low.swap(profile.high);
  return profile;
}

}  // namespace driftgp
