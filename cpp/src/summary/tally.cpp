#include "summary/tally.hpp"

namespace driftgp::detail {
namespace {

/// Strays are sorted and merged in batches of at least this many.
constexpr std::size_t stray_batch = 4096;

}  // namespace

Table& Tally::find_table(std::int32_t kind, std::int32_t its_class) {
  return tables_.try_emplace({kind, its_class}, kind, its_class, lattice_.slots, timed_)
      .first->second;
}

void Tally::add_stray(std::int32_t kind, std::int32_t its_class, double x, double weight, double q,
                      double p) {
  const double unit = unit_of(kind);
  const Cell cell{kind, its_class, 1, weight * unit, x, q / unit, p, 0, 0, 0, 0, weight * unit};
  if (!strays_.empty() && !in_order(cell, strays_.back()) && !in_order(strays_.back(), cell))
    return absorb(strays_.back(), cell);
  strays_.push_back(cell);
  if (strays_.size() >= std::max(stray_batch, cells_.size())) flush_strays();
}

void Tally::flush_strays() {
  std::ranges::sort(strays_, in_order);
  add_cells(cells_, strays_, budget_);
  strays_.clear();
}

std::vector<Cell> Tally::gain() {
  Bands now;
  for (const auto& [key, table] : tables_)
    if (table.kind <= Cell::unlinked) table.add_to(now);
  return cells_between(std::exchange(bands_, now), now, lattice_, time_unit_);
}

std::vector<Cell> Tally::finish() {
  std::vector<Cell> cells;
  cells.reserve(lattice_.slots);
  for (const auto& [key, table] : tables_) table.append_cells(lattice_, unit_of(table.kind), cells);
  // Rounding can swap neighbours where x is large beside its spread.
  if (!std::ranges::is_sorted(cells, in_order)) std::ranges::sort(cells, in_order);
  flush_strays();
  add_cells(cells_, cells, budget_);
  return std::move(cells_);
}

}  // namespace driftgp::detail
