// Sliding windows.
//
// Successive windows share the samples from the start of the last to the end of the first. Their
// summary serves both halves of the run, each of which adds what it shares besides, down to single
// windows. So a sample is pooled about log₂(size / step) times instead of size / step times, and
// only one summary for each level is held.
#include <algorithm>
#include <cmath>

#include "batch/attempt.hpp"
#include "batch/indicators.hpp"
#include "batch/moving_state.hpp"
#include "batch/shared_sensor.hpp"
#include "input/reading.hpp"
#include "input/slice.hpp"
#include "input/validation.hpp"
#include "support/message.hpp"
#include "support/normal.hpp"
#include "support/parallel.hpp"
#include "wording/remark.hpp"

namespace driftgp {
namespace detail {
namespace {

// A random walk has an apparent rate of 5 ± 4 over its duration, so a lower one is mostly bias.
constexpr double fewest_relaxations = 10;

// A shorter window is pooled anew in less time than it takes to merge two summaries.
constexpr std::size_t shortest_shared = 1 << 18;

std::size_t count_windows(std::size_t samples, const Windowing& windowing) {
  const auto [size, step, level] = windowing;
  if (size < 2) refuse("a window must span at least 2 samples, not ", size);
  if (size > samples)
    refuse("a window of ", size, " samples is longer than the recording, which has ", samples);
  if (step < 1) refuse("the step between windows must be at least 1 sample");
  check_level(level);
  const std::size_t count = (samples - size) / step + 1, most = Windowing::most_windows;
  if (count > most)
    refuse("that makes ", count, " windows, and the limit is ", most, "; use a step of at least ",
           (samples - size) / most + 1, " samples");
  return count;
}

/// Here the message can give the position in the recording; a window would count from its start.
void check_finite(const Samples& x, std::optional<double> missing, const Execution& execution) {
  constexpr std::size_t block = 1 << 22, stretch = 1 << 12;
  parallel_ranges(x.size, block, execution, [&](std::size_t start, std::size_t stop) {
    double scratch[stretch];
    for (std::size_t first = start; first < stop; first += stretch) {
      const std::size_t count = std::min(stretch, stop - first);
      const double* values = read_values(x, first, count, missing, scratch);
      const double* bad =
          std::find_if(values, values + count, [](double v) { return std::isinf(v); });
      if (bad != values + count) refuse_infinite(first + (bad - values));
    }
  });
}

/// The number of successive windows that share a summary. It does not depend on the threads.
std::size_t run_length(std::size_t count, const Windowing& windowing, const Options& options) {
  const bool sequential = options.method == Method::ukf || options.method == Method::ckf ||
                          options.method == Method::iplf;
  if (sequential || windowing.size < shortest_shared) return 1;
  const std::size_t leaves_enough_jobs = std::max<std::size_t>(16, count / 64);
  return std::clamp<std::size_t>(windowing.size / windowing.step, 1, leaves_enough_jobs);
}

/// The fit of a window under one choice of sensor, and that about a moving state if there is one.
struct Attempt {
  Outcome plain;
  std::optional<MovingState> moving{};
  Estimate rate{};  ///< Of the best fit.

  const Outcome& best() const { return moving ? moving->outcome : plain; }
};

struct WindowFitter {
  const Recording& recording;
  const Windowing& windowing;
  const Options& options;
  const Sampling& sampling;
  const SharedSensor& shared;
  const Execution& execution;

  std::size_t stop_of(const Window& window) const { return window.start + windowing.size; }

  Recording samples_of(const Window& window) const {
    return slice(recording, window.start, stop_of(window));
  }

  Summary pool(std::size_t start, std::size_t stop) const {
    return summarize(slice(recording, start, stop), shared.sampling, execution);
  }

  Attempt attempt(const Window& window, Outcome plain, const Options& settings) const {
    execution.progress(0);
    Attempt result{std::move(plain)};
    const Fit* fit = std::get_if<Fit>(&result.plain);
    if (!fit) return result;
    result.rate = mean_rate(*fit);
    result.moving = fit_moving_state(samples_of(window), *fit, result.rate.value, settings,
                                     sampling.missing, execution);
    if (const Fit* best = std::get_if<Fit>(&result.best()); best && best != fit)
      result.rate = mean_rate(*best);
    return result;
  }

