// Does a fit explain a recording?
//
// The residual of an increment is its distance from the fit's prediction, in predicted standard
// deviations. Statistics of the residuals are compared with those of a simulation of the fit that
// has the recording's times, gaps and measurement noise. A difference is reported only if it is
// both beyond chance and large enough to matter.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driftgp/execution.hpp"
#include "driftgp/fit.hpp"
#include "driftgp/recording.hpp"

namespace driftgp {

/// Causes come before their symptoms.
enum class Fault {
  range,            ///< The recording goes where the fit has no data.
  wrapped,          ///< An angle that wraps around.
  smoothed,         ///< Filtered, interpolated or held samples.
  oscillation,      ///< A second-order system.
  jumps,            ///< Jumps or heavy tails.
  change,           ///< The drift or the noise changes over time.
  autocorrelation,  ///< Successive residuals are correlated.
  memory,           ///< Predictions over several steps fail: x is not Markov.
  misfit,           ///< The curves do not match the recording's increments.
};

struct Finding {
  Fault fault{};
  std::string message{};  ///< What was seen, and what it means.
  std::string advice{};   ///< What to try.
};

/// A statistic at several places: in the recording, under the fit, and the standard error of
/// their difference.
struct Comparison {
  std::vector<double> at{}, observed{}, expected{}, error{};
};

struct Diagnosis {
  std::vector<Finding> findings{};
  std::uint64_t increments = 0;  ///< Examined. Long recordings are examined in spread stretches.
  Comparison autocorrelation{};  ///< Of residuals, at lags in samples.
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
