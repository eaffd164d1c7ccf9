// Many fits at once: one for each recording, or for each window of one recording.
#pragma once

#include <cstddef>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "driftgp/errors.hpp"
#include "driftgp/fit.hpp"

namespace driftgp {

/// A fit, or why there is none.
using Outcome = std::variant<InputError, Fit>;

/// What `fit` gives for each recording, in order. A bad recording costs none of the others;
/// only bad options throw InputError.
std::vector<Outcome> fit_many(std::span<const Recording> recordings, const Options& = {},
                              const Sampling& = {}, const Execution& = {});

/// Windows start at the first sample. Samples after the last whole window are not used.
struct Windowing {
  std::size_t size = 0;  ///< In samples.
  std::size_t step = 0;  ///< In samples, from the start of one window to that of the next.
  double level = 0.95;   ///< Of the bands.

  static constexpr std::size_t most_windows = 20'000;
};

/// A value with its central credible interval.
struct Band {
  double value = std::numeric_limits<double>::quiet_NaN();
  double low = value, high = value;
};

/// The few numbers that stand for a fit in a table, as in a Window.
struct Features {
  double mean = Band{}.value;
  Band restoring_rate{}, diffusion{};
};

Features features(const Fit&, double level = 0.95);

/// Averages are over the time that the window spends at each x, and NaN where there is no fit.
struct Window {
  std::size_t start = 0;  ///< Its first sample.
  double time = 0;        ///< Of its middle sample.
  Outcome outcome{InputError("not fitted")};
  double mean = Band{}.value;  ///< Of x.
  /// The speed of the state, where the data shows that it moves, and otherwise 0. The bands below
  /// are then those of a fit about the moving state; `outcome` is always that of the plain samples.
  double trend = Band{}.value;
  /// The mean of -a′(x): how fast a disturbance decays. It falls towards 0 before a tipping point,
  /// and unlike the slope at a stable state it exists in every window.
  Band restoring_rate{};
  Band diffusion{};  ///< The root mean square of b(x).
  /// Whether it shows another sensor or lag than the whole recording, and was fitted with its own.
  bool own_sensor = false;
  std::vector<Remark> doubts{};  ///< Why its bands may not hold.
};

/// Fits each window with the sensor, the lag and the period of the whole recording, unless the
/// window shows that they are wrong for it. Long windows that overlap share the pooling of their
/// common samples, and then agree with a fit of their own samples to the pooling error. Throws
/// InputError for bad options, a bad clock or an infinite sample.
std::vector<Window> fit_windows(const Recording& recording, const Windowing& windowing,
                                const Options& = {}, const Sampling& = {}, const Execution& = {});

struct Trend {
  Band slope{};                   ///< Of the restoring rate in time.
  double p_value = Band{}.value;  ///< Two-sided, against a constant rate.
};

/// The line through the restoring rates, allowing for the samples that windows share. Throws
/// InputError unless three windows have a rate, and two of those share none.
Trend trend(std::span<const Window> windows, const Windowing& windowing);

/// The mean curve of each of two groups, and the second less the first, at each point.
struct Contrast {
  std::vector<Band> first{}, second{}, difference{};
};

struct GroupComparison {
  double p_value =
      Band{}.value;  ///< That the groups are alike, allowing for all the aspects tried.
  /// The p-value of each aspect on its own, such as "drift_slope" or "diffusion_level".
  std::map<std::string, double> aspects{};
  std::vector<double> x{};  ///< Over the range that the groups share.
  Contrast drift{}, diffusion{};
};

/// Do two groups of fits differ, given how their members vary? Of one fit against one, it can say
/// only whether those two recordings differ. Throws InputError.
GroupComparison compare(std::span<const Fit> first, std::span<const Fit> second,
                        double level = 0.95, const Execution& = {});

}  // namespace driftgp
