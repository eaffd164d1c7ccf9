#include "summary/pooled.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "summary/ends.hpp"
#include "summary/wild.hpp"
#include "support/interval.hpp"

namespace driftgp::detail {
namespace {

/// The cells of each class are in order already, so merging their runs sorts them.
void sort_by_position(std::span<Cell> cells) {
  const auto middle = cells.begin() + cells.size() / 2;
  if (std::ranges::is_sorted(cells, by_position)) return;
  sort_by_position({cells.begin(), middle});
  sort_by_position({middle, cells.end()});
  std::inplace_merge(cells.begin(), middle, cells.end(), by_position);
}

}  // namespace

Pooled close(const Summary& summary, Outliers outliers) {
  Pool pool = pool_whole(summary.state());
  sort_by_position(pool.cells);
  Pooled pooled;
  pooled.lag = summary.state().sampling.lag;
  pooled.tame = outliers == Outliers::drop ? find_tame(pool.cells) : everywhere;
  if (!pool.range) return pooled;

  Interval kept = nowhere;
  pooled.cells.reserve(pool.cells.size());
  for (Cell cell : pool.cells) {
    if (!contains(pooled.tame, cell.x)) {
      pooled.dropped += cell.count;
      continue;
    }
    kept = {std::min(kept.low, cell.x), cell.x};
    if (cell.kind == Cell::unlinked) pooled.starts.push_back(cell);
    if (cell.kind == Cell::end) {
      pooled.ends.push_back(cell);
      continue;
    }
    if (cell.kind > Cell::end) {
      if (!contains(pooled.tame, cell.x + cell.q * cell.time / cell.count)) continue;
      cell.kind = Cell::unlinked;
    }
    pooled.increments += cell.count;
    pooled.cells.push_back(cell);
  }
  pooled.support = {contains(pooled.tame, pool.range->low) ? pool.range->low : kept.low,
                    contains(pooled.tame, pool.range->high) ? pool.range->high : kept.high};
  pooled.periods = std::move(pool.periods);
  for (auto& period : pooled.periods)
    std::erase_if(period, [&](const Cell& cell) { return !contains(pooled.tame, cell.x); });
  return pooled;
}

void drop_pauses(Pooled& pooled, double longest_step) {
  const auto is_pause = [&](const Cell& cell) { return cell.time > longest_step * cell.count; };
  for (const Cell& cell : pooled.cells)
    if (is_pause(cell)) pooled.increments -= cell.count;
  std::erase_if(pooled.cells, is_pause);
}

std::vector<Bin> make_bins(const Pooled& pooled, int count) {
  const double low = pooled.support.low, spacing = width(pooled.support) / count;
  const auto index = [&](const Cell& cell) {
    return std::clamp(std::floor((cell.x - low) / spacing), 0.0, count - 1.0);
  };
  const auto is_one_value = [&](const Cell& cell) {
    return cell.xx <= 1e-12 * spacing * spacing * cell.time;
  };
  std::vector<Bin> bins;
  for (auto cell = pooled.cells.begin(); cell != pooled.cells.end();) {
    const auto first = cell;
    Cell sum = *cell;
    const double at = index(sum);
    for (++cell; cell != pooled.cells.end() && index(*cell) == at; ++cell) absorb(sum, *cell);
    bins.push_back({low + at * spacing, low + (at + 1) * spacing, sum.x, sum.count, sum.time, sum.q,
                    std::sqrt(sum.qq / sum.count)});
    // Edges between rounded values go halfway, or the counts would beat against their lattice.
    if (bins.size() > 1 && std::min(sum.count, bins.end()[-2].count) > 2 &&
        is_one_value(first[-1]) && is_one_value(*first) && first->x - first[-1].x < 8 * spacing)
      bins.back().low = bins.end()[-2].high = std::midpoint(first[-1].x, first->x);
  }
  return bins;
}

}  // namespace driftgp::detail
