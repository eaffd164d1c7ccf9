#include "answers/circle.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "answers/decay.hpp"
#include "support/interval.hpp"

namespace driftgp::detail {
namespace {

/// log(eᵃ + eᵇ)
double log_sum(double a, double b) {
  const auto [low, high] = std::minmax(a, b);
  return low == -infinity ? high : high + std::log1p(std::exp(low - high));
}

}  // namespace

// M = p b² solves M′ = Φ′M - (1 - exp(-F)). Followed against the current, every term is positive.
void log_density_on_circle(std::span<const double> x, const double* a, const double* b,
                           double* out) {
  const std::size_t cells = x.size() - 1;
  std::vector<double> rise(cells), log_weight(cells);
  double turn = 0;
  for (std::size_t i = 0; i < cells; ++i)
    turn += rise[i] = (a[i] / b[i] / b[i] + a[i + 1] / b[i + 1] / b[i + 1]) * (x[i + 1] - x[i]);
  const bool upwards = turn >= 0;
  const auto cell_at = [&](std::size_t step) { return upwards ? cells - 1 - step : step; };

  double log_m = -infinity;
  for (std::size_t step = 0; step < cells; ++step) {
    const std::size_t i = cell_at(step);
    if (!upwards) rise[i] = -rise[i];
    log_weight[i] =
        std::log((x[i + 1] - x[i]) * Decay(std::abs(rise[i])).mean) - std::min(rise[i], 0.0);
    log_m = log_sum(log_m - rise[i], log_weight[i]);
  }
  const double log_current = std::log(-std::expm1(-std::abs(turn)));
  out[upwards ? cells : 0] = log_m;
  for (std::size_t step = 0; step < cells; ++step) {
    const std::size_t i = cell_at(step);
    out[i + !upwards] = log_m = log_sum(log_m - rise[i], log_current + log_weight[i]);
  }

  double peak = -infinity;
  for (std::size_t i = 0; i <= cells; ++i) peak = std::max(peak, out[i] -= 2 * std::log(b[i]));
  for (std::size_t i = 0; i <= cells; ++i) out[i] -= peak;
}

// U itself may overflow, so its inverse is carried.
Way::Way(std::span<const double> edges, const double* a, const double* b) {
  bool started = false;
  for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
    const double step = edges[i + 1] - edges[i], length = std::abs(step);
    if (length == 0) continue;
    const double slowness = 2 * length / b[i] / b[i];
    const Decay decay(-2 * a[i] / b[i] * step / b[i]);
    // U, W and 1 over U at the cell's first edge, or over 1 where U is still zero.
    const double u = started, one = started ? ease : 1;
    const double next_u = u * decay.end + one * length * decay.mean;
    delay = (delay + slowness * (u * decay.mean + one * length * decay.ramp)) / next_u;
    ease = one / next_u;
    started = true;
    if (!std::isfinite(delay)) {
      ease = 0, delay = infinity;
      return;
    }
  }
}

}  // namespace driftgp::detail
