#include "field/walker.hpp"

#include <algorithm>

#include "support/message.hpp"

namespace driftgp::detail::field {
namespace {

/// A substep is this share of the time in which the drift changes, or noise crosses the data.
constexpr double substep_share = 0.1;
constexpr double most_substeps = 1e5;

Point flow(Law& law, const Point& point) {
  const int driven = law.layout().driven_axis(0);
  const Point drift = law.drift(point.data());
  Point rate{};
  for (int i = 0; i < law.layout().variables; ++i)
    rate[i] = point[driven + i], rate[driven + i] = drift[i];
  return rate;
}

}  // namespace

std::size_t count_substeps(Law& law, double dt) {
  const FieldFit& fit = law.fit();
  const auto& [counts, means, spreads] = fit.occupancy;
  double total = 0, spreading = 0;
  for (std::size_t cell = 0; cell < counts.size(); ++cell) {
    const Point b = law.diffusion(&means[cell * law.layout().coordinates]);
    double fastest = 0;
    for (int i = 0; i < law.layout().variables; ++i)
      fastest = std::max(fastest, b[i] / fit.basis.scale[law.layout().driven_axis(i)]);
    total += counts[cell], spreading += counts[cell] * fastest * fastest;
  }
  const double rate = std::max(fit.coarseness / (fit.lag * fit.sampling.dt), spreading / total);
  const double substeps = std::ceil(dt * rate / substep_share);
  if (!(substeps <= most_substeps))
    refuse("dt = ", dt, " is too long for a field that changes within ", 1 / rate,
           "; check its unit");
  return std::max(substeps, 1.);
}

void advance(Law& law, Random& random, double dt, std::size_t substeps, const Point& goal,
             Point& state) {
  const Layout& layout = law.layout();
  const int d = layout.variables, driven = layout.driven_axis(0), size = driven + d;
  const double h = dt / substeps;
  for (std::size_t left = substeps; left > 0; --left) {
    const Small root = law.noise_root(state.data());
    const Point early = flow(law, state);
    for (int a = size; a < layout.coordinates; ++a)
      state[a] += wrapped(goal[a] - state[a], layout.axis_periods[a]) / left;
    Point next = state;
    for (int j = 0; j < d; ++j) {
      const double kick = std::sqrt(h) * random.normal();
      for (int i = j; i < d; ++i) next[driven + i] += root(i, j) * kick;
    }
    for (int a = 0; a < size; ++a) next[a] += h * early[a];
    const Point late = flow(law, next);
    for (int a = 0; a < size; ++a) next[a] += h * (late[a] - early[a]) / 2;

    // A step that leads further from the data is refused, and the velocity turns round.
    const double distance = law.distance_from_data(next);
    if (distance == 0 || distance < law.distance_from_data(state))
      state = next;
    else
      for (int a = 0; a < driven; ++a) state[driven + a] *= -1;
  }
}

}  // namespace driftgp::detail::field
