// Lists of cells: merging them, and keeping their size bounded.
//
// A cell is a cluster with its moments, not a slot of a lattice. Cells may overlap, so lists made
// at any resolution and over any range merge, and far values cost the bulk nothing.
#pragma once

#include <cstddef>
#include <optional>
#include <tuple>
#include <vector>

#include "driftgp/summary.hpp"

namespace driftgp::detail {

/// The cells of some part of a recording.
struct Pool {
  std::optional<Interval> range;
  std::vector<Cell> cells;
  std::vector<std::vector<Cell>> periods;
};

constexpr int bands_per_period = 16;
constexpr std::size_t period_count = 64;

inline bool in_order(const Cell& a, const Cell& b) {
  return std::tie(a.kind, a.step_class, a.x) < std::tie(b.kind, b.step_class, b.x);
}

inline bool by_position(const Cell& a, const Cell& b) { return a.x < b.x; }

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
void add_cells(std::vector<Cell>& cells, const std::vector<Cell>& more);

/// Adds a later part of the recording to a Pool or a SummaryState.
template <class Target, class Source>
void add_pool(Target& target, const Source& later);

}  // namespace driftgp::detail
