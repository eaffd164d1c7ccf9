// Does a curve depart from a fitted form? A smooth test, after Neyman (1937).
//
// The departures tried are waves over the data. With the form's own terms taken out, they are
// turned into independent directions, the smoothest first. Under the form, the residual along the
// j-th is standard normal, z_j, and the statistic is Σ z_j² / j. Smooth departures thus count most,
// and the rough ones, in which a few samples of the tails would decide, not at all.
#pragma once

#include "forms/regression.hpp"

namespace driftgp::detail {

double p_value_of(const TermFit& fitted);

}  // namespace driftgp::detail
