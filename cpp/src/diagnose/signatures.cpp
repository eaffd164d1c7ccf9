#include "diagnose/signatures.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "wording/remark.hpp"

namespace driftgp::detail {
namespace {

double velocity(const Series& series, std::size_t i) { return series.move(i) / series.step[i]; }

/// The change of velocity at each sample; 0 at the ends of a run.
std::vector<double> bends(const Series& series) {
  std::vector<double> result(series.size());
  for (std::size_t i = 1; i < series.size(); ++i) {
    if (series.linked(i - 1) && series.linked(i))
      result[i] = velocity(series, i) - velocity(series, i - 1);
  }
  return result;
}

struct Trough {
  double value = 0;
  std::size_t lag = 0;
};

/// The most negative autocorrelation that is beyond chance. Lags grow by a share `growth`.
Trough find_trough(std::span<const double> values, std::size_t first, std::size_t last,
                   double growth) {
  Trough lowest;
  values = values.first(std::min<std::size_t>(values.size(), 32768));
  for (std::size_t lag = first; lag <= last; lag += 1 + lag * growth) {
    const auto [value, error] = autocorrelation(values, lag);
    if (value < std::min(lowest.value, -4 * error)) lowest = {value, lag};
  }
  return lowest;
}

}  // namespace

std::optional<Finding> find_wrapping(const Series& series) {
  if (series.period) return {};
  const auto [low, high] = std::ranges::minmax(series.x);
  const double range = high - low;
  std::vector<double> ordinary, unwrapped;
  int near_low = 0, near_high = 0;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (!series.linked(i)) continue;
    const double size = std::abs(series.x[i + 1] - series.x[i]);
    if (size > range / 2) {
      unwrapped.push_back(range - size);
    } else {
      ordinary.push_back(size);
      near_low += series.x[i] < low + range / 8;
      near_high += series.x[i] > high - range / 8;
    }
  }
  // A spike also crosses the range, but x does not linger at its tip.
  if (unwrapped.empty() || std::min(near_low, near_high) < 3) return {};
  if (ordinary.size() < 2 * unwrapped.size()) return {};
  if (median(unwrapped) >= std::min(4 * median(ordinary), range / 4)) return {};
  if (unwrapped.size() < 3 && median(unwrapped) > range / 20) return {};

  double period = range;
  for (const double usual : {std::numbers::pi, 2 * std::numbers::pi, 24., 180., 360.})
    if (std::abs(range / usual - 1) < 0.05) period = usual;
  return Finding{Fault::wrapped, remark(Code::wrapped_angle, unwrapped.size()),
                 remark(Code::advise_period, period)};
}

std::optional<Finding> find_filling(const Series& series) {
  const std::vector<double> bend = bends(series);
  RunningMean sizes;
  for (const double value : bend) sizes.add(value);
  const double negligible = 0.05 * std::sqrt(sizes.variance());
  double inner = 0, held = 0, straight = 0;
  for (std::size_t i = 1; i < series.size(); ++i) {
    if (!series.linked(i - 1) || !series.linked(i)) continue;
    const double speed = std::abs(velocity(series, i));
    ++inner;
    held += speed == 0;
    straight += std::abs(bend[i]) < std::min(negligible, 0.1 * speed);
  }
  if (straight > 0.4 * inner) {
    // Slow samples fail the test by rounding, so the factor comes from those that clearly bend.
    const double kinks =
        std::ranges::count_if(bend, [&](double b) { return std::abs(b) > negligible; });
    const double factor = series.stride * std::max(2., std::round(inner / std::max(kinks, 1.)));
    return Finding{Fault::smoothed,
                   remark(Code::interpolated, std::round(100 * straight / inner), factor)};
  }
  if (held > 0.45 * inner && held > 20)
    return Finding{Fault::smoothed, remark(Code::held_values, std::round(100 * held / inner))};
  return {};
}

bool has_momentum(const Series& series) {
  std::vector<double> velocities(series.size());
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (series.linked(i)) velocities[i] = velocity(series, i);
  }
  return std::ranges::any_of(std::array{2, 3}, [&](int lag) {
    return std::abs(autocorrelation(velocities, lag).value) > 0.15;
  });
}

Finding oscillation(double peak, std::size_t peak_lag, double trough, std::size_t trough_lag) {
  return {Fault::oscillation, remark(Code::oscillates, peak, peak_lag, trough, trough_lag)};
}

// The velocity of a second-order system swings back, and its changes are nearly white. A smooth
// filter leaves those changes correlated, and a moving average makes them cancel one window later.
Finding explain_smoothness(const Residuals& residuals) {
  const std::size_t lag = residuals.series.stride;
  const std::vector<double> bend = bends(residuals.series);
  const Trough swing = find_trough(residuals.tame, 2, 1024, 0.2),
               echo = find_trough(bend, 2, 64, 0);
  const bool filtered =
      autocorrelation(bend, 1).value > 0.6 || (echo.value < -0.3 && echo.value < swing.value);
  const double correlation = autocorrelation(residuals.tame, 1).value;
  if (swing.value < (filtered ? -0.5 : -0.1))
    return oscillation(correlation, lag, swing.value, swing.lag * lag);
  return {Fault::smoothed, remark(Code::smooth_increments, filtered, correlation)};
}

}  // namespace driftgp::detail
