#pragma once

#include "driftgp/summary.hpp"

namespace driftgp::detail {

/// Throws InputError unless a Summary could have reached this state.
void check_state(const SummaryState& state);

}  // namespace driftgp::detail
