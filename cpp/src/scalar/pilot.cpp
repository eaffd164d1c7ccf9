#include "scalar/pilot.hpp"

#include <algorithm>
#include <cmath>

#include "support/interval.hpp"
#include "support/place.hpp"

namespace driftgp::detail {
namespace {

/// Compares the variance in each band of each period with that of its neighbours in x, which
/// come from other periods. A smooth b(x) cancels; what changes with time does not.
double measure_dispersion(const Scaled& data, const Pilot& pilot) {
  std::vector<double> count, ratio;
  for (const Cell& cell : data.spells) {
    if (cell.count < 4) continue;
    count.push_back(cell.count - 2);
    ratio.push_back(scatter(cell) / count.back() / pilot.variance(cell.x));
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
  // Squares of Gaussian increments that overlap by a share s have correlation s².
  const double gaussian = 2 * (2 * data.lag * data.lag + 1) / (3 * data.lag);
  const bool raised = entries >= 4 && sum > gaussian * (entries + 3 * std::sqrt(2 * entries));
  return raised ? sum / entries : gaussian;
}

double measure_roughness(const Scaled& data) {
  if (data.count < 2000 * data.lag) return 1;
  const auto usual =
      std::ranges::min_element(data.steps, {}, [](double step) { return std::abs(step - 1); }) -
      data.steps.begin();
  std::vector<Cell> cells = data.cells;
  std::erase_if(cells, [&](const Cell& cell) { return cell.step_class != usual; });
  const std::vector<Cell> groups = group(cells, std::max(data.count / 256, 30.0));
  const auto variance = [&](const Cell& each) {
    return scatter(each) / each.count / each.time * data.lag + std::pow(solver_error * each.q, 2);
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

/// The median gap between neighbouring values, where nearly all samples sit on repeated ones.
double measure_quantum(const Scaled& data) {
  double on_points = 0;
  for (const Cell& cell : data.cells) on_points += is_tied(cell) ? cell.count : 0;
  if (on_points < 0.9 * data.count) return 0;

  const std::vector<Cell> values = group(data.cells, 1);
  if (values.size() < 2 || values.size() > data.count / 4) return 0;
  std::vector<std::pair<double, double>> gaps;
  double total = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    gaps.emplace_back(values[i].x - values[i - 1].x,
                      std::min(values[i].count, values[i - 1].count));
    total += gaps.back().second;
  }
  std::ranges::sort(gaps);
  auto gap = gaps.begin();
  for (double passed = gap->second; passed < total / 2; passed += gap->second) ++gap;
  return gap->first;
}

}  // namespace

Pilot::Pilot(const Scaled& data, double floor) : roughness(measure_roughness(data)) {
  const double alike = data.lag * roughness;
  groups = group(data.cells, std::max(data.count / 16, 20 * alike),
                 std::max(data.count / 2000, 50 * alike));
  double quietest = infinity;
  for (const Cell& each : groups) {
    const double square = (each.qq + each.time * each.q * each.q) / each.count;
    if (square > 0) quietest = std::min(quietest, square);
  }
  least_variance = std::clamp(1e-8 * quietest, floor, 1.0);
  for (const Cell& each : groups) {
    x.push_back(each.x);
    log_variance.push_back(
        std::log(scatter(each) / std::max(each.count - 2, 1.0) + least_variance));
  }
  dispersion = measure_dispersion(data, *this);
  quantum = measure_quantum(data);
}

double Pilot::variance(double at) const {
  return std::exp(x.size() > 1 ? locate(x, at).of(log_variance.data()) : log_variance[0]);
}

}  // namespace driftgp::detail
