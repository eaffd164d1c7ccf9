// What a fit sees of a Summary: every sample pooled, and wild values set aside.
#pragma once

#include <cstdint>
#include <vector>

#include "driftgp/fit.hpp"
#include "driftgp/options.hpp"
#include "driftgp/summary.hpp"

namespace driftgp::detail {

struct Pooled {
  /// Linked and unlinked cells, ordered by x. Counts are not yet divided by the lag.
  std::vector<Cell> cells;
  /// The samples that no increment leads to, and those that none leaves; only their count, time, x
  /// and xx mean anything. Over all increments, Σ f(x + y) - f(x) is Σ f over `ends` less `starts`.
  std::vector<Cell> starts, ends;
  std::vector<std::vector<Cell>> periods;
  int lag = 1;
  std::uint64_t increments = 0;
  std::uint64_t dropped = 0;
  Interval support;  ///< The range of the samples kept.
  Interval tame;     ///< Samples outside it were dropped. Infinite if none was.
};

/// Does not check that there is enough data to fit.
Pooled close(const Summary& summary, Outliers outliers);

/// Takes the increments over steps longer than `longest_step` as gaps.
void drop_pauses(Pooled& pooled, double longest_step);

/// About `count` bins of equal width over the support; empty ones are left out.
std::vector<Bin> make_bins(const Pooled& pooled, int count);

}  // namespace driftgp::detail
