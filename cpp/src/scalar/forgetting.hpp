// How long the process remembers where it was.
#pragma once

#include <optional>

#include "driftgp/report.hpp"
#include "scalar/scaled.hpp"

namespace driftgp::detail {

/// Says so if the samples show no dependence on the one before, and are enough to have shown it.
/// On a long recording that is an InputError.
std::optional<Remark> check_memory(const Scaled& data);

/// A step beyond which increments show nothing of the dynamics, if there are such increments and
/// shorter ones too. They span pauses in the recording, and are better taken as gaps.
std::optional<double> forgetting_step(const Scaled& data);

}  // namespace driftgp::detail
