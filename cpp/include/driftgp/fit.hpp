#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driftgp/curve.hpp"
#include "driftgp/execution.hpp"
#include "driftgp/options.hpp"
#include "driftgp/recording.hpp"
#include "driftgp/report.hpp"
#include "driftgp/summary.hpp"

namespace driftgp {

/// One bin of the data, for drawing behind the curves: the plain moment estimates at x.
struct Bin {
  double low = 0, high = 0;  ///< Its edges.
  double x = 0;              ///< The mean of its samples.
  double count = 0;          ///< Increments that start in it.
  double time = 0;           ///< Σ Δ
  double drift = 0;          ///< Σ y / Σ Δ
  double diffusion = 0;      ///< The root mean square of (y - drift Δ) / √Δ.
};

/// The typical b that the increments over one lag show, with its 95% band.
struct LagEstimate {
  int lag = 1;
  double b = 0;
  double low = 0, high = 0;
};

/// What the data alone says of the curves, before any prior, linearised about the fit. The unknowns
/// u are the departures from the fitted curves of a at the K points `x`, and of log b² there; then
/// any number of nuisances, such as errors of the sensor's model, each standard normal beforehand.
/// Equations r = J u + e, with independent standard normal e, are kept as the lower triangle of
/// [J r]ᵀ [J r], row after row. Both matrices have the same size.
struct Evidence {
  std::vector<double> x{};          ///< Increasing. Empty if the fit keeps none.
  std::vector<double> drift{};      ///< Of the equations that measure a,
  std::vector<double> diffusion{};  ///< and of those that measure b.
};

struct Fit {
  Curve drift;
  Curve diffusion;  ///< b itself, not b² or b² / 2.
  Scheme scheme = Scheme::kolmogorov;
  std::optional<Method> method{};
  Matern kernel{};  ///< The most probable prior of a, with every value set.
  std::optional<Matern> diffusion_kernel{};  ///< The same for log b², where b is a function.
  double measurement_noise = 0;
  double log_likelihood = 0;  ///< Marginal, of the increments; comparable within one scheme.
  Interval support{};         ///< The range of the data.
  /// The range on which the process lives. An open end lies a margin beyond `support`.
  Interval domain{};
  /// Whether that end of `domain` is one that the data shows x not to pass. Otherwise it is open.
  bool low_wall = false, high_wall = false;
  int lag = 1;
  double step = 0;  ///< The mean Δ of the increments used, lag included.
  /// Longer increments span a pause in the recording, and were taken as gaps. Infinite if none was.
  double longest_step = std::numeric_limits<double>::infinity();
  /// Samples outside it are wild, and were taken as gaps. Infinite if none was.
  Interval inliers{-std::numeric_limits<double>::infinity(),
                   std::numeric_limits<double>::infinity()};
  std::vector<Bin> bins{};  ///< Of the increments used, in order of x.
  Report report{};
  /// If set, x is taken modulo this, and `support` and `domain` are one turn of the circle.
  std::optional<double> period{};
  double exposure = 0;  ///< The share of each step over which the sensor averages, found or given.
  std::vector<LagEstimate> lags{};  ///< Each lag examined, in order. Empty if there was no choice.
  /// Runs of this many equal values, but for those at a floor or a ceiling, came from a frozen
  /// sensor and were taken as gaps. Infinite if none was.
  double frozen_run = std::numeric_limits<double>::infinity();
  /// The recordings were made under a known force. The curves and `bins` are those without it.
  bool forced = false;
  Evidence evidence{};
};

/// Learns a and b from independent recordings of one system. Throws InputError.
Fit fit(std::span<const Recording> recordings, const Options& = {}, const Sampling& = {},
        const Execution& = {});
Fit fit(const Recording& recording, const Options& = {}, const Sampling& = {},
        const Execution& = {});
Fit fit(const Summary& summary, const Options& = {}, const Execution& = {});

/// Throws InputError if the fields contradict each other, as they may in a Fit that was restored
/// or edited. Every function that takes a Fit checks this.
void validate(const Fit&);

}  // namespace driftgp
