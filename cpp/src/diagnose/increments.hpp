// Checks that single increments have the law that the fit predicts.
#pragma once

#include "diagnose/examination.hpp"
#include "diagnose/verdict.hpp"

namespace driftgp::detail {

/// Returns how much further than predicted the rare steps go, if they are a fault.
std::optional<Departure> check_tails(Examination&);

/// Any other fault distorts the residuals too, so this speaks only when none explains them. The
/// error of the paper's schemes, though, itself passes for autocorrelation and memory.
void check_curves(Examination&);

}  // namespace driftgp::detail
