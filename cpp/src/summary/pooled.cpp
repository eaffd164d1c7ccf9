#include "summary/pooled.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "input/reading.hpp"
#include "summary/frozen.hpp"
#include "summary/kinds.hpp"
#include "summary/state.hpp"
#include "summary/wild.hpp"
#include "support/circle.hpp"
#include "wording/remark.hpp"

namespace driftgp::detail {
namespace {

/// A clock is regular, but for pauses, if this share of the increments have one step.
constexpr double regular_share = 0.9;

/// The cells of each class are in order already, so merging their runs sorts them.
void sort_by_position(std::span<Cell> cells) {
  const auto middle = cells.begin() + cells.size() / 2;
  if (std::ranges::is_sorted(cells, by_position)) return;
  sort_by_position({cells.begin(), middle});
  sort_by_position({middle, cells.end()});
  std::inplace_merge(cells.begin(), middle, cells.end(), by_position);
}

/// Increments that are dropped end the path where they start, and start it anew where they end.
void cut_path(Pooled& pooled, const Cell& cell) {
  const double n = cell.count;
  const auto add = [&](std::vector<Cell>& list, std::int32_t kind, double x, double squares) {
    if (!pooled.period && !contains(pooled.inliers, x)) return;
    if (pooled.period) x = wrapped(x, pooled.circle.low, *pooled.period);
    list.push_back({.kind = kind, .count = n, .time = n, .x = x, .xx = squares, .step = 1});
  };
  add(pooled.ends, Cell::end, cell.x, cell.xx / mean_step(cell));
  add(pooled.starts, Cell::start, mean_target(cell), target_scatter(cell));
}

/// Orders the starts and the ends, and takes out the values that both hold.
void cancel_cuts(Pooled& pooled) {
  auto &starts = pooled.starts, &ends = pooled.ends;
  std::ranges::sort(starts, by_position);
  std::ranges::sort(ends, by_position);
  const double rounding = same_value * width(pooled.support);
  const auto can_cancel = [&](const Cell& cell) {
    return cell.count > 0 && is_one_value(cell, rounding);
  };
  for (auto start = starts.begin(), end = ends.begin();
       start != starts.end() && end != ends.end();) {
    if (!can_cancel(*start) || start->x < end->x - rounding) {
      ++start;
    } else if (!can_cancel(*end) || end->x < start->x - rounding) {
      ++end;
    } else {
      const double both = std::min(start->count, end->count);
      start->time = start->count -= both;
      end->time = end->count -= both;
    }
  }
  for (auto* list : {&starts, &ends})
    std::erase_if(*list, [](const Cell& cell) { return cell.count == 0; });
}

/// Finds the wild values, and returns the other cells.
std::span<const Cell> set_inliers(std::span<const Cell> cells, Pooled& pooled) {
  pooled.inliers = find_inliers(cells);
  const std::span kept(std::ranges::lower_bound(cells, pooled.inliers.low, {}, &Cell::x),
                       std::ranges::upper_bound(cells, pooled.inliers.high, {}, &Cell::x));
  for (const Cell& cell : cells)
    if (!contains(pooled.inliers, cell.x)) pooled.dropped += samples_in(cell);
  if (pooled.support.low < pooled.inliers.low) pooled.support.low = kept.front().x;
  if (pooled.support.high > pooled.inliers.high) pooled.support.high = kept.back().x;
  return kept;
}

bool is_wild(const Cell& cell, const Pooled& pooled) {
  return !contains(pooled.inliers, cell.x) ||
         (is_jump(cell) && !contains(pooled.inliers, mean_target(cell)));
}

bool follows_wild(const Cell& cell, const Pooled& pooled) {
  return follows_jump(cell) && !contains(pooled.inliers, cell.x - cell.p);
}

/// The increments that follow wild values show exactly where the path starts anew, which the jumps
/// back do only roughly. Takes those starts if every jump back has an increment after it.
bool restart_after_wild(std::span<const Cell> cells, Pooled& pooled) {
  std::vector<Cell> starts;
  double unmatched = 0;
  for (const Cell& cell : cells) {
    const double n = cell.count;
    if (!contains(pooled.inliers, cell.x)) {
      if (is_jump(cell) && contains(pooled.inliers, mean_target(cell))) unmatched += n;
    } else if (holds_increments(cell) && follows_wild(cell, pooled)) {
      starts.push_back({.kind = Cell::start,
                        .count = n,
                        .time = n,
                        .x = cell.x,
                        .xx = cell.xx / mean_step(cell),
                        .step = 1});
      unmatched -= n;
    }
  }
  if (unmatched == 0) pooled.starts = std::move(starts);
  return unmatched == 0;
}

/// Takes the marks off increments that are kept.
Cell unmarked(Cell cell, const Pooled& pooled, const FrozenRuns& frozen) {
  const bool follows_gap = frozen.precede(cell) || follows_wild(cell, pooled);
  cell.kind = follows_gap ? Cell::unlinked : role(cell);
  if (follows_gap) cell.p = cell.qp = 0;
  return cell;
}

/// The step that most increments share, if there is one.
std::optional<double> regular_step(const Pooled& pooled) {
  // Boyer and Moore's vote: a majority outlasts all that differs from it.
  double step = 0, lead = 0, count = 0;
  for (const Cell& cell : pooled.cells) {
    lead += is_same_step(mean_step(cell), step) ? cell.count : -cell.count;
    if (lead < 0) step = mean_step(cell), lead = -lead;
  }
  for (const Cell& cell : pooled.cells)
    if (is_same_step(mean_step(cell), step)) count += cell.count;
  return count >= regular_share * pooled.increments ? std::optional(step) : std::nullopt;
}

void close_ladder(std::vector<std::vector<Cell>> rungs, const FrozenRuns& frozen, Pooled& pooled) {
  const auto step = rungs.empty() ? std::nullopt : regular_step(pooled);
  for (std::size_t rung = 0; step && rung < rungs.size(); ++rung) {
    const int lag = rung_lag(rung);
    std::vector<Cell>& cells = rungs[rung];
    std::erase_if(cells, [&](const Cell& cell) {
      return is_wild(cell, pooled) || frozen.start(cell) ||
             !is_same_step(mean_step(cell), lag * *step);
    });
    if (cells.empty()) return;
    for (Cell& cell : cells) cell = unmarked(cell, pooled, frozen);
    if (cells.size() > coarse.most) {
      std::ranges::sort(cells, in_order);
      add_cells(cells, {}, coarse);
    }
    sort_by_position(cells);
    pooled.ladder.push_back({lag, std::move(cells)});
  }
}

}  // namespace

Pooled sift(const Summary& summary, Outliers outliers, bool runs_sought) {
  Pool pool = pool_whole(state_of(summary));
  Pooled pooled;
  pooled.lag = pooled_lag(summary.sampling());
  pooled.dt = summary.dt();
  if (!pool.range) return pooled;
  pooled.support = pooled.range = *pool.range;
  if ((pooled.period = summary.sampling().period)) {
    const double low = pooled.range.low < 0 ? -*pooled.period / 2 : 0;
    pooled.support = pooled.circle = {low, low + *pooled.period};
    wrap_pool(pool, low, *pooled.period);
  }
  sort_by_position(pool.cells);

  pooled.forces = std::move(pool.forces);

  FrozenRuns frozen;
  if (outliers == Outliers::drop) {
    const auto inliers =
        pooled.period ? std::span<const Cell>(pool.cells) : set_inliers(pool.cells, pooled);
    if (runs_sought)
      frozen = find_frozen_runs(inliers, pool.ties, pooled.lag, pooled.period.has_value());
  }
  pooled.frozen_run = frozen.shortest;
  if (frozen.repeats > 0)
    pooled.notes.push_back(remark(Code::frozen_sensor, std::round(frozen.repeats)));

  pooled.cells.reserve(pool.cells.size());
  const bool restarted = restart_after_wild(pool.cells, pooled);
  for (const Cell& cell : pool.cells) {
    if (is_wild(cell, pooled) || frozen.start(cell)) {
      if (restarted && !contains(pooled.inliers, cell.x)) continue;
      if (is_jump(cell) || phase(cell) == Phase::leaves) cut_path(pooled, cell);
    } else if (holds_increments(cell)) {
      pooled.increments += cell.count;
      pooled.cells.push_back(unmarked(cell, pooled, frozen));
    } else if (cell.kind != Cell::lone) {
      (cell.kind == Cell::start ? pooled.starts : pooled.ends).push_back(cell);
    }
  }
  cancel_cuts(pooled);
  pooled.periods = std::move(pool.periods);
  for (auto& period : pooled.periods)
    std::erase_if(period, [&](const Cell& cell) { return is_wild(cell, pooled); });
  close_ladder(std::move(pool.ladder), frozen, pooled);
  return pooled;
}

void drop_pauses(Pooled& pooled, double longest_step) {
  const auto is_pause = [&](const Cell& cell) { return cell.time > longest_step * cell.count; };
  for (const Cell& cell : pooled.cells) {
    if (!is_pause(cell)) continue;
    pooled.increments -= cell.count;
    cut_path(pooled, cell);
  }
  std::erase_if(pooled.cells, is_pause);
  cancel_cuts(pooled);
}

std::vector<Bin> make_bins(const Pooled& pooled, int count) {
  const double low = pooled.support.low, spacing = width(pooled.support) / count;
  const auto index = [&](const Cell& cell) {
    return std::clamp(std::floor((cell.x - low) / spacing), 0.0, count - 1.0);
  };
  const auto is_tied = [&](const Cell& cell) { return is_one_value(cell, 1e-6 * spacing); };
  std::vector<Bin> bins;
  for (auto cell = pooled.cells.begin(); cell != pooled.cells.end();) {
    const auto first = cell;
    Cell sum = *cell;
    const double at = index(sum);
    for (++cell; cell != pooled.cells.end() && index(*cell) == at; ++cell) absorb(sum, *cell);
    bins.push_back({low + at * spacing, low + (at + 1) * spacing, sum.x, sum.count, sum.time, sum.q,
                    std::sqrt(sum.qq / sum.count)});
    // Edges between rounded values go halfway, or the counts would beat against their lattice.
    if (bins.size() > 1 && std::min(sum.count, bins.end()[-2].count) > 2 && is_tied(first[-1]) &&
        is_tied(*first) && first->x - first[-1].x < 8 * spacing)
      bins.back().low = bins.end()[-2].high = std::midpoint(first[-1].x, first->x);
  }
  return bins;
}

}  // namespace driftgp::detail
