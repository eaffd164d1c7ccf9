// The Matérn priors that the grid engine averages over, in scaled units.
#pragma once

#include <optional>

#include "inference/average.hpp"
#include "scalar/mesh.hpp"

namespace driftgp::detail {

/// `noise` is the share of the increments' variance that is measurement noise.
Prior drift_prior(const Scaled& data, const Pilot& pilot, const Mesh& mesh, double noise,
                  const std::optional<Matern>& given);

/// Priors of log b², of which `level` is a rough value.
Prior constant_diffusion_prior(double level);
Prior diffusion_prior(const Mesh& mesh, double level, const std::optional<Matern>& given);

}  // namespace driftgp::detail
