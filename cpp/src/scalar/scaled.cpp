#include "scalar/scaled.hpp"

#include <cmath>
#include <map>

#include "scalar/dispersion.hpp"
#include "summary/cells.hpp"

namespace driftgp::detail {
namespace {

constexpr Interval unit_range{0, 1};

/// Numbers the classes of step anew, as quarters of an octave of the scaled step whatever the
/// user's unit was, and returns their mean steps.
std::vector<double> classify(std::vector<Cell>& cells) {
  struct Class {
    double count = 0, time = 0;
    int index = 0;
  };
  std::map<int, Class> classes;
  for (Cell& cell : cells) {
    const double step = cell.time / cell.count;
    cell.step_class = std::abs(step - 1) < 0.05 ? 0 : std::lround(4 * std::log2(step));
    Class& own = classes[cell.step_class];
    own.count += cell.count, own.time += cell.time;
  }
  std::vector<double> steps;
  for (auto& [key, each] : classes) {
    each.index = static_cast<int>(steps.size());
    steps.push_back(each.time / each.count);
  }
  for (Cell& cell : cells) cell.step_class = classes[cell.step_class].index;
  return steps;
}

Path make_path(const Pooled& pooled, double duration) {
  Path path{.visits = rescaled(pooled.cells, pooled.support, duration),
            .starts = rescaled(pooled.starts, pooled.support, 1),
            .ends = rescaled(pooled.ends, pooled.support, 1),
            .lag = static_cast<double>(pooled.lag)};
  path.steps = classify(path.visits);
  return path;
}

}  // namespace

double step_at_rank(std::span<const Cell> cells, double rank) {
  std::map<std::int32_t, std::pair<double, double>> classes;
  double total = 0;
  for (const Cell& cell : cells) {
    auto& [count, time] = classes[cell.step_class];
    count += cell.count, time += cell.time, total += cell.count;
  }
  auto found = classes.begin();
  for (double passed = 0; (passed += found->second.first) < rank * total;) ++found;
  return found->second.second / found->second.first;
}

std::vector<Cell> rescaled(std::vector<Cell> cells, Interval range, double duration) {
  const double length = width(range), per_length = 1 / length, per_time = 1 / duration;
  for (Cell& cell : cells) {
    cell.time *= per_time;
    cell.x = std::clamp((cell.x - range.low) / length, 0.0, 1.0);
    cell.q = cell.q * duration * per_length;
    cell.p *= per_length;
    cell.xx = cell.xx * per_length * per_length * per_time;
    cell.xq = cell.xq * per_length * per_length;
    cell.qq = cell.qq * per_length * per_length * duration;
    cell.qp = cell.qp * per_length * per_length;
    cell.step *= per_time;
    cell.sq = cell.sq * per_length * per_time;
  }
  return cells;
}

Scaled::Scaled(const Pooled& pooled, double least_variance)
    : support(pooled.support),
      length(width(support)),
      duration(step_at_rank(pooled.cells, 0.5)),
      path(make_path(pooled, duration)),
      repeats(measure_repeats(path)),
      readings(path.visits, {path.visits, path.ends, path.lag, pooled.period.has_value()}, path.lag,
               repeats, least_variance),
      steps(path.steps) {
  std::vector<Cell> spells;
  for (const auto& period : pooled.periods)
    spells.insert(spells.end(), period.begin(), period.end());
  std::ranges::sort(spells, by_position);
  dispersion = measure_dispersion(rescaled(std::move(spells), support, duration), readings);
}

Readings Scaled::readings_of(const Rung& rung) const {
  std::vector<Cell> cells = rescaled(rung.cells, support, duration * rung.lag);
  for (Cell& cell : cells) cell.step_class = 0;
  return {std::move(cells), readings.instrument, 1, repeats, readings.least_variance};
}

void Scaled::move_to(const Rung& rung) {
  readings = readings_of(rung);
  stride = rung.lag;
  duration *= stride;
  path.visits = rescaled(std::move(path.visits), unit_range, stride);
  for (double& step : path.steps) step /= stride;
  dispersion = 2 + (dispersion - 2) / stride;
}

void Scaled::add(const Rung& rung) {
  std::vector<Cell>& cells = longer.emplace_back(rescaled(rung.cells, support, duration));
  readings.instrument.remove_piles(cells);
  for (Cell& cell : cells) cell.step_class = static_cast<int>(steps.size());
  steps.push_back(1.0 * rung.lag / stride);
}

Readings Scaled::shortest_steps() const {
  const double longest = 3 * step_at_rank(readings.cells, 0.1);
  std::vector<Cell> cells = readings.cells;
  std::erase_if(cells, [&](const Cell& cell) { return steps[cell.step_class] > longest; });
  const double step = column_of(cells, &Cell::time).sum() / column_of(cells, &Cell::count).sum();
  return {rescaled(std::move(cells), unit_range, step), readings.instrument, readings.lag, repeats,
          readings.least_variance};
}

}  // namespace driftgp::detail
