#include "scalar/scaled.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "summary/cells.hpp"
#include "support/interval.hpp"

namespace driftgp::detail {
namespace {

/// The mean step of the class that holds the median one.
double median_step(const std::vector<Cell>& cells, double count) {
  std::map<std::int32_t, std::pair<double, double>> classes;
  for (const Cell& cell : cells) {
    auto& [its_count, time] = classes[cell.step_class];
    its_count += cell.count, time += cell.time;
  }
  auto median = classes.begin();
  for (double passed = 0; (passed += median->second.first) < count / 2;) ++median;
  return median->second.second / median->second.first;
}

/// Takes out the cells of a pile at `end`, which is 0 or 1, and returns their count.
double remove_pile(std::vector<Cell>& cells, double end, double total, double lag) {
  const auto distance = [&](const Cell& cell) { return std::abs(cell.x - end); };
  // Ties among some neighbours have a variance of over twice their squared mean distance. For
  // evenly spread samples that factor is a third.
  const auto piled = [&](const Cell& cell) {
    return distance(cell) <= tie_distance + std::sqrt(cell.xx / cell.time / 2);
  };
  double next = 1;
  for (const Cell& cell : cells)
    if (!piled(cell)) next = std::min(next, distance(cell));
  double count = 0, arrivals = 0, tied_at_next = 0;
  for (const Cell& cell : cells) {
    if (distance(cell) > next + tie_distance) continue;
    if (piled(cell)) count += cell.count;
    // Recordings may all start from one value.
    if (cell.kind != Cell::linked) continue;
    if (piled(cell))
      arrivals += cell.count;
    else if (is_tied(cell))
      tied_at_next += cell.count;
  }
  // Rounding makes ties too, but as many on the next value.
  if (arrivals < std::max(20.0, 3 * tied_at_next) || total - count < 100 * lag || next > 0.1)
    return 0;
  std::erase_if(cells, [&](const Cell& cell) { return distance(cell) < next; });
  return count;
}

}  // namespace

Scaled::Scaled(const Pooled& pooled)
    : origin(pooled.support.low),
      length(width(pooled.support)),
      support(pooled.support),
      lag(pooled.lag),
      cells(pooled.cells) {
  count = field(cells, &Cell::count).sum();
  duration = median_step(cells, count);

  const auto rescale = [&](Cell& cell) {
    cell.time /= duration;
    cell.x = std::clamp((cell.x - origin) / length, 0.0, 1.0);
    cell.q = cell.q * duration / length;
    cell.p /= length;
    cell.xx = cell.xx / length / length / duration;
    cell.xq = cell.xq / length / length;
    cell.qq = cell.qq / length / length * duration;
    cell.qp = cell.qp / length / length;
    cell.step /= duration;
    cell.sq = cell.sq / length / duration;
  };
  std::ranges::for_each(cells, rescale);
  count -= on_floor = remove_pile(cells, 0, count, lag);
  count -= on_ceiling = remove_pile(cells, 1, count, lag);
  for (const auto& period : pooled.periods)
    spells.insert(spells.end(), period.begin(), period.end());
  std::ranges::for_each(spells, rescale);
  std::ranges::sort(spells, by_position);

  // Classes are a quarter of an octave of the scaled step, whatever the user's time unit was.
  constexpr int reach = 1400;
  const auto octave_quarter = [](const Cell& cell) {
    const double step = cell.time / cell.count;
    if (std::abs(step - 1) < 0.05) return reach;
    return static_cast<int>(std::clamp(std::round(4 * std::log2(step)) + reach, 0.0, 2.0 * reach));
  };
  struct Class {
    double count = 0, time = 0;
    int index = 0;
  };
  int shortest = 2 * reach, longest = 0;
  for (Cell& cell : cells) {
    cell.step_class = octave_quarter(cell);
    shortest = std::min(shortest, cell.step_class), longest = std::max(longest, cell.step_class);
  }
  std::vector<Class> classes(longest - shortest + 1);
  for (const Cell& cell : cells) {
    classes[cell.step_class - shortest].count += cell.count;
    classes[cell.step_class - shortest].time += cell.time;
  }
  for (Class& each : classes) {
    each.index = static_cast<int>(steps.size());
    if (each.count > 0) steps.push_back(each.time / each.count);
  }
  for (Cell& cell : cells) cell.step_class = classes[cell.step_class - shortest].index;
}

double Scaled::censored_share(double x, double spread) const {
  const auto beyond = [&](double distance) {
    return std::erfc(distance / (spread * std::numbers::sqrt2));
  };
  return (on_floor > 0 ? beyond(x) : 0) + (on_ceiling > 0 ? beyond(1 - x) : 0);
}

}  // namespace driftgp::detail
