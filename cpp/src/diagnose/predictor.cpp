#include "diagnose/predictor.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "process/cumulants.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr std::size_t cells = 255;
/// Those that lead up to the shortest duration.
constexpr int first_steps = 8;

}  // namespace

Predictor::Predictor(const Fit& fit, Interval durations)
    : grid_(fit, fit.domain, cells),
      locator_(grid_.x),
      b_(grid_.x.size()),
      generator_(grid_.generator(Curves(fit, grid_.x))),
      noise_(fit.measurement_noise),
      open_time_(fit.exposure * fit.step),
      shortest_(durations.low),
      longest_ratio_(std::max(durations.high / durations.low, 1.)) {
  fit.diffusion.value(grid_.x, b_, alone);
  BackwardEquation equation(generator_);
  double s = 0;
  for (int step = 1; step < first_steps; ++step, s += shortest_ / first_steps)
    equation.advance(shortest_ / first_steps);
  const std::size_t rungs = rung(durations.high).cell + 2;
  rates_.reserve(rungs * grid_.x.size());
  for (std::size_t k = 0; k < rungs; ++k) {
    const double before = std::exchange(
        s, shortest_ * std::bit_cast<double>(std::bit_cast<std::uint64_t>(1.) + k * rung_bits));
    equation.advance(s - before);
    const Cumulants& now = equation.cumulants();
    const ArrayXd sensitivity = generator_.slope_of_x + generator_.first(now.mean);
    for (std::size_t point = 0; point < grid_.x.size(); ++point) {
      const Index i = point % generator_.size();
      rates_.push_back({now.mean[i] / s, std::abs(now.variance[i]) / s, sensitivity[i]});
    }
  }
}

}  // namespace driftgp::detail
