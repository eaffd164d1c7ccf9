// The verdict on the time scale: counted against predicted crossings.
#pragma once

#include "diagnose/examination.hpp"

namespace driftgp::detail {

/// How often x passes from one of two levels to the other, seen in every `skip`-th sample. An angle
/// meets the levels again on each turn.
double count_crossings(const Residuals&, Series::Part, Interval levels, std::size_t skip = 1);

/// Sets the crossings and the verdict. Returns those across the bulk of the data.
Crossings judge_time_scale(Examination&);

}  // namespace driftgp::detail
