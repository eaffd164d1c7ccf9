// What the windows of a recording have in common: its sensor, its lag and its period.
//
// A short window cannot tell noise from a fast restoring rate, so these come from the whole. But a
// state that wanders, or a rate that changes, passes for noise or memory in a fit of the whole. So
// the recording is cut into tiles as long as a window, each taken about its own line, and a few
// successive blocks of them are fitted. The first of three fits that gives their b speaks for the
// recording: that of the whole, that of all the tiles, or that of the median block.
#pragma once

#include <optional>

#include "driftgp/batch.hpp"

namespace driftgp::detail {

struct SharedSensor {
  /// Leaves each window to itself if the recording cannot be fitted, or the scheme has no sensor.
  SharedSensor(const Recording&, std::size_t window, const Options&, const Sampling&,
               const Execution&);

  /// Whether neighbouring increments of a window covary unlike those of the recording, as
  /// they would be under another sensor.
  bool may_differ(const Recording& window) const;

  Options options;    ///< As given, with the sensor set.
  Sampling sampling;  ///< As given, with the lag and the period set.
  /// The standard error of log b that comes from the sensor's own.
  double doubt = 0;
  std::vector<Remark> notes;  ///< On the lag and the period.

 private:
  std::optional<Fit> whole_;
  double covariance_ = 0;
};

/// Whether a fit that is free to learn the sensor is clearly more likely than one that is bound to
/// the shared sensor.
bool is_more_likely(const Fit& freer, const Fit& bound);
/// Whether it gives clearly another b, as it may at another lag.
bool has_other_diffusion(const Fit& freer, const Fit& bound);

}  // namespace driftgp::detail
