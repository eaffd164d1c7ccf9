#include "batch/shared_sensor.hpp"

#include <algorithm>
#include <cmath>

#include "batch/attempt.hpp"
#include "batch/indicators.hpp"
#include "batch/moving_state.hpp"
#include "diagnose/slice.hpp"
#include "support/random.hpp"

namespace driftgp::detail {
namespace {

/// Tiles hold at most this many samples in all, and each.
constexpr std::size_t tiled_samples = 1 << 20, longest_tile = tiled_samples / 8;
/// This many pairs of increments show a change of sensor that would move b by 2%.
constexpr std::size_t most_pairs = 1 << 14;
/// In standard errors: chance passes it in one window of 400.
constexpr double clear_evidence = 3;

/// The covariance of neighbouring increments over `lag` samples. Noise takes its variance from it.
Estimate neighbour_covariance(const Recording& recording, const Fit& fit, std::size_t lag,
                              std::optional<double> missing) {
  if (recording.x.size <= 2 * lag) return {};
  UsableSamples x(fit, recording.x, missing);
  const auto move = [&](double y) { return fit.period ? shortest_way(y, *fit.period) : y; };
  double products = 0, squares = 0, count = 0;
  const std::size_t starts = recording.x.size - 2 * lag;
  for_spread_indices(
      std::clamp<std::size_t>(starts / lag, 1, most_pairs), starts, [&](std::size_t i) {
        const double middle = x[i + lag], before = move(middle - x[i]),
                     after = move(x[i + 2 * lag] - middle);
        if (std::isnan(before + after)) return;
        products += before * after, squares += (before * before + after * after) / 2, ++count;
      });
  return squares > 0 ? Estimate{products / count, squares / count / std::sqrt(count)} : Estimate{};
}

Outcome fit_levelled_tiles(const Recording& recording, std::size_t window, const Fit& whole,
                           Options options, const Sampling& sampling, const Execution& execution) {
  const std::size_t length = std::min(window, longest_tile), available = recording.x.size / length;
  const std::size_t count = std::min(available, tiled_samples / length);
  const double level = mean_state(whole);
  std::vector<std::vector<double>> values(count);
  std::vector<Recording> tiles;
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t start = k * available / count * length;
    const Recording tile = slice(recording, start, start + length);
    values[k] = levelled(tile, Line(tile, whole, sampling.missing), level, whole, sampling.missing);
    tiles.push_back({values[k], tile.dt, tile.t});
  }
  options.outliers = Outliers::keep;
  return attempt_fit(tiles, options, Sampling{sampling.lag}, execution);
}

/// Whether two fits give different b, beyond the band of the `freer` one.
bool diffusions_differ(const Fit& bound, const Fit& freer) {
  const Estimate own = log_diffusion(freer);
  return own.error > 0 &&
         std::abs(log_diffusion(bound).value - own.value) > clear_evidence * own.error;
}

}  // namespace

bool shows_other_sensor(const Fit& bound, const Fit& freer) {
  const bool comparable =
      bound.lag == freer.lag && bound.report.increments == freer.report.increments;
  const double chi_square = comparable ? 2 * (freer.log_likelihood - bound.log_likelihood) : 0;
  return chi_square > clear_evidence * clear_evidence || diffusions_differ(bound, freer);
}

SharedSensor::SharedSensor(const Recording& recording, std::size_t window, const Options& given,
                           const Sampling& given_sampling, const Execution& execution)
    : options(given), sampling(given_sampling) {
  if (options.scheme != Scheme::kolmogorov) return;
  Outcome outcome = attempt_fit(recording, options, sampling, execution);
  if (!std::holds_alternative<Fit>(outcome)) return;
  whole_ = std::get<Fit>(std::move(outcome));
  sampling.period = whole_->period;

  const bool all_given = given.measurement_noise && given.exposure && given_sampling.lag;
  const Outcome tiled =
      whole_->period || all_given
          ? Outcome(*whole_)
          : fit_levelled_tiles(recording, window, *whole_, given, sampling, execution);
  const Fit* teacher = std::get_if<Fit>(&tiled);
  if (teacher && !diffusions_differ(*teacher, *whole_) && !diffusions_differ(*whole_, *teacher))
    teacher = &*whole_;

  // Tiles that are refused have no memory about their lines, which leaves no sensor to learn.
  sampling.lag = given_sampling.lag.value_or(teacher ? teacher->lag : 1);
  options.measurement_noise =
      given.measurement_noise.value_or(teacher ? teacher->measurement_noise : 0);
  options.exposure = given.exposure.value_or(teacher ? teacher->exposure : 0);
  covariance_ = neighbour_covariance(recording, *whole_, *sampling.lag, sampling.missing).value;
  if (!teacher) return;

  // With the sensor known, n increments would give log b the variance 1 / 2n.
  const double known = teacher->lag / (2. * teacher->report.increments);
  if (!given.measurement_noise || !given.exposure)
    doubt = std::sqrt(std::max(std::pow(log_diffusion(*teacher).error, 2) - known, 0.));
  std::ranges::copy_if(teacher->report.notes, std::back_inserter(notes), [](const Remark& note) {
    return note.code == "lag_chosen" || note.code == "taken_as_angle";
  });
}

bool SharedSensor::may_differ(const Recording& window) const {
  if (!whole_) return false;
  const auto [value, error] =
      neighbour_covariance(window, *whole_, *sampling.lag, sampling.missing);
  return std::abs(value - covariance_) > clear_evidence * error;
}

}  // namespace driftgp::detail
