// Residuals of a series under a fit, and their statistics.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "diagnose/predictor.hpp"
#include "diagnose/series.hpp"
#include "support/interval.hpp"

namespace driftgp::detail {

/// Standard errors. Some sixty statistics are tried, and clean data should pass them all.
inline constexpr double beyond_chance = 4;

struct Estimate {
  double value = 0;
  double error = infinity;  ///< Its standard error.
};

/// The mean of a stream of values, with the error that holds if they are independent.
struct RunningMean {
  double count = 0, sum = 0, squares = 0;

  void add(double value) { ++count, sum += value, squares += value * value; }
  double mean() const { return count > 0 ? sum / count : 0; }
  double variance() const { return std::max(squares / std::max(count, 1.) - mean() * mean(), 0.); }
  Estimate estimate() const {
    return {mean(), count > 1 ? std::sqrt(variance() / count) : infinity};
  }
};

/// The correlation of `values` with those `lag` later. They must be centred, and zero where absent.
/// `power` is the sum of their squares.
Estimate autocorrelation(std::span<const float> values, std::size_t lag, double power);
double sum_of_squares(std::span<const float> values);
inline Estimate autocorrelation(std::span<const float> values, std::size_t lag) {
  return autocorrelation(values, lag, sum_of_squares(values));
}

class Residuals {
 public:
  /// Ranges of x that hold equal shares of the recording.
  static constexpr std::size_t bands = 8;

  /// `edges` lie between the bands. The series and the predictor must outlive this.
  Residuals(const Series&, const Predictor&, std::span<const double> edges);

  struct Horizon {
    Estimate spread;  ///< The mean squared residual.
    Estimate reach;   ///< The slope of the increments against their predictions.
  };
  /// How predictions `steps` ahead fare.
  Horizon predict_ahead(std::size_t steps) const;
  /// x or, for an angle, x with the turns that it has made.
  const double* path() const { return path_.empty() ? series.x.data() : path_.data(); }
  /// The last sample of the run that holds sample i.
  std::size_t end_of_run(std::size_t i) const {
    while (links_ahead_[i] > 0) i += links_ahead_[i];
    return i;
  }

  struct Band {
    RunningMean means, squares;
  };
  /// The residuals and their squares in each band, with jumps clipped.
  std::array<Band, bands> by_band() const;
  /// The number of residuals beyond `multiple` times `scale`.
  double count_beyond(double multiple) const;

  const Series& series;
  double count = 0;
  std::vector<float> raw;         ///< One for each sample; 0 where it starts no increment.
  std::vector<float> winsorized;  ///< The same, clipped at four times `scale` and centred.
  std::vector<std::uint8_t> band;
  double scale = 0;        ///< Their standard deviation, as their bulk suggests it.
  double largest = 0;      ///< In units of `scale`.
  double signal = 0;       ///< The mean of m² / v: how much of an increment is drift.
  double mean_square = 0;  ///< Of `raw`.

 private:
  void standardize();
  void assign_bands(std::span<const double> edges);
  void measure_runs();
  /// The sample that tells where increment i starts. A noisy sample shares its error with its own
  /// increment, so the one before it speaks instead.
  std::size_t witness(std::size_t i) const {
    return i - (has_sensor_ && i > 0 && series.linked(i - 1));
  }

  const Predictor& predictor_;
  bool has_sensor_ = false;
  double centre_ = 0;                      ///< What was taken off `winsorized`.
  std::vector<float> places_;              ///< In the predictor's grid: the cell plus the share.
  std::vector<double> times_;              ///< Since the start. Empty if all steps are equal.
  std::vector<double> path_;               ///< Empty on a line.
  std::vector<std::uint8_t> links_ahead_;  ///< The increments left in the run, or 255.
};

}  // namespace driftgp::detail
