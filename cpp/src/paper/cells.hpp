// The cells of a Summary as observations.
#pragma once

#include "paper/observations.hpp"
#include "summary/pooled.hpp"

namespace driftgp::detail {

/// A cell knows the moments of its increments up to the second. Both layouts have those moments.
enum class Layout {
  /// Two rows on the cell's regression line, one standard deviation of x to either side.
  /// Three where the steps within the cell vary.
  straight,
  /// Three rows on a parabola, whose bend is as large as chance would make it. The two layouts
  /// differ by about as much as either differs from the samples.
  bent,
};

Observations observe_cells(const Pooled& pooled, Layout layout = Layout::straight);

}  // namespace driftgp::detail
