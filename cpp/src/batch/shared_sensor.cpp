#include "batch/shared_sensor.hpp"

#include <algorithm>
#include <cmath>

#include "batch/attempt.hpp"
#include "batch/indicators.hpp"
#include "batch/moving_state.hpp"
#include "input/slice.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace driftgp::detail {
namespace {

/// Tiles hold at most this many samples in all, and each.
constexpr std::size_t tiled_samples = 1 << 20, longest_tile = tiled_samples / 8;
/// Blocks are as many as can each show a sensor, and few enough to cost little beside the windows.
constexpr std::size_t shortest_block = 1500, most_blocks = 8;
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

/// Evenly spread stretches of a recording, each about its own line, and all at one level.
struct Tiles {
  Tiles(const Recording& recording, std::size_t window, const Fit& whole,
        std::optional<double> missing) {
    const std::size_t length = std::min(window, longest_tile),
                      available = recording.x.size / length;
    const std::size_t count = std::min(available, tiled_samples / length);
    const double level = mean_state(whole);
    values.reserve(count);
    for (std::size_t k = 0; k < count; ++k) {
      const std::size_t start = k * available / count * length;
      const Recording tile = slice(recording, start, start + length);
      values.push_back(levelled(tile, Line(tile, whole, missing), level, whole, missing));
      all.push_back({values.back(), tile.dt, tile.t});
    }
    blocks =
        std::clamp<std::size_t>(count * length / shortest_block, 1, std::min(count, most_blocks));
  }

  std::span<const Recording> block(std::size_t k) const {
    return {all.begin() + k * all.size() / blocks, all.begin() + (k + 1) * all.size() / blocks};
  }

  std::vector<std::vector<double>> values;
  std::vector<Recording> all;
  std::size_t blocks;
};

/// The log of the root mean square of b over the fits. A sensor that is too weak for one of them to
/// see is missed by all, so the error is that of the surest one.
Estimate common_log_diffusion(std::span<const Fit> fits) {
  double squares = 0, increments = 0;
  std::vector<double> errors;
  for (const Fit& fit : fits) {
    const auto [log_b, error] = log_diffusion(fit);
    squares += fit.report.increments * std::exp(2 * log_b), increments += fit.report.increments;
    errors.push_back(error);
  }
  return {std::log(squares / increments) / 2, std::ranges::min(errors)};
}

/// The fit whose sensor and lag the windows share. There is none if most blocks are refused, as
/// when x has no memory about its moving state.
std::optional<Fit> choose_teacher(const Fit& whole, const Tiles& tiles, Options options,
                                  const Sampling& sampling, const Execution& execution) {
  options.outliers = Outliers::keep;
  std::vector<Outcome> outcomes(tiles.blocks, InputError("not fitted"));
  parallel_for(tiles.blocks, execution, [&](std::size_t k) {
    outcomes[k] = attempt_fit(tiles.block(k), options, sampling, alone);
  });
  std::vector<Fit> fits;
  for (Outcome& outcome : outcomes)
    if (Fit* fit = std::get_if<Fit>(&outcome)) fits.push_back(std::move(*fit));
  if (2 * fits.size() <= tiles.blocks) return {};

  const Estimate local = common_log_diffusion(fits);
  const auto agrees = [&](const Fit& fit) {
    return std::abs(log_diffusion(fit).value - local.value) <= 2 * local.error;
  };
  if (agrees(whole)) return whole;
  const Outcome joined = attempt_fit(tiles.all, options, sampling, execution);
  if (const Fit* fit = std::get_if<Fit>(&joined); fit && agrees(*fit)) return *fit;
  std::ranges::sort(fits, {}, [](const Fit& fit) {
    return std::tuple(fit.lag, fit.measurement_noise, -fit.exposure);
  });
  return fits[(fits.size() - 1) / 2];
}

}  // namespace

bool is_more_likely(const Fit& freer, const Fit& bound) {
  return freer.lag == bound.lag && freer.report.increments == bound.report.increments &&
         2 * (freer.log_likelihood - bound.log_likelihood) > clear_evidence * clear_evidence;
}

bool has_other_diffusion(const Fit& freer, const Fit& bound) {
  const auto [log_b, error] = log_diffusion(freer);
  // A sensor adds to b², so that is the scale on which its doubt is even.
  const double excess = std::expm1(2 * (log_diffusion(bound).value - log_b));
  return error > 0 && std::abs(excess) > clear_evidence * 2 * error;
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
  const std::optional<Fit> teacher =
      whole_->period || whole_->forced || all_given
          ? whole_
          : choose_teacher(*whole_, Tiles(recording, window, *whole_, sampling.missing), given,
                           Sampling{sampling.lag}, execution);

  sampling.lag = given_sampling.lag.value_or(teacher ? teacher->lag : 1);
  options.measurement_noise =
      given.measurement_noise.value_or(teacher ? teacher->measurement_noise : 0);
  // The option counts in samples. A filter longer than one is left to each window to measure.
  if (const double open = teacher ? teacher->exposure * teacher->lag : 0;
      !given.exposure && open <= 1)
    options.exposure = open;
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
  if (!whole_ || whole_->forced) return false;  // A force that changes moves the covariance too.
  const auto [value, error] =
      neighbour_covariance(window, *whole_, *sampling.lag, sampling.missing);
  return std::abs(value - covariance_) > clear_evidence * error;
}

}  // namespace driftgp::detail
