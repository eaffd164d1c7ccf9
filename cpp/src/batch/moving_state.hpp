// A stable state that moves during a window spreads the data, and a fit that takes it for fixed
// finds too low a restoring rate: a false early warning.
#pragma once

#include <optional>
#include <vector>

#include "diagnose/residuals.hpp"
#include "driftgp/batch.hpp"

namespace driftgp::detail {

/// The least-squares line of x in time.
struct Line {
  /// Of evenly spread samples, among those that `fit` would use.
  Line(const Recording& samples, const Fit& fit, std::optional<double> missing);

  double middle = 0, mean = 0;  ///< The time and the value of its centre.
  double slope = 0;
  double share = 0;  ///< Of the variance of x that it explains.
};

/// The samples about their line, moved to `level`. Those that `fit` would not use are NaN.
std::vector<double> levelled(const Recording& samples, const Line& line, double level,
                             const Fit& fit, std::optional<double> missing);

struct MovingState {
  double speed = 0;
  Outcome outcome;  ///< Of the samples less that steady movement, about the same mean.
  /// Of those samples: their variance, less the sensor's, and its share that lasts over one step.
  double variance = 0;
  Estimate correlation{};
};

/// The rate and b of the linear process that has this variance and correlation. They stand in where
/// there is too little memory for a fit; the band is open above if there may be none.
Features linear_features(const MovingState&, double step, double level);

/// A fit about a steadily moving state, if that explains the samples clearly better than `plain`,
/// their fit about a fixed one, whose restoring rate is `rate`. It is refused if nothing but the
/// movement joins one sample to the next.
std::optional<MovingState> fit_moving_state(const Recording& samples, const Fit& plain, double rate,
                                            Options options, std::optional<double> missing,
                                            const Execution& execution);

}  // namespace driftgp::detail
