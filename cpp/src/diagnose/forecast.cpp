#include "diagnose/forecast.hpp"

#include <algorithm>
#include <cmath>

#include "process/resolvent.hpp"

namespace driftgp::detail {

Forecast::Forecast(const Fit& fit, Interval durations)
    : chain_(fit), noise_(fit.measurement_noise), open_time_(fit.exposure * fit.step) {
  const std::vector<double>& x = chain_.x;
  const std::size_t last = x.size() - 1;
  std::vector<double> velocity(chain_.curves.a(), chain_.curves.a() + x.size());  // 𝓛x
  velocity[0] = chain_.up[0] * (x[1] - x[0]);
  velocity[last] = chain_.down[last] * (x[last - 1] - x[last]);

  std::vector<double> m(x.size()), v(x.size()), sensitivity(x.size());
  for (double s = 0; s <= durations.high;) {
    const double h = std::max(durations.low, s) / 16;
    const Resolvent step(chain_.down, chain_.up, h);
    for (std::size_t i = 0; i <= last; ++i) m[i] += h * velocity[i];
    step.solve(m.data());
    for (std::size_t i = 0; i <= last; ++i) {
      const std::size_t below = i - (i > 0), above = i + (i < last);
      sensitivity[i] = 1 + (m[above] - m[below]) / (x[above] - x[below]);
      v[i] += h * std::pow(chain_.curves.b()[i] * sensitivity[i], 2);
    }
    step.solve(v.data());
    durations_.push_back(s += h);
    for (std::size_t i = 0; i <= last; ++i) rates_.push_back({m[i] / s, v[i] / s, sensitivity[i]});
  }
}

Forecast::Moments Forecast::operator()(Place place, Place rung, double duration) const {
  const Moments* shorter = &rates_[rung.cell * chain_.x.size() + place.cell];
  const Moments* longer = shorter + chain_.x.size();
  const auto blend = [&](double Moments::* part) {
    const double first = shorter[0].*part + place.share * (shorter[1].*part - shorter[0].*part);
    const double second = longer[0].*part + place.share * (longer[1].*part - longer[0].*part);
    return first + rung.share * (second - first);
  };
  return {blend(&Moments::mean) * duration, blend(&Moments::variance) * duration,
          blend(&Moments::sensitivity)};
}

}  // namespace driftgp::detail
