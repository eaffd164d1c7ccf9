#include "summary/tally.hpp"

#include "summary/batch.hpp"

namespace driftgp::detail {
namespace {

/// Strays are sorted and merged in batches of at least this many.
constexpr std::size_t stray_batch = 4096;

}  // namespace

std::uint32_t Tally::find_table(std::int32_t kind, std::int32_t its_class) {
  const auto [entry, is_new] = order_.try_emplace({kind, its_class}, tables_.size());
  if (is_new) tables_.emplace_back(kind, its_class, lattice_.slots, timed_);
  return entry->second;
}

[[gnu::noinline]] void Tally::add_timed(const Excerpt& excerpt, std::size_t k, std::size_t count,
                                        std::size_t spacing) {
  const std::int32_t kind = Cell::linked | excerpt.hold(k);
  // The sums of each class that has been met, by its low bits.
  struct Target {
    std::int32_t step_class;
    Sums* sums;
    StepSums* steps;
  };
  std::array<Target, 64> targets;
  for (Target& target : targets) target.step_class = -1;
  const std::ptrdiff_t lag = lag_;
  for_each_batch(
      excerpt.x + k, count, spacing, lattice_, [&](Batch& batch, std::size_t done, auto every) {
        const double *path = excerpt.path + k + done * every, *t = excerpt.t + k + done * every;
        double steps[Batch::most];
        std::int32_t classes[Batch::most];
        const std::ptrdiff_t size = batch.size;
        for (std::ptrdiff_t i = 0, at = 0; i < size; ++i, at += every) {
          steps[i] = t[at + lag] - t[at], classes[i] = step_class(steps[i]);
          batch.set(i, (path[at + lag] - path[at]) / steps[i], path[at] - path[at - lag]);
        }
        for (std::ptrdiff_t i = 0; i < size; ++i) {
          Target& target = targets[static_cast<std::uint32_t>(classes[i]) % targets.size()];
          if (target.step_class != classes[i]) [[unlikely]] {
            Table& found = table(kind, classes[i]);
            target = {classes[i], found.sums.data(), found.steps.data()};
          }
          const Quad values = batch.values(i);
          target.sums[batch.slots[i]].add(steps[i], values);
          target.steps[batch.slots[i]].add(steps[i], values);
        }
      });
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

std::vector<Cell> Tally::gain(Interval visited) {
  std::vector<Cell> cells;
  visited = overlap(visited, lattice_.range);
  if (!(visited.low <= visited.high)) return cells;
  const std::size_t per_band = lattice_.slots / bands_per_period;
  const auto band_of = [&](double x) {
    return static_cast<std::size_t>(lattice_.position(x)) / per_band;
  };
  const std::size_t first = band_of(visited.low), last = band_of(visited.high) + 1;
  Bands now{};
  for (const Table& table : tables_)
    if (table.kind <= Cell::unlinked) table.add_to(now, first, last);
  cells.reserve(last - first);
  for (std::size_t band = first; band < last; ++band) {
    const BandSums before = std::exchange(bands_[band], now[band]);
    const Sums gained{now[band].sums.first - before.sums.first,
                      now[band].sums.second - before.sums.second};
    if (const double count = now[band].count - before.count; count > 0 && gained.first[0] > 0)
      cells.push_back(CellMaker(lattice_, time_unit_)(gained, count, band * per_band));
  }
  std::ranges::sort(cells, by_position);
  return cells;
}

std::vector<Cell> Tally::finish() {
  std::vector<Cell> cells;
  cells.reserve(lattice_.slots);
  for (const auto& [key, index] : order_)
    tables_[index].append_cells(CellMaker(lattice_, unit_of(key.first)), cells);
  // Rounding can swap neighbours where x is large beside its spread.
  if (!std::ranges::is_sorted(cells, in_order)) std::ranges::sort(cells, in_order);
  flush_strays();
  add_cells(cells, cells_, budget_);
  return cells;
}

}  // namespace driftgp::detail
