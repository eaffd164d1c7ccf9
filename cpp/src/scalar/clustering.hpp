// How far clustered volatility may mislead the equations.
//
// `Scaled::dispersion` covers the scatter of the squares at each x. But a burst lasts while x
// moves, so neighbouring x err together, and broad shapes are less sure than that says.
#pragma once

#include "scalar/scaled.hpp"

namespace driftgp::detail {

/// The log of the pace at which the process happened to run, at the knots, is these columns times
/// standard normal numbers. There are none unless the `periods` show bursts. `counts` are in
/// proportion to the data at each knot.
MatrixXd chance_paces(const Scaled& data, std::span<const std::vector<Cell>> periods,
                      const ArrayXd& counts);

}  // namespace driftgp::detail
