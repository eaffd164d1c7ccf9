#include "diagnose/predictor.hpp"

#include <algorithm>
#include <cmath>

#include "process/cumulants.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr std::size_t cells = 255;
/// Of the time that has passed: rates are interpolated between such steps to 0.1%.
constexpr double growth = 1. / 8;

}  // namespace

Predictor::Predictor(const Fit& fit, Interval durations)
    : grid_(fit, fit.domain, cells),
      b_(grid_.x.size()),
      generator_(grid_.generator(Curves(fit, grid_.x))),
      noise_(fit.measurement_noise),
      open_time_(fit.exposure * fit.step) {
  fit.diffusion.value(grid_.x, b_, alone);
  BackwardEquation equation(generator_);
  for (double s = 0; s <= durations.high;) {
    const double step = growth * std::max(durations.low, s);
    equation.advance(step);
    durations_.push_back(s += step);
    const Cumulants& now = equation.cumulants();
    const ArrayXd sensitivity = generator_.slope_of_x + generator_.first(now.mean);
    for (std::size_t point = 0; point < grid_.x.size(); ++point) {
      const Index i = point % generator_.size();
      rates_.push_back({now.mean[i] / s, std::abs(now.variance[i]) / s, sensitivity[i]});
    }
  }
}

Predictor::Moments Predictor::operator()(Place place, Place rung, double duration) const {
  const Moments* shorter = &rates_[rung.cell * grid_.x.size() + place.cell];
  const Moments* longer = shorter + grid_.x.size();
  const auto blend = [&](double Moments::* part) {
    const double first = shorter[0].*part + place.share * (shorter[1].*part - shorter[0].*part);
    const double second = longer[0].*part + place.share * (longer[1].*part - longer[0].*part);
    return first + rung.share * (second - first);
  };
  return {blend(&Moments::mean) * duration, blend(&Moments::variance) * duration,
          blend(&Moments::sensitivity)};
}

}  // namespace driftgp::detail
