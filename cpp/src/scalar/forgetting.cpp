#include "scalar/forgetting.hpp"

#include <algorithm>
#include <cmath>

#include "summary/cells.hpp"
#include "support/message.hpp"
#include "wording/remark.hpp"

namespace driftgp::detail {
namespace {

/// Whether the next value depends on this one: along a line, or from group to group.
bool has_memory(std::span<const Cell> cells, double lag) {
  // Here q stands for the next value, and every sample has weight 1.
  std::vector<Cell> next;
  next.reserve(cells.size());
  double count = 0;
  for (const Cell& cell : cells) {
    const double step = cell.time / cell.count, xx = cell.xx / step;
    next.push_back({.count = cell.count,
                    .time = cell.count,
                    .x = cell.x,
                    .q = cell.x + cell.q * step,
                    .xx = xx,
                    .xq = xx + cell.xq,
                    .qq = xx + 2 * cell.xq + cell.qq * step});
    count += cell.count;
  }
  const std::vector<Cell> groups = group(next, evenly(16));
  const Cell all = merged(groups);
  double between = 0;
  for (const Cell& each : groups) between += each.count * std::pow(each.q - all.q, 2);
  // χ² with 1 and with 15 degrees of freedom passes each of these once in about 10,000 times.
  constexpr double along_line = 15, between_groups = 45;
  const double apart = count / lag;
  return apart * all.xq * all.xq > along_line * all.xx * all.qq ||
         apart * between > between_groups * all.qq;
}

}  // namespace

std::optional<Remark> check_memory(const Scaled& scaled) {
  const Readings& data = scaled.readings;
  constexpr double telling = 100, long_recording = 1000;
  if (data.count < telling * data.lag || has_memory(data.cells, data.lag)) return {};
  // With irregular times, the shortest steps may still remember.
  for (std::vector<Cell> shorter = data.cells;;) {
    const auto step = [&](const Cell& cell) { return scaled.steps[cell.step_class]; };
    const double longest = step(std::ranges::max(shorter, {}, step));
    std::erase_if(shorter, [&](const Cell& cell) { return step(cell) > longest / 2; });
    if (shorter.empty()) break;
    const Cell all = merged(shorter);
    if (all.count >= 50 && has_memory(shorter, data.lag)) return {};
  }
  if (data.count >= long_recording * data.lag)
    refuse(
        "the recording has no memory: each sample is independent of the one before, so it shows no "
        "law of motion; ",
        data.lag > 1 ? "use a smaller lag or " : "",
        "sample faster, and check that x is the state itself and not its increments");
  return remark(Code::no_memory, data.lag > 1);
}

std::optional<double> forgetting_step(const Scaled& scaled) {
  const Readings& data = scaled.readings;
  if (scaled.steps.size() == 1) return std::nullopt;
  std::vector<Cell> classes(scaled.steps.size());
  double mean = 0, square = 0;
  for (const Cell& cell : data.cells) {
    absorb(classes[cell.step_class], cell);
    mean += cell.count / data.count * cell.x;
    square += cell.count / data.count * (cell.x * cell.x + cell.xx / cell.time);
  }
  constexpr double enough = 30, relaxations = 5;
  Cell shortest;
  for (auto each = classes.begin(); each != classes.end() && shortest.count < enough; ++each)
    absorb(shortest, *each);
  // Diffusion at the rate of the shortest steps crosses the data in the time 2 Var(x) / b².
  const double step = relaxations * 2 * (square - mean * mean) * shortest.count / shortest.qq;

  std::vector<Cell> longer = data.cells;
  std::erase_if(longer, [&](const Cell& cell) { return !(cell.time > step * cell.count); });
  const double count = column_of(longer, &Cell::count).sum();
  if (count == 0 || data.count - count < enough || has_memory(longer, data.lag))
    return std::nullopt;
  return step;
}

}  // namespace driftgp::detail
