// Which values are wild: the codes and glitches that a gap sets off from the rest of the data.
#pragma once

#include <span>

#include "driftgp/recording.hpp"
#include "summary/cell.hpp"

namespace driftgp::detail {

/// The range outside which samples are wild, or `everywhere`. `cells` is ordered by x.
Interval find_inliers(std::span<const Cell> cells);

/// A quick test on a few dozen samples. If false, recordings whose samples span `range` hold no
/// wild value; otherwise `find_inliers` decides.
bool may_hold_wild(std::span<const Recording> recordings, const Sampling& sampling, Interval range);

}  // namespace driftgp::detail
