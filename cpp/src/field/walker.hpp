// Paths of a field, by Heun's scheme in the drift with Itô's noise.
#pragma once

#include "field/law.hpp"
#include "support/random.hpp"

namespace driftgp::detail::field {

/// The steps into which a time `dt` must be cut for the path to be accurate.
std::size_t count_substeps(Law& law, double dt);

/// Moves `state` on by the time `dt`, in which its inputs move evenly to those of `goal`.
void advance(Law& law, Random& random, double dt, std::size_t substeps, const Point& goal,
             Point& state);

}  // namespace driftgp::detail::field
