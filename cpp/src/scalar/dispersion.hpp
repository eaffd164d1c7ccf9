// By how much the increments scatter more than independent Gaussian ones would.
#pragma once

#include "sensor/occupation.hpp"

namespace driftgp::detail {

/// About the relative error of the mean increments on the grid, which bounds what data can prove.
constexpr double solver_error = 1e-3;
constexpr double tolerable_misfit = 4;  ///< χ² for each bin.

/// Squares of Gaussian increments that overlap by a share s have the correlation s².
inline double gaussian_dispersion(double lag) { return 2 * (2 * lag * lag + 1) / (3 * lag); }

/// As in Scaled. `spells` are the cells of all periods, ordered by x.
double measure_dispersion(std::span<const Cell> spells, const Readings& readings);
double measure_repeats(const Path& path);

}  // namespace driftgp::detail
