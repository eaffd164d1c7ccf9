// What the grid engine reads from lists of cells.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "summary/cell.hpp"
#include "support/matrices.hpp"

namespace driftgp::detail {

/// Merges runs of neighbouring cells until each holds `count` increments. Ties stay together.
/// Towards both ends the groups shrink, down to `end_count` if that is given.
std::vector<Cell> group(std::span<const Cell> cells, double count, double end_count = 0);

/// One member of every cell.
ArrayXd field(std::span<const Cell> cells, double Cell::* member);

/// Σ Δ (q - q̂)² about the cell's own straight line.
inline double scatter(const Cell& cell) {
  return std::max(0.0, cell.xx > 0 ? cell.qq - cell.xq * cell.xq / cell.xx : cell.qq);
}

/// Cells of one rounded value lie this close, or closer.
constexpr double tie_distance = 1e-9;

inline bool is_tied(const Cell& cell) { return cell.xx <= cell.time * tie_distance * tie_distance; }

}  // namespace driftgp::detail
