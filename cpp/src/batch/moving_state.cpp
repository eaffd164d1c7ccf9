#include "batch/moving_state.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "batch/attempt.hpp"
#include "batch/indicators.hpp"
#include "diagnose/series.hpp"
#include "input/slice.hpp"

namespace driftgp::detail {
namespace {

// A line through this many samples leaves a trend of under a thousandth of the variance.
constexpr std::size_t most_probes = 4096;
// Twice the gain in log likelihood that one more parameter must bring: χ² at about 5%.
constexpr double least_evidence = 4;

/// The log likelihood of `increments`, of which the fit may have taken some as pauses. x forgets
/// its start over those, so each ends in a draw from the spread of the data, taken as normal.
double evidence(const Fit& fit, double increments) {
  const double used = fit.report.increments;
  double mean = 0, variance = 0;
  for (const Bin& bin : fit.bins) mean += bin.count / used * bin.x;
  for (const Bin& bin : fit.bins)
    variance +=
        bin.count / used * (std::pow(bin.x - mean, 2) + std::pow(bin.high - bin.low, 2) / 12);
  const double entropy = std::log(2 * std::numbers::pi * std::numbers::e * variance) / 2;
  return fit.log_likelihood - (increments - used) / fit.lag * entropy;
}

void measure_memory(MovingState& moving, std::span<const double> x, double mean, const Fit& plain) {
  RunningMean squares, products;
  for (std::size_t i = 0, j = plain.lag; j < x.size(); ++i, ++j) {
    if (std::isnan(x[i] + x[j])) continue;
    squares.add(std::pow(x[i] - mean, 2)), products.add((x[i] - mean) * (x[j] - mean));
  }
  moving.variance = squares.mean() - std::pow(plain.measurement_noise, 2);
  moving.correlation = {products.mean() / moving.variance,
                        products.estimate().error / moving.variance};
}

}  // namespace

Features linear_features(const MovingState& moving, double step, double level) {
  const auto [correlation, low, high] = band_of(moving.correlation, level);
  if (!(moving.variance > 0 && high > 0)) return {};
  const auto rate = [&](double share) { return -std::log(std::clamp(share, 0., 1.)) / step; };
  const auto b = [&](double share) { return std::sqrt(2 * rate(share) * moving.variance); };
  const double value = correlation > 0 ? correlation : NAN;
  return {.restoring_rate = {rate(value), rate(high), rate(low)},
          .diffusion = {b(value), b(high), b(low)}};
}

// With Welford's sums.
Line::Line(const Recording& samples, const Fit& fit, std::optional<double> missing) {
  UsableSamples usable(fit, samples.x, missing);
  double count = 0, tt = 0, tx = 0, xx = 0;
  for (std::size_t i = 0; i < samples.x.size; i += samples.x.size / most_probes + 1) {
    const double x = usable[i], t = time_of(samples, i);
    if (std::isnan(x)) continue;
    const double dt = t - middle, dx = x - mean;
    ++count;
    middle += dt / count, mean += dx / count;
    tt += dt * (t - middle), tx += dt * (x - mean), xx += dx * (x - mean);
  }
  if (tt > 0 && xx > 0) slope = tx / tt, share = slope * tx / xx;
}

std::vector<double> levelled(const Recording& samples, const Line& line, double level,
                             const Fit& fit, std::optional<double> missing) {
  UsableSamples usable(fit, samples.x, missing);
  std::vector<double> x(samples.x.size);
  for (std::size_t i = 0; i < x.size(); ++i)
    x[i] = usable[i] + (level - line.mean) - line.slope * (time_of(samples, i) - line.middle);
  return x;
}

std::optional<MovingState> fit_moving_state(const Recording& samples, const Fit& plain, double rate,
                                            Options options, std::optional<double> missing,
                                            const Execution& execution) {
  if (plain.period) return {};  // An angle that turns steadily has a constant drift.
  if (plain.forced) return {};  // The state moves with the force, which is known.
  // The window holds about rate · duration / 2 independent values, which gives the χ² of the slope.
  const Line line(samples, plain, missing);
  const double duration = time_of(samples, samples.x.size - 1) - time_of(samples, 0);
  const double independent = std::max(rate * duration / 2, 1.0);
  if (!(independent * line.share / (1 - line.share) > least_evidence / 2)) return {};
  // A trend lowers the rate by about its share, which may be nothing beside the rate's own error.
  if (line.share < 0.2 / std::sqrt(independent)) return {};

  const std::vector<double> level = levelled(samples, line, line.mean, plain, missing);
  options.outliers = Outliers::keep;  // so that both likelihoods are of the same increments
  MovingState moving{line.slope, attempt_fit(Recording{level, samples.dt, samples.t}, options,
                                             Sampling{plain.lag}, execution)};
  const Fit* fit = std::get_if<Fit>(&moving.outcome);
  measure_memory(moving, level, line.mean, plain);
  if (!fit) return moving;

  // Hops between wells look like a trend too, but taking it out blurs the wells and fits worse.
  const double increments = std::max(fit->report.increments, plain.report.increments);
  if (!(2 * (evidence(*fit, increments) - evidence(plain, increments)) > least_evidence)) return {};
  return moving;
}

}  // namespace driftgp::detail
