#pragma once

#include <cmath>
#include <vector>

#include "answers/process_grid.hpp"
#include "support/place.hpp"

namespace driftgp::detail {

/// The mean m and variance v of an increment, by its start and its duration, as a table.
class Predictor {
 public:
  Predictor(const Fit&, Interval durations);

  struct Moments {
    double mean, variance;
    double sensitivity;  ///< 1 + m′, the share of an error in the start that remains.
  };
  Place place(double x) const { return locate(grid_.x, x); }
  Place rung(double duration) const { return locate(durations_, duration); }
  Moments operator()(Place place, Place rung, double duration) const;

  double diffusion(Place place) const { return place.of(b_.data()); }
  /// What the sensor adds to the variance of a sample. Averaging over a time τ takes b²τ / 6 away,
  /// so it has either sign.
  double sensor_variance(Place place) const {
    return noise_ * noise_ - std::pow(diffusion(place), 2) * open_time_ / 6;
  }

  /// From one end of the domain to the other. On a circle, the last point is the first node again.
  const std::vector<double>& grid() const { return grid_.x; }
  const Generator& generator() const { return generator_; }

 private:
  ProcessGrid grid_;
  std::vector<double> b_;
  Generator generator_;
  double noise_, open_time_;
  std::vector<double> durations_;
  std::vector<Moments> rates_;  ///< With m / s and v / s, by duration and then by x.
};

}  // namespace driftgp::detail
