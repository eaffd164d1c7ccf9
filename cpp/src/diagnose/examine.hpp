// All the checks of a recording against a fit, in order.
#pragma once

#include "driftgp/diagnose.hpp"

namespace driftgp::detail {

/// A diagnosis but for the advice that needs other fits, which is left empty. Throws InputError.
Diagnosis examine(const Fit&, std::span<const Recording>, std::optional<double> missing,
                  const Execution&);

}  // namespace driftgp::detail
