#include "sensor/readings.hpp"

#include <cmath>

#include "support/interval.hpp"
#include "support/place.hpp"

namespace driftgp::detail {

Readings::Readings(std::vector<Cell> all, const Instrument& sensor, double overlap, double repeats,
                   double least)
    : cells(std::move(all)), instrument(sensor), lag(overlap), alike(overlap * repeats) {
  instrument.remove_piles(cells);
  count = column_of(cells, &Cell::count).sum();

  // Towards each end the groups shrink fivefold, for as long as they still measure a variance.
  const double parts = std::clamp(std::floor(count / (20 * alike)), 1.0, 16.0);
  const double smallest = std::max(count / 2000, 50 * alike) * parts / count;
  const auto position = [&](double, double rank) {
    const double from_end = parts * std::min(rank, 1 - rank);
    double inwards = from_end;
    for (double size = 0.2; size > std::max(from_end, smallest); size /= 5) --inwards;
    return rank < 0.5 ? inwards : parts - inwards;
  };
  groups = group(cells, position, 10 * alike);

  double quietest = infinity;
  for (const Cell& each : groups) {
    const double square = (each.qq + each.time * each.q * each.q) / each.count;
    if (square > 0) quietest = std::min(quietest, square);
  }
  least_variance = std::clamp(1e-8 * quietest, least, 1.0);
  for (const Cell& each : groups) {
    x.push_back(each.x);
    log_variance.push_back(
        std::log(scatter(each) / std::max(each.count - 2, 1.0) + least_variance));
  }
}

double Readings::variance(double at) const {
  return std::exp(x.size() > 1 ? locate(x, at).of(log_variance.data()) : log_variance[0]);
}

}  // namespace driftgp::detail
