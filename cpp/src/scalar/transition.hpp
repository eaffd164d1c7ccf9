// The mean m and the variance v of an increment, from each node, and their Jacobians.
//
// With the generator 𝓛 = a∂ + ½b²∂² and u = x + m, the scheme `kolmogorov` integrates
//
//   ṁ = 𝓛u        v̇ = 𝓛v + b² (∂u)²
//
// from zero, together with the derivatives of both equations by the parameters. Every shorter step
// comes out on the way. `euler` and `ito15` are the first terms of the same solution.
#pragma once

#include <functional>
#include <span>

#include "driftgp/options.hpp"
#include "scalar/mesh.hpp"

namespace driftgp::detail {

/// The parameters are the values at the knots of f = a / g, then those of β = log(b² / g²).
struct Moments {
  VectorXd mean, variance;
  RowMatrix mean_jacobian, variance_jacobian;  ///< Nodes × parameters; empty unless asked for.
};

/// Calls `visit(i, moments)` for each of the increasing `steps`.
void transition_moments(Scheme scheme, const Mesh& mesh, const VectorXd& parameters,
                        std::span<const double> steps, bool with_jacobians,
                        const std::function<void(std::size_t, const Moments&)>& visit);

}  // namespace driftgp::detail
