// Lists of cells: merging them, and keeping their size bounded.
//
// A cell is a cluster with its moments, not a slot of a lattice. Cells may overlap, so lists made
// at any resolution and over any range merge, and far values cost the bulk nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "driftgp/recording.hpp"
#include "summary/cell.hpp"
#include "summary/forces.hpp"

namespace driftgp::detail {

/// The cells of some part of a recording.
struct Pool {
  std::optional<Interval> range;  ///< Of the samples as they were given.
  /// Each list is `in_order`. With a period, x lies in [0, period).
  std::vector<Cell> cells;
  /// Coarse cells of successive stretches of time, which show whether the volatility clusters.
  std::vector<std::vector<Cell>> periods;
  std::vector<std::vector<Cell>> ladder;  ///< The cells of each rung, or nothing.
  std::uint64_t ties = 0;                 ///< Samples that equal the next, outside long runs.
  Forces forces{};
};

/// A list that outgrows `most` cells is thinned to about `kept`.
struct Budget {
  std::size_t kept, most;
  std::size_t per_further_class;  ///< Added to `kept` for each step class after the first.
  /// No merged cell holds more of the data than this, however many cells the tails ask for.
  double largest_share;
};

/// For the cells that are fitted, and for a rung. Together they keep a summary under 1 MB.
constexpr Budget fine{2304, 3800, 512, 1.0 / 256}, coarse{176, 256, 0, 1.0 / 32};

constexpr std::size_t rung_count = 8;
constexpr std::size_t rung_lag(std::size_t rung) { return std::size_t{2} << rung; }

constexpr int bands_per_period = 16;
constexpr std::size_t period_count = 64;

// As objects, the orders are inlined into the sorts that take them.
inline constexpr auto in_order = [](const Cell& a, const Cell& b) {
  return a.kind != b.kind               ? a.kind < b.kind
         : a.step_class != b.step_class ? a.step_class < b.step_class
                                        : a.x < b.x;
};
inline constexpr auto by_position = [](const Cell& a, const Cell& b) { return a.x < b.x; };

// Where the steps in a cell vary, the following hold to within that variation.
inline double mean_step(const Cell& cell) { return cell.time / cell.count; }
inline double mean_increment(const Cell& cell) { return cell.q * mean_step(cell); }
/// Σy²
inline double sum_of_squares(const Cell& cell) {
  return (cell.qq + cell.time * cell.q * cell.q) * mean_step(cell);
}
/// The mean of x + y, and the sum of squares about it.
inline double mean_target(const Cell& cell) { return cell.x + mean_increment(cell); }
inline double target_scatter(const Cell& cell) {
  return std::max(cell.xx / mean_step(cell) + 2 * cell.xq + cell.qq * mean_step(cell), 0.0);
}

/// Values that differ by this share of the data's range differ only by rounding.
constexpr double same_value = 1e-10;
inline bool is_one_value(const Cell& cell, double rounding) {
  return cell.xx <= rounding * rounding * cell.time;
}

/// Chan's update: each second moment gains Δu Δv · t₁t₂ / (t₁ + t₂), with no cancellation.
inline void absorb(Cell& cell, const Cell& other) {
  const double share = other.time / (cell.time + other.time), weight = cell.time * share;
  const double dx = other.x - cell.x, dq = other.q - cell.q, dp = other.p - cell.p;
  cell.count += other.count;
  cell.time += other.time;
  cell.x += share * dx;
  cell.q += share * dq;
  cell.p += share * dp;
  cell.xx += other.xx + weight * dx * dx;
  cell.xq += other.xq + weight * dx * dq;
  cell.qq += other.qq + weight * dq * dq;
  cell.qp += other.qp + weight * dq * dp;
  cell.sq += other.sq + weight * dq * (other.step - cell.step);
  cell.step += share * (other.step - cell.step);
}

/// Merges `more` into `cells`, both in order, and thins the result if it outgrows its budget.
void add_cells(std::vector<Cell>& cells, const std::vector<Cell>& more, const Budget& budget);

/// Moves each cell into [low, low + period).
void wrap_pool(Pool& pool, double low, double period);

/// Adds a later part of the recording.
void add_pool(Pool& pool, Pool later);

}  // namespace driftgp::detail
