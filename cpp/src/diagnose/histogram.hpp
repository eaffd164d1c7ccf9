// The verdict on the landscape: the fitted density against the histogram.
#pragma once

#include "diagnose/examination.hpp"

namespace driftgp::detail {

/// Sets the density and the verdict. `bulk` says how often the recording explored its range.
void judge_landscape(Examination&, const Crossings& bulk, const Execution&);

}  // namespace driftgp::detail
