// One force that acted throughout is a part of the drift, which can be taken out after the fit.
#pragma once

#include "scalar/solver.hpp"

namespace driftgp::detail {

/// Takes ½b² · `force` from the drift, and carries its doubt and its equations along.
void remove_steady_force(Solution& solution, const Mesh& mesh, double force);

}  // namespace driftgp::detail
