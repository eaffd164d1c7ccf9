// A recording beside its simulated twin, and what the checks that compare them have in common.
#pragma once

#include <optional>
#include <vector>

#include "diagnose/residuals.hpp"
#include "driftgp/diagnose.hpp"
#include "wording/remark.hpp"

namespace driftgp::detail {

/// In steps of a series.
inline constexpr std::size_t longest_horizon = 128;

/// The residuals of a series, which must outlive this, and those of its twin.
struct Twins {
  /// `counts_crossings` says that the time scale is judged from these.
  Twins(const Fit&, const Series&, bool counts_crossings, const Execution&);
  Twins(const Twins&) = delete;

  Predictor predictor;
  std::vector<double> ranked;  ///< Values of x at evenly spaced ranks, as `quantiles` gives them.
  std::vector<double> edges;   ///< Between the bands of x.
  Residuals data;
  Series twin_series;
  Residuals twin;
};

/// The checks write into `diagnosis`.
struct Examination {
  /// Whether the residuals have the expected size to a factor of two, in their bulk or in all.
  bool scales_agree() const;
  bool has(Fault fault) const;
  bool shows_memory() const { return has(Fault::memory) || has(Fault::autocorrelation); }
  /// Whether the drift was found to differ between periods or recordings.
  bool drift_changes() const;
  /// Without advice, the finding is one that other settings may mend, and they will be tried.
  void add(Fault fault, Remark message, Remark advice = {}, bool allowed_for = false);
  /// The factor by which the fit's own error adds to a variance, were it fitted to other data.
  double inflation(const Residuals& examined) const;
  /// The standard deviation, under the fit's bands, of the mean of log b² over the data.
  double diffusion_doubt() const;
  /// Whether the bands are about as wide as this standard error of the mean of log b² asks.
  bool bands_allow(double error) const { return diffusion_doubt() > 0.75 * error; }

  const Fit& fit;
  std::span<const Recording> recordings;
  const Twins& fine;  ///< At the fit's lag.
  /// In steps that span more time and bridge short gaps, as slow motion needs. It may be `fine`.
  const Twins& wide;
  Diagnosis& diagnosis;
  const Residuals &data = fine.data, &twin = fine.twin;
  mutable std::optional<double> known_doubt{};
};

void append(Comparison& comparison, double at, double observed, double expected, double error);

/// The entry that differs most, among those beyond chance and beyond `matters`.
std::optional<std::size_t> worst(const Comparison& comparison, double matters);

}  // namespace driftgp::detail
