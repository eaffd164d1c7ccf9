#include "diagnose/residuals.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "diagnose/sums.hpp"
#include "support/lanes.hpp"

namespace driftgp::detail {
namespace {

/// The share of an increment's variance below which a sensor's own does not bias a regression.
constexpr double negligible_sensor = 0.002;

/// Residuals are kept as floats, which must hold them.
constexpr double largest_residual = 1e30;

/// A jump counts in a mean square as no more than five standard deviations.
double capped_square(double residual) { return std::min(residual * residual, 25.); }

/// Of an increment as the sensor sees it.
struct Expectation {
  double mean, variance;
};

/// Expectations over any duration, with a table for the most usual one.
class Expectations {
 public:
  Expectations(const Predictor& predictor, double usual) : predictor_(predictor), usual_(usual) {
    const std::size_t cells = predictor.grid().size() - 1;
    const Place rung = predictor.rung(usual);
    table_.resize(cells + 1);
    for (std::size_t cell = 0; cell <= cells; ++cell)
      table_[cell].at_edge =
          compute(cell < cells ? Place{cell, 0} : Place{cell - 1, 1}, rung, usual);
    for (std::size_t cell = 0; cell < cells; ++cell)
      table_[cell].change = table_[cell + 1].at_edge - table_[cell].at_edge;
  }

  /// `place` is the cell plus the share.
  Expectation operator()(float place, double duration) const {
    const std::size_t cell = std::min<std::size_t>(static_cast<int>(place), table_.size() - 2);
    const double share = place - static_cast<int>(cell);
    const Lanes<2> both = std::abs(duration - usual_) <= 1e-6 * usual_
                              ? table_[cell].at_edge + share * table_[cell].change
                              : compute({cell, share}, predictor_.rung(duration), duration);
    return {both[0], both[1]};
  }

 private:
  Lanes<2> compute(Place start, Place rung, double duration) const {
    const auto [mean, variance, sensitivity] = predictor_(start, rung, duration);
    // The sensor enters at both ends. Averaging over a whole step leaves two thirds of its
    // variance.
    const double sensed = predictor_.sensor_variance(start) * (1 + square(sensitivity));
    return Lanes<2>::Values{mean, variance + std::max(sensed, -variance / 2)};
  }

