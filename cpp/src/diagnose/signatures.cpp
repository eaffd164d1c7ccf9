#include "diagnose/signatures.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "diagnose/sums.hpp"
#include "wording/remark.hpp"

namespace driftgp::detail {
namespace {

/// From each sample to the next; NaN at the end of a run.
std::vector<double> velocities(const Series& series) {
  std::vector<double> result(series.size(), NAN);
  const std::size_t last = series.size() - 1;
  for (std::size_t i = 0; series.period && i < last; ++i) result[i] = series.move(i);
  dispatch([&, x = series.x.data(), steps = series.step.data(), to = result.data()](auto) {
    if (!series.period)
      for (std::size_t i = 0; i < last; ++i) to[i] = x[i + 1] - x[i];
    for (std::size_t i = 0; i < last; ++i) to[i] /= steps[i] > 0 ? steps[i] : NAN;
  });
  return result;
}

double or_zero(double value) { return value == value ? value : 0; }

/// With 0 for NaN, and scaled to suit floats.
std::vector<float> to_correlate(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::fmax(largest, std::abs(value));
  std::vector<float> result;
  for (const double value : values) result.push_back(or_zero(value / largest));
  return result;
}

/// The change of velocity at each sample; 0 at the ends of a run.
std::vector<float> bends(const Series& series) {
  std::vector<double> result = velocities(series);
  std::adjacent_difference(result.begin(), result.end(), result.begin());
  result.front() = 0;
  return to_correlate(result);
}

struct Trough {
  double value = 0;
  std::size_t lag = 0;
};

/// The most negative autocorrelation that is beyond chance. Lags grow by a share `growth`.
Trough find_trough(std::span<const float> values, std::size_t first, std::size_t last,
                   double growth) {
  Trough lowest;
  values = values.first(std::min<std::size_t>(values.size(), 32768));
  const double power = sum_of_squares(values);
  for (std::size_t lag = first; lag <= last; lag += 1 + lag * growth) {
    const auto [value, error] = autocorrelation(values, lag, power);
    if (value < std::min(lowest.value, -4 * error)) lowest = {value, lag};
  }
  return lowest;
}

}  // namespace

std::optional<Finding> find_wrapping(const Series& series) {
  if (series.period) return {};
  const double *x = series.x.data(), *steps = series.step.data();
  const auto [low, high] = strict_range(x, series.size());
  const double range = high - low;
  const auto leaps = [=](std::size_t i) {
    return (steps[i] > 0) & (std::abs(x[i + 1] - x[i]) > range / 2);
  };
  if (count_over(0, series.size() - 1, leaps) == 0) return {};
  std::vector<double> ordinary, unwrapped;
  int near_low = 0, near_high = 0;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (!series.linked(i)) continue;
    const double size = std::abs(series.x[i + 1] - series.x[i]);
    if (leaps(i)) {
      unwrapped.push_back(range - size);
    } else {
      ordinary.push_back(size);
      near_low += series.x[i] < low + range / 8;
      near_high += series.x[i] > high - range / 8;
    }
  }
  // A spike also crosses the range, but x does not linger at its tip.
  if (std::min(near_low, near_high) < 3) return {};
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
  const std::vector<double> velocity = velocities(series);
  const double* v = velocity.data();
  const auto bend = [=](std::size_t i) { return std::abs(v[i] - v[i - 1]); };  // NaN at an end
  const auto count = [&](auto holds) { return count_over(1, series.size(), holds); };
  const double squares =
      sum_over(1, series.size(), [=](std::size_t i) { return or_zero(square(bend(i))); });
  const double negligible = 0.05 * std::sqrt(squares / series.size());
  const double inner = count([=](std::size_t i) { return bend(i) >= 0; });
  const double held = count([=](std::size_t i) { return (bend(i) >= 0) & (v[i] == 0); });
  const double straight = count([=](std::size_t i) {
    const double size = bend(i);
    return (size < negligible) & (size < 0.1 * std::abs(v[i]));
  });
  if (straight > 0.4 * inner) {
    // Slow samples fail the test by rounding, so the factor comes from those that clearly bend.
    const double kinks = count([=](std::size_t i) { return bend(i) > negligible; });
    const double factor = series.stride * std::max(2., std::round(inner / std::max(kinks, 1.)));
    return Finding{Fault::smoothed,
                   remark(Code::interpolated, std::round(100 * straight / inner), factor)};
  }
  if (held > 0.45 * inner && held > 20)
    return Finding{Fault::smoothed, remark(Code::held_values, std::round(100 * held / inner))};
  return {};
}

bool has_momentum(const Series& series) {
  const std::vector<float> velocity = to_correlate(velocities(series));
  return std::ranges::any_of(std::array{2, 3}, [&](int lag) {
    return std::abs(autocorrelation(velocity, lag).value) > 0.15;
  });
}

Finding oscillation(double peak, std::size_t peak_lag, double trough, std::size_t trough_lag) {
  return {Fault::oscillation, remark(Code::oscillates, peak, peak_lag, trough, trough_lag)};
}

// The velocity of a second-order system swings back, and its changes are nearly white. A smooth
// filter leaves those changes correlated, and a moving average makes them cancel one window later.
Finding explain_smoothness(const Residuals& residuals) {
  const std::size_t lag = residuals.series.stride;
  const std::vector<float> bend = bends(residuals.series);
  const Trough swing = find_trough(residuals.winsorized, 2, 1024, 0.2),
               echo = find_trough(bend, 2, 64, 0);
  const bool filtered =
      autocorrelation(bend, 1).value > 0.6 || (echo.value < -0.3 && echo.value < swing.value);
  const double correlation = autocorrelation(residuals.winsorized, 1).value;
  if (swing.value < (filtered ? -0.5 : -0.1))
    return oscillation(correlation, lag, swing.value, swing.lag * lag);
  return {Fault::smoothed, remark(Code::smooth_increments, filtered, correlation)};
}

}  // namespace driftgp::detail
