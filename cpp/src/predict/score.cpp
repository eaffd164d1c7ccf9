// The score of a recording, by an extended Kalman filter.
//
// A state N(μ, P) moves to N(μ + m, s²P + v), with the mean m, the variance v and the sensitivity s
// of an increment from μ. The sensor adds a variance R of either sign: blur correlates neighbouring
// increments as noise of negative variance would, and the recursion holds for it too.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "answers/landscape.hpp"
#include "diagnose/predictor.hpp"
#include "driftgp/forecast.hpp"
#include "input/reading.hpp"
#include "support/circle.hpp"
#include "support/interval.hpp"
#include "support/message.hpp"

namespace driftgp {
namespace detail {
namespace {

/// A full exposure gives R = -v / 6, and the recursion fails at -v / 4.
constexpr double strongest_blur = 0.2;

/// Calls `visit(x, step)` for each sample. The step since the one before is 0 after a gap.
void for_each_sample(std::span<const Recording> recordings, std::optional<double> missing,
                     auto visit) {
  for (const Recording& recording : recordings) {
    bool follows = false;
    for_each_stretch(recording.x, missing, [&](std::size_t first, std::span<const double> values) {
      for (std::size_t k = first; const double x : values) {
        if (std::isinf(x)) refuse_infinite(k);
        if (!std::isnan(x))
          visit(x, !follows       ? 0
                   : recording.dt ? *recording.dt
                                  : recording.t[k] - recording.t[k - 1]);
        follows = !std::isnan(x), ++k;
      }
    });
  }
}

/// Of a normal law that, given a period, is wrapped round the circle.
double log_normal(double miss, double variance, std::optional<double> period) {
  if (period && variance > *period * *period) return -std::log(*period);
  double images = 1;
  for (int turn = -5; period && turn <= 5; ++turn)
    if (turn != 0) images += std::exp(-turn * *period * (miss + turn * *period / 2) / variance);
  return -(miss * miss / variance + std::log(2 * std::numbers::pi * variance / images / images)) /
         2;
}

/// Open ends move out beyond the samples, so that none of these is reflected.
Fit covering(Fit fit, Interval range) {
  const Interval needed = widened(hull(range, fit.support), domain_padding);
  if (!fit.period && !fit.low_wall) fit.domain.low = std::min(fit.domain.low, needed.low);
  if (!fit.period && !fit.high_wall) fit.domain.high = std::max(fit.domain.high, needed.high);
  return fit;
}

double filter(const Fit& fit, std::span<const Recording> recordings,
              std::optional<double> missing) {
  Interval range = nowhere, steps = nowhere;
  for_each_sample(recordings, missing, [&](double x, double step) {
    range = hull(range, {x, x});
    if (step > 0) steps = hull(steps, {step, step});
  });
  if (steps.low > steps.high)
    refuse("x holds no two successive samples, so there is nothing to predict");

  const Predictor moments(covering(fit, range), steps);
  double mean = 0, variance = 0, total = 0, count = 0, last_step = 0;
  Place duration{};
  for_each_sample(recordings, missing, [&](double x, double step) {
    const Place here = moments.place(in_turn(fit, step > 0 ? mean : x));
    if (step == 0) {
      mean = x, variance = moments.sensor_variance(here);
      return;
    }
    if (step != last_step) duration = moments.rung(last_step = step);
    const auto [m, v, s] = moments(here, duration, step);
    const double ahead = v + std::max(s * s * variance, -2 * strongest_blur * v);
    const double sensor = std::max(moments.sensor_variance(here), -strongest_blur * v);
    const double miss = fit.period ? shortest_way(x - mean - m, *fit.period) : x - mean - m;
    total += log_normal(miss, ahead + sensor, fit.period), ++count;
    const double trust = sensor / (ahead + sensor);  // In the prediction rather than the sample.
    mean = x - trust * miss, variance = trust * ahead;
  });
  return total / count;
}

}  // namespace
}  // namespace detail

double score(const Fit& fit, std::span<const Recording> recordings, std::optional<double> missing) {
  validate(fit);
  std::ranges::for_each(recordings, detail::check_clock);
  if (std::ranges::any_of(recordings, [](const Recording& each) { return each.force.size > 0; }))
    detail::refuse("only a recording without a force can be scored");
  return detail::filter(fit, recordings, missing);
}

double score(const Fit& fit, const Recording& recording, std::optional<double> missing) {
  return score(fit, std::span(&recording, 1), missing);
}

}  // namespace driftgp