  struct Cell {
    Lanes<2> at_edge = 0, change = 0;
  };
  const Predictor& predictor_;
  double usual_;
  std::vector<Cell> table_;
};

}  // namespace

Estimate autocorrelation(std::span<const float> values, std::size_t lag, double power) {
  if (values.size() < 4 * lag || !(power > 0)) return {};
  const auto product = [=, v = values.data()](std::size_t i) { return double{v[i]} * v[i - lag]; };
  const auto squared = [=](std::size_t i) { return square(product(i)); };
  return {sum_over(lag, values.size(), product) / power,
          std::sqrt(sum_over(lag, values.size(), squared)) / power};
}

double sum_of_squares(std::span<const float> values) {
  return sum_over(0, values.size(), [v = values.data()](std::size_t i) { return square(v[i]); });
}

Residuals::Residuals(const Series& samples, const Predictor& predictor,
                     std::span<const double> edges)
    : series(samples),
      count(series.increments()),
      raw(series.size()),
      winsorized(series.size()),
      band(series.size()),
      predictor_(predictor),
      places_(series.size()),
      links_ahead_(series.size()) {
  const Place typical = predictor.place(edges[bands / 2 - 1]);
  const double step = series.long_step;
  has_sensor_ = std::abs(predictor.sensor_variance(typical)) >
                negligible_sensor * predictor(typical, predictor.rung(step), step).variance;
  measure_runs();
  standardize();
  assign_bands(edges);

  // From the mean size, once as it is and once with the jumps clipped.
  const std::size_t size = series.size();
  const auto r = [values = raw.data()](std::size_t i) -> double { return values[i]; };
  const double to_deviation = std::sqrt(std::numbers::pi / 2) / count;
  double limit = infinity;
  for (int pass = 0; pass < 2; ++pass, limit = 4 * scale)
    scale = to_deviation *
            sum_over(0, size, [=](std::size_t i) { return lesser(std::abs(r(i)), limit); });
  largest = fold_over(
                0, size, 0, [](double a, double b) { return greater(a, b); },
                [=](std::size_t i) { return std::abs(r(i)); }) /
            scale;
  mean_square = sum_of_squares(raw) / count;
  const auto clipped = [=](std::size_t i) { return greater(lesser(r(i), limit), -limit); };
  centre_ = sum_over(0, size, clipped) / count;
  dispatch([=, centre = centre_, steps = series.step.data(), to = winsorized.data()](auto) {
    for (std::size_t i = 0; i < size; ++i) to[i] = clipped(i) - (steps[i] > 0 ? centre : 0);
  });
}

void Residuals::standardize() {
  const Expectations expect(predictor_, series.long_step);
  const std::size_t size = series.size();
  const double *x = series.x.data(), *steps = series.step.data();
  // The looking up goes a sample at a time, and the rest in lanes.
  constexpr std::size_t batch = 256;
  for (std::size_t first = 0; first < size; first += batch) {
    const std::size_t length = std::min(batch, size - first);
    double means[batch], variances[batch], misses[batch];
    for (std::size_t i = first; i < first + length; ++i) {
      const Place place = predictor_.place(x[i]);
      places_[i] = static_cast<int>(place.cell) + place.share;
    }
    dispatch([&, path = path(), places = places_.data()](auto) {
      for (std::size_t k = 0, i = first; k < length; ++k, ++i) {
        const bool linked = steps[i] > 0;
        const auto [mean, variance] = linked ? expect(places[i], steps[i]) : Expectation{0, 1};
        means[k] = mean, variances[k] = variance;
        misses[k] = linked ? path[i + 1] - path[i] - mean : 0;
      }
    });
    dispatch([&, length, to = &raw[first]](auto) {
      for (std::size_t k = 0; k < length; ++k) {
        const double inverse = 1 / std::sqrt(variances[k]);
        means[k] *= inverse, misses[k] *= inverse;
      }
      for (std::size_t k = 0; k < length; ++k) misses[k] = lesser(misses[k], largest_residual);
      for (std::size_t k = 0; k < length; ++k) to[k] = greater(misses[k], -largest_residual);
    });
    signal += sum_over(0, length, [&](std::size_t k) { return square(means[k]); }) / count;
  }
}

void Residuals::assign_bands(std::span<const double> edges) {
  const std::size_t size = series.size();
  dispatch([&](auto) {
    // Copies, which the bytes written cannot alias.
    std::array<double, bands - 1> borders;
    std::ranges::copy(edges, borders.begin());
    const double* x = series.x.data();
    std::uint8_t* to = band.data();
    for (std::size_t i = 0, last = size; i < last; ++i) {
      std::size_t below = 0;
      for (const double border : borders) below += border < x[i];
      to[i] = below;
    }
  });
  for (std::size_t i = size; has_sensor_ && i-- > 0;) band[i] = band[witness(i)];
}

void Residuals::measure_runs() {
  const std::size_t size = series.size();
  const double* steps = series.step.data();
  std::uint8_t* ahead = links_ahead_.data();
  for (std::size_t i = size, links = 0; i-- > 0;) {
    links = steps[i] > 0 ? links + 1 : 0;
    ahead[i] = std::min<std::size_t>(links, 255);
  }
  if (width(series.steps()) > 0) {
    times_.resize(size);
    std::partial_sum(steps, steps + size - 1, times_.begin() + 1);
  }
  if (series.period) path_ = series.x;
  for (std::size_t i = 1; i < path_.size(); ++i) path_[i] = path_[i - 1] + series.move(i - 1);
}

std::array<Residuals::Band, Residuals::bands> Residuals::by_band() const {
  std::array<Band, bands> all{};
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (!series.linked(i)) continue;
    all[band[i]].means.add(winsorized[i] + centre_);
    all[band[i]].squares.add(capped_square(raw[i]));
  }
  return all;
}

Residuals::Horizon Residuals::predict_ahead(std::size_t steps) const {
  // Windows overlap by half, so errors come from batches of them where those are larger.
  constexpr int batch_size = 16;
  const double usual = steps * series.long_step;
  const Expectations expect(predictor_, usual);
  const double* travel = path();
  RunningMean spreads, scores, signals, spread_batch, score_batch, spread_batches, score_batches;
  // This many windows give the size of the errors to 0.8%.
  constexpr std::size_t enough = 1 << 13;
  const std::size_t spacing = std::max((steps + 1) / 2, static_cast<std::size_t>(count) / enough);
  for (std::size_t i = 0; i < series.size(); i += spacing) {
    if (links_ahead_[i] < steps) continue;
    const double duration = times_.empty() ? usual : times_[i + steps] - times_[i];
    const auto [mean, variance] = expect(places_[i], duration);
    const double precision = 1 / variance, miss = travel[i + steps] - travel[i] - mean;
    const double predicted = has_sensor_ ? expect(places_[witness(i)], duration).mean : mean;
    const double spread = miss * miss * precision, score = miss * predicted * precision;
    spreads.add(spread), spread_batch.add(spread);
    scores.add(score), score_batch.add(score);
    signals.add(predicted * predicted * precision);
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
  return count_over(0, raw.size(), [r = raw.data(), limit = multiple * scale](std::size_t i) {
    return std::abs(r[i]) > limit;
  });
}

}  // namespace driftgp::detail
