#include "summary/cells.hpp"

#include <algorithm>
#include <limits>

#include "support/circle.hpp"
#include "support/interval.hpp"

namespace driftgp::detail {
namespace {

bool alike(const Cell& a, const Cell& b) {
  return a.kind == b.kind && a.step_class == b.step_class;
}

/// The sum of squares of x in the merged cell: the k-means criterion.
double merged_spread(const Cell& a, const Cell& b) {
  const double time = a.time + b.time, dx = b.x - a.x;
  return (a.xx + b.xx + a.time * (b.time / time) * dx * dx) / time * (a.count + b.count);
}

/// Merges the cheapest pairs of neighbours, in rounds, until about `target` cells are left.
void thin(std::vector<Cell>& cells, std::size_t target, double largest_count) {
  std::vector<double> cost, ranked;
  while (cells.size() > target + target / 8) {
    cost.assign(cells.size(), infinity);
    for (std::size_t i = 0; i + 1 < cells.size(); ++i) {
      const Cell &a = cells[i], &b = cells[i + 1];
      if (alike(a, b) && a.count + b.count <= largest_count) cost[i] = merged_spread(a, b);
    }
    ranked = cost;
    const auto rank = ranked.begin() + std::min(cells.size() - target, cells.size() / 2);
    std::nth_element(ranked.begin(), rank, ranked.end());
    const double dearest = std::min(*rank, std::numeric_limits<double>::max());

    std::size_t kept = 0;
    for (std::size_t i = 0; i < cells.size(); ++i, ++kept) {
      cells[kept] = cells[i];
      if (cost[i] <= dearest) absorb(cells[kept], cells[++i]);
    }
    if (kept == cells.size()) return;
    cells.resize(kept);
  }
}

double total_count(const std::vector<Cell>& cells) {
  double count = 0;
  for (const Cell& cell : cells) count += cell.count;
  return count;
}

/// Joins the shortest neighbouring periods, so that all tend to one length.
void thin_periods(std::vector<std::vector<Cell>>& periods) {
  if (periods.size() <= period_count + period_count / 2) return;
  std::vector<double> counts(periods.size());
  std::ranges::transform(periods, counts.begin(), total_count);
  while (periods.size() > period_count) {
    std::size_t at = 0;
    for (std::size_t i = 1; i + 1 < counts.size(); ++i)
      if (counts[i] + counts[i + 1] < counts[at] + counts[at + 1]) at = i;
    add_cells(periods[at], periods[at + 1], fine);
    thin(periods[at], bands_per_period, infinity);
    counts[at] += counts[at + 1];
    periods.erase(periods.begin() + at + 1);
    counts.erase(counts.begin() + at + 1);
  }
}

}  // namespace

void add_cells(std::vector<Cell>& cells, const std::vector<Cell>& more, const Budget& budget) {
  if (!more.empty()) {
    std::vector<Cell> all;
    all.reserve(cells.size() + more.size());
    std::ranges::merge(cells, more, std::back_inserter(all), in_order);
    cells = std::move(all);
  }
  if (cells.size() <= budget.most) return;

  std::size_t further = 0;
  for (std::size_t i = 1; i < cells.size(); ++i) {
    const Cell &before = cells[i - 1], &cell = cells[i];
    if (cell.kind <= Cell::unlinked && cell.kind == before.kind && !alike(before, cell))
      further += budget.per_further_class;
  }
  if (cells.size() > budget.most + 2 * further)
    thin(cells, budget.kept + further, budget.largest_share * total_count(cells));
}

void wrap_pool(Pool& pool, double low, double period) {
  const auto wrap = [&](std::vector<Cell>& cells) {
    for (Cell& cell : cells) cell.x = wrapped(cell.x, low, period);
    std::ranges::stable_sort(cells, in_order);
  };
  wrap(pool.cells);
  std::ranges::for_each(pool.periods, wrap);
  std::ranges::for_each(pool.ladder, wrap);
}

void add_pool(Pool& pool, Pool later) {
  if (!later.range) return;
  pool.range = hull(pool.range.value_or(nowhere), *later.range);
  const auto take = [](std::vector<Cell>& cells, std::vector<Cell>& more, const Budget& budget) {
    if (cells.empty()) cells.swap(more);
    add_cells(cells, more, budget);
  };
  take(pool.cells, later.cells, fine);
  std::ranges::move(later.periods, std::back_inserter(pool.periods));
  thin_periods(pool.periods);
  pool.ladder.resize(std::max(pool.ladder.size(), later.ladder.size()));
  for (std::size_t rung = 0; rung < later.ladder.size(); ++rung)
    take(pool.ladder[rung], later.ladder[rung], coarse);
  pool.ties += later.ties;
  add_forces(pool.forces, later.forces);
}

}  // namespace driftgp::detail
