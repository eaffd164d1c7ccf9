// The one pass from samples to cells.
#pragma once

#include "field/tracks.hpp"

namespace driftgp::detail::field {

/// The most cells that are kept at one lag.
std::size_t most_cells(const Layout& layout);

/// Pools every window that has no gap. The cells are cut on a sample spread over all the pieces.
FieldCells pool(const TrackReader& reader, int lag, const Execution& execution);

}  // namespace driftgp::detail::field
