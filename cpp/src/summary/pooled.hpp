// What a fit sees of a Summary: every sample pooled, and wild values and frozen runs set aside.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "driftgp/fit.hpp"
#include "driftgp/options.hpp"
#include "driftgp/summary.hpp"
#include "summary/cell.hpp"
#include "summary/forces.hpp"
#include "support/interval.hpp"

namespace driftgp::detail {

/// Increments over `lag` samples that do not overlap, so their counts need no weight. The short
/// rungs of a long recording hold only a share of them (summary/ladder.hpp).
struct Rung {
  int lag = 0;
  std::vector<Cell> cells;  ///< Linked and unlinked, ordered by x. At most 256.
};

struct Pooled {
  /// Linked and unlinked cells, ordered by x. Counts are not yet divided by the lag.
  std::vector<Cell> cells;
  /// The samples that no increment leads to, and those that none leaves, ordered by x. Only their
  /// count, time (= count), x and xx mean anything. Over the increments in `cells`,
  /// Σ f(x + y) - f(x) = Σ f over `ends` - Σ f over `starts`, for any f that has the period.
  std::vector<Cell> starts, ends;
  /// Coarse cells of successive stretches of time, which show whether the volatility clusters.
  std::vector<std::vector<Cell>> periods;
  /// The lags 2, 4, …, 256, as far as they have increments. Empty if the lag was given, or the
  /// steps vary.
  std::vector<Rung> ladder;
  Forces forces;  ///< Empty unless a force was given.
  int lag = 1;
  std::optional<double> dt;  ///< Of the last recording, unless it came with times.
  std::uint64_t increments = 0;
  Interval range;    ///< Of all the samples, as they were given.
  Interval support;  ///< The range of the samples kept or, with a period, the circle.

  /// With a period, x lies in `circle`, and y and p are sums of single steps the shortest way
  /// round.
  std::optional<double> period;
  Interval circle;

  std::uint64_t dropped = 0;      ///< Wild samples.
  Interval inliers = everywhere;  ///< Samples outside it were dropped.
  double frozen_run = infinity;   ///< The least length of a run that was taken as frozen.
  std::vector<Remark> notes;      ///< For the report: a frozen sensor, values taken as an angle.
};

/// Neither checks that there is enough data to fit. Under the default scheme, the values of an
/// angle are pooled on its circle, and other values that leap from end to end are refused.
Pooled close(const Summary& summary, const Options& options);
Pooled close(std::span<const Recording> recordings, const Sampling& sampling,
             const Options& options, const Execution& execution);

/// Their first step: the summary on its own line or circle, less the outliers if they are to be
/// dropped. These include frozen runs if those are sought.
Pooled sift(const Summary& summary, Outliers outliers, bool runs_sought);

/// Takes the increments over steps longer than `longest_step` as gaps.
void drop_pauses(Pooled& pooled, double longest_step);

/// About `count` bins of equal width over the support; empty ones are left out.
std::vector<Bin> make_bins(const Pooled& pooled, int count);

}  // namespace driftgp::detail
