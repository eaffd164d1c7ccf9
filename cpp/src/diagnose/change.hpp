// Checks that the law is the same throughout each recording, and in all of them.
#pragma once

#include "diagnose/examination.hpp"
#include "diagnose/verdict.hpp"

namespace driftgp::detail {

/// Returns how far the noise of a period, or of a recording, departs from that of the whole.
std::vector<Departure> check_change(Examination&);

}  // namespace driftgp::detail