  /// A fit with a sensor and a lag of the window's own, if the shared ones are wrong for it.
  std::optional<Attempt> departure(const Window& window, const Attempt& usual) const {
    if (!shared.may_differ(samples_of(window))) return {};
    const Sampling free{sampling.lag, sampling.missing, shared.sampling.period};
    Attempt own =
        attempt(window, attempt_fit(samples_of(window), options, free, execution), options);
    const Fit *bound = std::get_if<Fit>(&usual.best()), *freer = std::get_if<Fit>(&own.best());
    if (!freer) return {};
    if (bound && is_more_likely(*freer, *bound)) return own;
    // A free fit that takes a moving state for noise has another b, and is no more likely.
    if (usual.moving && !own.moving) return {};
    return !bound || has_other_diffusion(*freer, *bound) ? std::optional(own) : std::nullopt;
  }

  void set_indicators(Window& window, const Fit& fit, Estimate rate) const {
    // An error in the sensor scales b² and the rate alike.
    const double doubt = window.own_sensor ? 0 : shared.doubt;
    Estimate log_b = log_diffusion(fit);
    rate.error = std::hypot(rate.error, 2 * doubt * rate.value);
    log_b.error = std::hypot(log_b.error, doubt);
    window.restoring_rate = band_of(rate, windowing.level);
    window.diffusion = exponential_of(band_of(log_b, windowing.level));

    // These two concern dropped samples and the curves' far ends, not averages over the data.
    std::ranges::copy_if(
        fit.report.warnings, std::back_inserter(window.doubts), [](const Remark& warning) {
          return warning.code != "wild_values" && warning.code != "noise_like_signal";
        });
    const double relaxations = rate.value * fit.step * fit.report.increments / fit.lag;
    if (relaxations < fewest_relaxations && !fit.period)
      window.doubts.push_back(remark(Code::short_window, std::max(relaxations, 0.)));
  }

  void finish(Window& window, Outcome outcome) const {
    Attempt chosen = attempt(window, std::move(outcome), shared.options);
    if (auto own = departure(window, chosen)) chosen = std::move(*own), window.own_sensor = true;
    if (Fit* plain = std::get_if<Fit>(&chosen.plain)) {
      window.mean = mean_state(*plain);
      window.trend = chosen.moving ? chosen.moving->speed : 0;
      if (!window.own_sensor)
        std::ranges::copy(shared.notes, std::back_inserter(plain->report.notes));
      if (const Fit* best = std::get_if<Fit>(&chosen.best())) {
        set_indicators(window, *best, chosen.rate);
      } else {
        const Features linear = linear_features(*chosen.moving, plain->step, windowing.level);
        window.restoring_rate = linear.restoring_rate, window.diffusion = linear.diffusion;
        window.doubts.push_back(remark(Code::only_movement));
      }
    }
    window.outcome = std::move(chosen.plain);
  }

  void fit_run(std::span<Window> run) const {
    Window& first = run.front();
    if (run.size() > 1) return fit_run(run, pool(run.back().start, stop_of(first)));
    finish(first, attempt_fit(samples_of(first), shared.options, shared.sampling, execution));
  }

  void fit_run(std::span<Window> run, const Summary& common) const {
    if (run.size() == 1) return finish(run.front(), attempt_fit(common, shared.options, execution));
    const auto early = run.first(run.size() / 2), late = run.subspan(run.size() / 2);
    fit_run(early, pool(early.back().start, run.back().start).concat(common));
    fit_run(late, common.concat(pool(stop_of(run.front()), stop_of(late.front()))));
  }
};

}  // namespace
}  // namespace detail

using namespace detail;

std::vector<Window> fit_windows(const Recording& recording, const Windowing& windowing,
                                const Options& options, const Sampling& sampling,
                                const Execution& execution) {
  check_options(options);
  check_sampling(sampling);
  check_clock(recording);
  const std::size_t count = count_windows(recording.x.size, windowing);
  check_finite(recording.x, sampling.missing, execution);

  std::vector<Window> windows(count);
  for (std::size_t i = 0; i < count; ++i) {
    windows[i].start = i * windowing.step;
    windows[i].time = time_of(recording, windows[i].start + windowing.size / 2);
  }
  const SharedSensor shared(recording, windowing.size, options, sampling, execution);

  const std::size_t length = run_length(count, windowing, options);
  std::vector<double> lengths;
  for (std::size_t first = 0; first < count; first += length)
    lengths.push_back(std::min(length, count - first));
  parallel_jobs(lengths, execution, [&](std::size_t index, const Execution& share) {
    const auto run = std::span(windows).subspan(index * length, lengths[index]);
    WindowFitter{recording, windowing, options, sampling, shared, share}.fit_run(run);
  });
  return windows;
}

}  // namespace driftgp
