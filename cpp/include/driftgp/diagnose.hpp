// Does a fit explain a recording, and how far can each of its answers be trusted?
//
// The recording is compared with a simulation of the fit that has its times, gaps and sensor. The
// residual of an increment is its distance from the fit's prediction, in predicted standard
// deviations. A difference is reported only if it is both beyond chance and large enough to matter,
// and an answer is said to hold only if a difference that matters would have shown.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "driftgp/execution.hpp"
#include "driftgp/fit.hpp"
#include "driftgp/recording.hpp"
#include "driftgp/report.hpp"

namespace driftgp {

/// Causes come before their symptoms.
enum class Fault {
  range,            ///< The recording goes where the fit has no data.
  wrapped,          ///< An angle that wraps around.
  smoothed,         ///< Filtered, interpolated or held samples.
  oscillation,      ///< A second-order system.
  jumps,            ///< Jumps or heavy tails.
  change,           ///< The drift or the noise changes over time, or between recordings.
  autocorrelation,  ///< Successive residuals are correlated.
  memory,           ///< Predictions over several steps fail: x is not Markov.
  misfit,           ///< The curves do not match the recording's increments.
};

struct Finding {
  Fault fault{};
  /// What was seen, and what it means. A change has the values "recording", "sample" and "time".
  Remark message{};
  Remark advice{};  ///< What to do. Other settings are advised only once they have been tried.
  bool allowed_for = false;  ///< Whether the fit's bands are already wide enough for it.
};

enum class Trust { holds, roughly, fails, cannot_tell };

/// How far one kind of answer can be trusted.
struct Verdict {
  Trust trust = Trust::cannot_tell;
  /// The difference measured: a share of the samples for the landscape, and otherwise a factor of
  /// at least 1. NaN where the recording cannot tell.
  double off_by = std::numeric_limits<double>::quiet_NaN();
  Remark reason{};
};

/// How often x passed from one of two levels to the other, either way.
struct Crossings {
  double low = 0, high = 0;
  double counted = 0, expected = 0;
  double error = 0;  ///< The standard error of their difference.
};

/// A statistic at several places: in the recording, under the fit, and the standard error of
/// their difference.
struct Comparison {
  std::vector<double> at{}, observed{}, expected{}, error{};
};

struct Diagnosis {
  Verdict landscape{};   ///< The density, the potential and the weights of the states.
  Verdict time_scale{};  ///< Rates and passage times.
  Verdict forecasts{};   ///< The spread of x after a given time.
  std::vector<Finding> findings{};
  std::uint64_t increments = 0;  ///< Examined. Long recordings are examined in spread stretches.
  Comparison density{};  ///< The histogram of x, and the fitted density as the sensor would see it.
  std::vector<Crossings> crossings{};  ///< Between levels ever further apart.
  Comparison autocorrelation{};        ///< Of residuals, at lags in samples.
  Comparison horizons{};  ///< The mean squared residual over `at` samples, relative to one step.
  Comparison tails{};     ///< The share of residuals beyond `at` typical ones.
  Comparison periods{};   ///< The mean residual in successive periods, about sample `at`.
  Comparison noise{};     ///< The root mean squared residual in the same periods.

  bool ok() const { return findings.empty(); }
};

/// Increments span the fit's lag, and cross nothing that the fit took as a gap: NaN, `missing`, a
/// value outside `Fit::inliers` or a step beyond `Fit::longest_step`. Throws InputError.
Diagnosis diagnose(const Fit&, std::span<const Recording> recordings,
                   std::optional<double> missing = {}, const Execution& = {});
Diagnosis diagnose(const Fit&, const Recording& recording, std::optional<double> missing = {},
                   const Execution& = {});

}  // namespace driftgp
