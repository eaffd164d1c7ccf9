#pragma once

#include <vector>

#include "field/tracks.hpp"

namespace driftgp::detail::field {

/// A reader of the rows of a summary that are not pooled yet. `columns` keeps its views.
TrackReader unpooled_rows(const FieldSummaryState& state, Track& columns);

/// Adds the cells of other windows at the same lag.
void add_cells(FieldCells& cells, const FieldCells& more, const Layout& layout);

}  // namespace driftgp::detail::field
