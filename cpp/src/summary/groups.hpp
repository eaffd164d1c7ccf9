// Wider views of a list of cells that is ordered by x.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "summary/cell.hpp"
#include "support/matrices.hpp"

namespace driftgp::detail {

/// Cells of one rounded value lie this close, or closer, where the data spans [0, 1].
constexpr double tie_distance = 1e-9;

inline bool is_tied(const Cell& cell) { return cell.xx <= cell.time * tie_distance * tie_distance; }

/// Σ Δ (q - q̂)² about the cell's own straight line.
inline double scatter(const Cell& cell) {
  return std::max(0.0, cell.xx > 0 ? cell.qq - cell.xq * cell.xq / cell.xx : cell.qq);
}

/// One member of every cell.
ArrayXd column_of(std::span<const Cell> cells, double Cell::* member);

Cell merged(std::span<const Cell> cells);

/// Takes x and its rank, from 0 to 1, and does not fall as they rise.
using Position = std::function<double(double x, double rank)>;

/// The runs of cells whose positions have the same whole part. Ties stay together, and a run of
/// fewer than `least` increments joins its neighbour towards the middle. So the mirror image of
/// the data has the same runs.
std::vector<std::span<const Cell>> runs(std::span<const Cell> cells, const Position& position,
                                        double least = 0);

/// Each of those runs as one cell.
std::vector<Cell> group(std::span<const Cell> cells, const Position& position, double least = 0);

/// The position that gives `count` runs of equal size.
Position evenly(double count);

}  // namespace driftgp::detail
