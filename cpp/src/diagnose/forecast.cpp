#include "diagnose/forecast.hpp"

#include <algorithm>
#include <cmath>

#include "process/resolvent.hpp"
#include "simulate/chain.hpp"

namespace driftgp::detail {

Forecast::Forecast(const Fit& fit, Interval durations) {
  const BirthDeathChain chain(fit);
  x_ = chain.x;
  const std::size_t last = x_.size() - 1;
  std::vector<double> velocity(chain.curves.a(), chain.curves.a() + x_.size());  // 𝓛x
  velocity[0] = chain.up[0] * (x_[1] - x_[0]);
  velocity[last] = chain.down[last] * (x_[last - 1] - x_[last]);

  std::vector<double> m(x_.size()), v(x_.size()), sensitivity(x_.size());
  for (double s = 0; s <= durations.high;) {
    const double h = std::max(durations.low, s) / 16;
    const Resolvent step(chain.down, chain.up, h);
    for (std::size_t i = 0; i <= last; ++i) m[i] += h * velocity[i];
    step.solve(m.data());
    for (std::size_t i = 0; i <= last; ++i) {
      const std::size_t below = i - (i > 0), above = i + (i < last);
      sensitivity[i] = 1 + (m[above] - m[below]) / (x_[above] - x_[below]);
      v[i] += h * std::pow(chain.curves.b()[i] * sensitivity[i], 2);
    }
    step.solve(v.data());
    durations_.push_back(s += h);
    for (std::size_t i = 0; i <= last; ++i) rates_.push_back({m[i] / s, v[i] / s, sensitivity[i]});
  }
}

Forecast::Moments Forecast::operator()(Place place, Place rung, double duration) const {
  const Moments* shorter = &rates_[rung.cell * x_.size() + place.cell];
  const Moments* longer = shorter + x_.size();
  const auto blend = [&](double Moments::* part) {
    const double first = shorter[0].*part + place.share * (shorter[1].*part - shorter[0].*part);
    const double second = longer[0].*part + place.share * (longer[1].*part - longer[0].*part);
    return first + rung.share * (second - first);
  };
  return {blend(&Moments::mean) * duration, blend(&Moments::variance) * duration,
          blend(&Moments::sensitivity)};
}

}  // namespace driftgp::detail
