#include "scalar/dispersion.hpp"

#include <cmath>

namespace driftgp::detail {

// Compares the variance in each band of each period with that of its neighbours in x, which come
// from other periods. A smooth b(x) cancels; what changes with time does not.
double measure_dispersion(std::span<const Cell> spells, const Readings& readings) {
  std::vector<double> count, ratio;
  for (const Cell& cell : spells) {
    if (cell.count < 4) continue;
    count.push_back(cell.count - 2);
    ratio.push_back(scatter(cell) / count.back() / readings.variance(cell.x));
  }
  constexpr std::size_t reach = 8;
  double sum = 0, entries = 0;
  for (std::size_t i = 0; i < count.size(); ++i) {
    double total = 0, weighted = 0;
    for (std::size_t j = i - std::min(i, reach); j < std::min(count.size(), i + reach + 1); ++j)
      total += count[j], weighted += count[j] * ratio[j];
    if (!(weighted > 0)) continue;
    sum += count[i] * std::pow(ratio[i] * total / weighted - 1, 2);
    entries += 1 - count[i] / total;
  }
  // The excess counts in full once it is well beyond its own error.
  const double gaussian = gaussian_dispersion(readings.lag);
  if (entries < 4 || !(sum > gaussian * entries)) return gaussian;
  const double excess = sum / entries - gaussian, chance = 3 * gaussian * std::sqrt(2 / entries);
  return gaussian + excess / (1 + std::pow(chance / excess, 2));
}

double measure_repeats(const Path& path) {
  const auto usual =
      std::ranges::min_element(path.steps, {}, [](double step) { return std::abs(step - 1); }) -
      path.steps.begin();
  std::vector<Cell> cells = path.visits;
  std::erase_if(cells, [&](const Cell& cell) { return cell.step_class != usual; });
  const double count = column_of(cells, &Cell::count).sum();
  if (count < 2000 * path.lag) return 1;
  const std::vector<Cell> groups = group(cells, evenly(std::min(count / 30, 256.0)), 15);
  const auto variance = [&](const Cell& each) {
    return scatter(each) / each.count / each.time * path.lag + std::pow(solver_error * each.q, 2);
  };
  std::vector<double> squares;
  for (std::size_t i = 1; i + 1 < groups.size(); ++i) {
    const Cell &left = groups[i - 1], &here = groups[i], &right = groups[i + 1];
    const double along = (here.x - left.x) / (right.x - left.x);
    const double due =
        variance(here) + std::pow(1 - along, 2) * variance(left) + along * along * variance(right);
    if (due > 0) squares.push_back(std::pow(here.q - std::lerp(left.q, right.q, along), 2) / due);
  }
  if (squares.size() < 50) return 1;
  const auto median = squares.begin() + squares.size() / 2;
  std::ranges::nth_element(squares, median);
  const double roughness = *median / 0.455;  // The median of χ² with one degree of freedom.
  return roughness > tolerable_misfit ? roughness : 1;
}

}  // namespace driftgp::detail
