#pragma once

#include "summary/state.hpp"

namespace driftgp::detail {

/// Throws InputError unless a Summary could have reached this state.
void check_state(const State& state);
/// Throws the same error unless the condition holds.
void require_sound(bool condition);

}  // namespace driftgp::detail
