#pragma once

#include <optional>

#include "scalar/scaled.hpp"

namespace driftgp::detail {

/// Where a reflecting wall may lie at the low or the high end, under noise of that variance.
std::optional<double> find_wall(const Scaled& data, double noise, bool high);

}  // namespace driftgp::detail
