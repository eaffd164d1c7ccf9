// What a fit predicts, and how well it predicts a recording.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driftgp/answers.hpp"

namespace driftgp {

/// The law of x at some later time. That of a phase lies on the turn about its circular mean.
struct Forecast {
  double mean = 0;
  double std = 0;
  std::vector<double> edges{};        ///< Increasing values of x.
  std::vector<double> probability{};  ///< That x lies below each.
  std::optional<double> period{};
  std::vector<std::string> warnings{};

  /// Throws InputError unless 0 ≤ q ≤ 1.
  double quantile(double q) const;
  double density(double x) const;
};

/// The law of x a time `horizon` after it was `x0`, averaged over draws of the curves and free of
/// measurement noise. It is reflected at walls, but goes on past an open end of the domain. The
/// `level` is not used. Throws InputError if x0 lies outside the domain.
Forecast forecast(const Fit&, double x0, double horizon, const Uncertainty& = {.draws = 200},
                  const Execution& = {});

/// The mean log density that the median curves and the fit's sensor give to each sample of the
/// recordings, from the samples before it. That density is normal, with the exact mean and variance
/// over the step. Every sample that follows another counts, whatever the fit's lag, so the scores
/// of any two fits on the same recordings can be compared. Throws InputError.
double score(const Fit&, std::span<const Recording> recordings, std::optional<double> missing = {});
double score(const Fit&, const Recording& recording, std::optional<double> missing = {});

}  // namespace driftgp
