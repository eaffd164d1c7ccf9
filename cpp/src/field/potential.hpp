// Many drifts in a plane are Q times a gradient, or nearly so, and then each of the two components
// says much about the other.
//
// Write c for the curl of Q⁻¹ a at the cells, less that of the linear terms. It has the covariance
// S₀ under the prior, and the mean c₁ and covariance S₁ under the posterior. Observing c = 0 with
// errors of covariance τ S₀ shrinks the prior of the curl by τ / (1 + τ), and multiplies the
// evidence by N(0; c₁, S₁ + τ S₀) / N(0; 0, (1 + τ) S₀). Several τ are weighed against none.
#pragma once

#include <span>

#include "field/regression.hpp"

namespace driftgp::detail::field {

/// Updates the posteriors of the two components of a drift. `variance` is the mean Q.
void weigh_potential(const Dictionary& dictionary, const Small& variance,
                     std::span<Regression> components);

}  // namespace driftgp::detail::field
