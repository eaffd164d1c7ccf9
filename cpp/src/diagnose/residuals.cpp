#include "diagnose/residuals.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace driftgp::detail {
namespace {

/// The share of an increment's variance below which a sensor's own does not bias a regression.
constexpr double negligible_sensor = 0.002;

/// A jump counts in a mean square as no more than five standard deviations.
double capped_square(double residual) { return std::min(residual * residual, 25.); }

/// Forecasts that look up a duration only when it changes.
class CachedPredictor {
 public:
  explicit CachedPredictor(const Predictor& predictor) : predictor_(predictor) {}

  Predictor::Moments operator()(Place place, double duration) {
    if (std::abs(duration - last_) > 1e-6 * duration) rung_ = predictor_.rung(last_ = duration);
    return predictor_(place, rung_, duration);
  }

 private:
  const Predictor& predictor_;
  double last_ = 0;
  Place rung_{};
};

}  // namespace

Estimate autocorrelation(std::span<const double> values, std::size_t lag) {
  if (values.size() < 4 * lag) return {};
  const Eigen::Map<const Eigen::ArrayXd> all(values.data(), values.size());
  const auto products = all.head(all.size() - lag) * all.tail(all.size() - lag);
  const double power = all.square().sum();
  if (!(power > 0)) return {};
  return {products.sum() / power, std::sqrt(products.square().sum()) / power};
}

Residuals::Residuals(const Series& samples, const Predictor& predictor,
                     std::span<const double> edges)
    : series(samples),
      raw(series.size()),
      tame(series.size()),
      band(series.size()),
      predictor_(predictor),
      places_(series.size()),
      times_(series.size()),
      travel_(series.size()),
      links_ahead_(series.size()) {
  CachedPredictor predict(predictor);
  for (std::size_t i = 0; i < series.size(); ++i) places_[i] = predictor.place(series.x[i]);
  const Place typical = predictor.place(edges[bands / 2 - 1]);
  const double step = series.long_step();
  has_sensor_ = std::abs(predictor.sensor_variance(typical)) >
                negligible_sensor * predict(typical, step).variance;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (!series.linked(i)) continue;
    const Predictor::Moments moments = predict(places_[i], series.step[i]);
    raw[i] = (series.move(i) - moments.mean) / deviation(places_[i], moments);
    travel_[i + 1] = travel_[i] + series.move(i);
    band[i] =
        std::ranges::count_if(edges, [&](double edge) { return edge < series.x[witness(i)]; });
    times_[i + 1] = times_[i] + series.step[i];
    signal += moments.mean * moments.mean / moments.variance;
    scale += std::abs(raw[i]);
    ++count;
  }
  for (std::size_t i = series.size(); i-- > 0;)
    links_ahead_[i] = series.linked(i) ? links_ahead_[i + 1] + 1 : 0;
  signal /= count;

  // From the mean size, once as it is and once with the jumps clipped.
  const double to_deviation = std::sqrt(std::numbers::pi / 2) / count;
  const Eigen::Map<const Eigen::ArrayXd> all(raw.data(), raw.size());
  scale = all.abs().min(4 * scale * to_deviation).sum() * to_deviation;
  largest = all.abs().maxCoeff() / scale;
  const double centre = all.min(4 * scale).max(-4 * scale).sum() / count;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (!series.linked(i)) continue;
    tame[i] = std::clamp(raw[i], -4 * scale, 4 * scale) - centre;
    means[band[i]].add(tame[i] + centre);
    squares[band[i]].add(capped_square(raw[i]));
  }
}

double Residuals::deviation(Place start, Predictor::Moments moments) const {
  // The sensor enters at both ends. Averaging over a whole step leaves two thirds of its variance.
  const double sensed =
      predictor_.sensor_variance(start) * (1 + moments.sensitivity * moments.sensitivity);
  return std::sqrt(moments.variance + std::max(sensed, -moments.variance / 2));
}

Residuals::Horizon Residuals::predict_ahead(std::size_t steps) const {
  // Windows overlap by half, so errors come from batches of them where those are larger.
  constexpr int batch_size = 16;
  CachedPredictor predict(predictor_);
  RunningMean spreads, scores, signals, spread_batch, score_batch, spread_batches, score_batches;
  // This many windows give the size of the errors to 0.6%.
  constexpr std::size_t enough = 1 << 14;
  const std::size_t spacing = std::max((steps + 1) / 2, static_cast<std::size_t>(count) / enough);
  for (std::size_t i = 0; i < series.size(); i += spacing) {
    if (links_ahead_[i] < steps) continue;
    const double duration = times_[i + steps] - times_[i];
    const Predictor::Moments moments = predict(places_[i], duration);
    const double inverse = 1 / deviation(places_[i], moments);
    const double miss = (travel_[i + steps] - travel_[i] - moments.mean) * inverse;
    const double predicted =
        (has_sensor_ ? predict(places_[witness(i)], duration) : moments).mean * inverse;
    spreads.add(miss * miss), spread_batch.add(miss * miss);
    scores.add(miss * predicted), score_batch.add(miss * predicted);
    signals.add(predicted * predicted);
    if (spread_batch.count < batch_size) continue;
    spread_batches.add(std::exchange(spread_batch, {}).mean());
    score_batches.add(std::exchange(score_batch, {}).mean());
  }
  if (spreads.count < (steps == 1 ? 1 : 3 * batch_size)) return {};
  const double signal_size = std::max(signals.mean(), 1e-300);
  const double spread_error = spreads.mean() * std::sqrt(3 / spreads.count);
  const double score_error = std::sqrt(2 * spreads.mean() * signal_size / spreads.count);
  return {{spreads.mean(), std::max(spread_batches.estimate().error, spread_error)},
          {1 + scores.mean() / signal_size,
           std::max(score_batches.estimate().error, score_error) / signal_size}};
}

double Residuals::count_beyond(double multiple) const {
  return std::ranges::count_if(raw,
                               [&](double value) { return std::abs(value) > multiple * scale; });
}

}  // namespace driftgp::detail
