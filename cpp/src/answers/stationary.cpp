// The stationary density and the potential.
#include <algorithm>
#include <cmath>
#include <limits>

#include "answers/densities.hpp"
#include "support/interval.hpp"

namespace driftgp {

using namespace detail;

namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// How far the band of log p lies from the median curves' log p, at each point of `grid`.
struct Margins {
  std::vector<double> grid, low, high;

  Margins(const Fit& fit, const Uncertainty& uncertainty, const Execution& execution) {
    const LogDensities law(fit, fit.domain, uncertainty, execution);
    grid = law.x();
    for (std::size_t i = 0; i < grid.size(); ++i) {
      const Interval band =
          law.interval(0, uncertainty.level, [i](const double* log_p) { return log_p[i]; });
      low.push_back(band.low), high.push_back(band.high);
    }
  }
};

Profile log_density_profile(const Fit& fit, std::span<const double> x,
                            const std::optional<Uncertainty>& uncertainty,
                            const Execution& execution) {
  validate(fit);
  if (uncertainty) check_uncertainty(*uncertainty);
  const LogDensities law(fit, fit.domain);
  Profile profile;
  profile.value.reserve(x.size());
  for (const double given : x) {
    const double point = in_turn(fit, given);
    const bool outside = point < fit.domain.low || point > fit.domain.high;
    profile.value.push_back(outside ? -infinity : locate(law.x(), point).of(law.median()));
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
