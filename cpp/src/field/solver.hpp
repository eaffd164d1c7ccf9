// Solves the equations of one lag, with or without a sensor, by sweeps of linearisation.
#pragma once

#include <optional>
#include <vector>

#include "field/equations.hpp"
#include "field/regression.hpp"
#include "field/tuning.hpp"

namespace driftgp::detail::field {

constexpr double most_correlation = 0.999;
/// A cell's own variance stands in for the model's if it is this many times larger, which keeps a
/// step of the scoring short.
constexpr double longest_ratio = 4;

/// What a mean over a share of the step takes from the variance of w, in units of Q. A velocity is
/// such a mean to begin with. For blocks of samples the share is all but 1 / lag² of the rest.
double blur_of(double exposure, int lag, int order);
/// The share of Q that such a blur leaves in c₀.
double share_of_variance(double blur, int order);

/// What is known of the sensor at this lag.
struct KnownSensor {
  std::optional<Point> noise{};  ///< The variance that it adds to each standard w.
  std::optional<double> exposure{};
  int lag = 1;
};

/// What the residuals say of the model. Each is the worst over the variables.
struct Findings {
  double noise = 0;  ///< The sensor's variance, over that of the process in a step.
  /// The covariance of residuals that no sensor links, over the same, and what chance allows.
  double memory = 0, memory_allowed = 0;
  double sensor_probability = 0;  ///< That exact samples would not give such residuals.
  double sensor_size = 0;         ///< The correlation that a sensor may have given them.
};

struct Solution {
  FieldBasis basis;
  std::vector<Surface> drift{}, log_variance{}, correlation{};
  std::vector<TermEvidence> drift_terms{}, variance_terms{};
  Point noise{};  ///< As in KnownSensor.
  double exposure = 0;
  int sweeps = 0;
  bool converged = false;
};

class Solver {
 public:
  /// Without a `sensor`, the samples are taken as exact.
  Solver(const States& states, std::optional<KnownSensor> sensor, const Execution& execution);

  /// A few sweeps on coarse features, which is enough to judge the lag and the sensor.
  void survey();
  /// Goes on until the features are fine enough and the estimate has settled.
  void settle();
  const Findings& findings() const { return findings_; }
  /// `sensor_doubt` is the share by which a sensor that was not modelled may have scaled a and Q.
  Solution solution(double sensor_doubt = 0);
  /// The largest share of a step's variance that comes from the bend of the drift.
  double nonlinearity() const;
  double coarseness() const { return coarseness_; }
  /// The same over the whole time from the key to the middle of the step of the equations.
  double strain() const { return coarseness_ * (sensor_ ? strain_of_second_step : 1); }
  /// The share of the drift by which the expansions may be off.
  double doubt() const;
  /// Whether the sweeps ran away, and were stopped.
  bool diverged() const { return diverged_; }

 private:
  void sweep(bool thorough);
  Findings examine() const;
  void measure_noise();
  void update_sensor();
  Observations variance_data(int variable) const;
  Observations drift_data(int variable) const;
  Surface fit_correlation(int first, int second);
  /// The variance of a cell's estimate of Q, relative to that from as many exact increments.
  double inefficiency(Index cell, int variable) const;
  /// What the expansion may leave in that estimate.
  double variance_doubt(Index cell, int variable) const;
  /// Its c₀ over the mean.
  double loudness(Index cell, int variable) const;
  double least_variance_of(Index cell, int variable) const;
  double convexity(Index cell, int variable) const;

  const States& states_;
  Dictionary dictionary_;
  const std::optional<KnownSensor> sensor_;
  const Execution& execution_;
  const int d_, order_;

  std::vector<CellModel> models_;
  Equations equations_;
  std::vector<Small> variances_;  ///< Each cell's own estimate of Q.
  ArrayXd freedom_;               ///< Its count, less one.
  // Means over the cells.
  Small variance_, sensor_variance_;
  std::array<Small, 3> residual_;
  double coarseness_ = 0, blur_ = 0;

  std::vector<Regression> drift_, log_variance_;
  std::vector<std::vector<double>> drift_weights_, variance_weights_;
  Findings findings_;
  int sweeps_ = 0;
  bool settled_ = false, diverged_ = false;
  Point most_variance_{}, bend_{}, link_doubt_{};
};

}  // namespace driftgp::detail::field
