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
Estimate autocorrelation(std::span<const double> values, std::size_t lag);

class Residuals {
 public:
  /// Ranges of x that hold equal shares of the recording.
  static constexpr std::size_t bands = 8;

  /// `edges` lie between the bands. The series and the forecast must outlive this.
  Residuals(const Series&, const Predictor&, std::span<const double> edges);

  struct Horizon {
    Estimate spread;  ///< The mean squared residual.
    Estimate reach;   ///< The slope of the increments against their predictions.
  };
  /// How predictions `steps` ahead fare.
  Horizon predict_ahead(std::size_t steps) const;
  /// The number of residuals beyond `multiple` times `scale`.
  double count_beyond(double multiple) const;

  const Series& series;
  double count = 0;
  std::vector<double> raw;   ///< One for each sample; 0 where it starts no increment.
  std::vector<double> tame;  ///< The same, clipped at four times `scale` and centred.
  std::vector<std::uint8_t> band;
  double scale = 0;    ///< Their standard deviation, as their bulk suggests it.
  double largest = 0;  ///< In units of `scale`.
  double signal = 0;   ///< The mean of m² / v: how much of an increment is drift.
  std::array<RunningMean, bands> means{}, squares{};

 private:
  double deviation(Place start, Predictor::Moments) const;
  /// The sample that tells where increment i starts. A noisy sample shares its error with its own
  /// increment, so the one before it speaks instead.
  std::size_t witness(std::size_t i) const {
    return i - (has_sensor_ && i > 0 && series.linked(i - 1));
  }

  const Predictor& predictor_;
  bool has_sensor_ = false;
  std::vector<Place> places_;
  std::vector<double> times_, travel_;  ///< Since the start of the run.
  std::vector<std::uint32_t> links_ahead_;
};

}  // namespace driftgp::detail
