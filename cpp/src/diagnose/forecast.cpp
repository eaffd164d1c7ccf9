#include "diagnose/forecast.hpp"

#include <algorithm>
#include <cmath>

#include "answers/landscape.hpp"
#include "process/cumulants.hpp"
#include "support/interval.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr std::size_t cells = 255;
/// Of the time that has passed: rates are interpolated between such steps to 0.1%.
constexpr double growth = 1. / 8;

std::vector<double> distinct_grid(const Fit& fit) {
  std::vector<double> x = adapted_grid(fit, fit.domain, cells);
  x.erase(std::unique(x.begin(), x.end()), x.end());
  return x;
}

/// As in a simulation, both ends of the domain reflect.
Generator generator_on(const Fit& fit, std::span<const double> x) {
  const Index nodes = x.size() - fit.period.has_value();
  const Curves curves(fit, x);
  return {Eigen::Map<const VectorXd>(x.data(), nodes),
          fit.period ? Domain{.period = *fit.period} : Domain{true, true},
          Eigen::Map<const ArrayXd>(curves.a(), nodes),
          Eigen::Map<const ArrayXd>(curves.b(), nodes).square()};
}

}  // namespace

Forecast::Forecast(const Fit& fit, Interval durations)
    : x_(distinct_grid(fit)),
      b_(x_.size()),
      generator_(generator_on(fit, x_)),
      noise_(fit.measurement_noise),
      open_time_(fit.exposure * fit.step) {
  fit.diffusion.value(x_, b_, alone);
  BackwardEquation equation(generator_);
  for (double s = 0; s <= durations.high;) {
    const double step = growth * std::max(durations.low, s);
    equation.advance(step);
    durations_.push_back(s += step);
    const Cumulants& now = equation.cumulants();
    const ArrayXd sensitivity = generator_.slope_of_x + generator_.first(now.mean);
    for (std::size_t point = 0; point < x_.size(); ++point) {
      const Index i = point % generator_.size();
      rates_.push_back({now.mean[i] / s, std::abs(now.variance[i]) / s, sensitivity[i]});
    }
  }
}

Interval Forecast::resolved() const {
  const Index last = generator_.size() - 1;
  const auto presses = [&](Index node, double outwards) {
    return generator_.slope_of_x[0] == 0 && generator_.upwinding[node] > 0 &&
           outwards * generator_.drift[node] > 0;
  };
  constexpr Index layer = 4;  // nodes that the wall disturbs
  if (last < 2 * layer) return everywhere;
  return {presses(1, -1) ? x_[layer] : -infinity,
          presses(last - 1, 1) ? x_[last - layer] : infinity};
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
