// Whether values that were pooled on a line are those of a phase, wrapped into one turn.
//
// Such values leap from one end of their range to the other. Two-state signals, oscillations and
// spikes cross their range in one step too, but a phase does so only from the very end, lands at
// the very end, and elsewhere moves by small steps.
#pragma once

#include <optional>

#include "summary/pooled.hpp"

namespace driftgp::detail {

/// Whether the range is no wider than one turn, given that its ends may have been rounded.
bool fits_one_turn(Interval range, double period);

/// 2π or 360, if the values fill that turn about or from zero and leap between its ends.
std::optional<double> period_of_angle(const Pooled& line);

/// Whether the values leap so often that no other account of them is plausible.
bool leaps_from_end_to_end(const Pooled& line);

}  // namespace driftgp::detail
