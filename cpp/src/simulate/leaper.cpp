#include "simulate/leaper.hpp"

#include <algorithm>
#include <cmath>

#include "answers/process_grid.hpp"
#include "process/stepping.hpp"
#include "support/circle.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr std::size_t cells = 255;
/// The share by which the grid may add to the variance of a step.
constexpr double tolerable_blur = 0.01;

}  // namespace

bool Leaper::suits(const Fit& fit, double dt) {
  if (!fit.period) return true;
  const ProcessGrid grid(fit, fit.domain, cells);
  const Generator generator = grid.generator(Curves(fit, grid.x));
  const double variance = generator.variance.mean();
  const bool forgets = variance * dt > *fit.period * *fit.period;
  return forgets || 2 * generator.upwinding.mean() < tolerable_blur * variance;
}

Leaper::Leaper(const Fit& fit, double dt) : period_(fit.period), low_(fit.domain.low) {
  const ProcessGrid grid(fit, fit.domain, cells);
  const Index size = grid.nodes();
  edges_ = grid.edges();

  // exp(dt 𝓛), by squaring. A current may carry a phase through many turns before it forgets its
  // start, and the first steps must be short beside one.
  constexpr int steps = 16, fewest_squarings = 2, most_squarings = 12;
  const Curves curves(fit, grid.x);
  const Generator generator = grid.generator(curves);
  const double turns = period_ ? dt * generator.drift.abs().mean() / *period_ : 0;
  const int squarings =
      std::clamp<double>(std::ceil(std::log2(16 * turns)), fewest_squarings, most_squarings);
  const TimeStep step(generator, dt / (steps << squarings));
  RowMatrix transition = RowMatrix::Identity(size, size);
  // Subnormal numbers are slow.
  const auto flush = [&] {
    transition = (transition.array().abs() < 1e-100).select(0, transition);
  };
  for (int i = 0; i < steps; ++i, flush()) step.backward(transition);
  for (int i = 0; i < squarings; ++i, flush()) transition *= transition;
  transition = transition.cwiseMax(0);  // Steps of second order leave small negative entries.

  for (Index row = 0; row < size; ++row) {
    const double total = transition.row(row).sum();
    cumulative_.push_back(0);
    for (const double probability : transition.row(row))
      cumulative_.push_back(cumulative_.back() + probability / total);
  }
}

void Leaper::fill(std::span<double> path, Random& random, const Execution& execution) const {
  for (std::size_t next = 1; next < path.size(); ++next) {
    if (next % 65536 == 0) report_progress(execution, static_cast<double>(next) / path.size());
    path[next] = advance(path[next - 1], random);
  }
}

double Leaper::advance(double x, Random& random) const {
  if (period_) x = wrapped(x, edges_.front(), *period_);
  const std::span row(&cumulative_[locate(edges_, x).cell * edges_.size()], edges_.size());
  const double next = locate(row, (1 - random.uniform()) * row.back()).of(edges_.data());
  return period_ ? wrapped(next, low_, *period_) : std::min(next, edges_.back());
}

}  // namespace driftgp::detail
