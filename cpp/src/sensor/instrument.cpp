#include "sensor/instrument.hpp"

#include <cmath>
#include <numbers>
#include <optional>

namespace driftgp::detail {
namespace {

/// The cells within `width` of an `end`, which is 0 or 1.
std::span<const Cell> near_end(std::span<const Cell> cells, double end, double width) {
  const auto border = std::ranges::partition_point(
      cells, [&](const Cell& cell) { return end > 0 ? 1 - cell.x > width : cell.x <= width; });
  return end > 0 ? std::span(border, cells.end()) : std::span(cells.begin(), border);
}

/// Samples that all have the value of that end, and the distance of the next from it.
std::optional<double> find_tied_pile(std::span<const Cell> cells, double end) {
  constexpr double reach = 0.1;  // Of the range: the next value must lie within it.
  constexpr double fewest_arrivals = 20, least_excess = 3;  // A count, and a factor over the next.
  // Ties among some neighbours have a variance of over twice their squared mean distance. For
  // evenly spread samples that factor is a third.
  const auto piled = [&](const Cell& cell) {
    const double beyond = std::max(std::abs(cell.x - end) - tie_distance, 0.0);
    return 2 * beyond * beyond * cell.time <= cell.xx;
  };
  double next = 1, arrivals = 0, tied_at_next = 0;
  for (const Cell& cell : near_end(cells, end, reach))
    if (!piled(cell)) next = std::min(next, std::abs(cell.x - end));
  // Recordings may all start from one value. Rounding makes ties too, but as many on the next.
  for (const Cell& cell : near_end(cells, end, next + tie_distance))
    if (cell.kind == Cell::linked && (piled(cell) || is_tied(cell)))
      (piled(cell) ? arrivals : tied_at_next) += cell.count;
  if (arrivals < std::max(fewest_arrivals, least_excess * tied_at_next) || next > reach)
    return std::nullopt;
  return next - tie_distance / 2;
}

/// The width of a pile at `end`, if there is one.
std::optional<double> find_pile(std::span<const Cell> cells, double end, double quantum) {
  const auto within = [&](double width) {
    return column_of(near_end(cells, end, width), &Cell::count).sum();
  };
  // Where b vanishes at an end, the density may rise to it as a power law, and that is no pile.
  const double narrow = std::max(0.004, quantum), inner = within(narrow);
  const double middle = within(4 * narrow) - inner, outer = within(16 * narrow) - middle - inner;
  if (quantum == 0 && outer < 2 * middle &&
      inner * std::max(outer - middle, middle / 4) < 2 * middle * middle)
    return std::nullopt;
  if (const auto tied = find_tied_pile(cells, end)) return tied;
  // A little noise smears a pile into a cluster with next to nothing beside it, which x leaves by
  // leaps.
  for (double width = std::max(0.001, quantum); width < 0.01; width *= 2) {
    const double count = within(width);
    if (count < std::max(50.0, 0.85 * within(4 * width)) || count > within(1) / 2) continue;
    const Cell pile = merged(near_end(cells, end, width));
    if (pile.qq * pile.time > std::pow(4 * width * pile.count, 2)) return width;
  }
  return std::nullopt;
}

double tied_share(std::span<const Cell> cells) {
  double tied = 0, total = 0;
  for (const Cell& cell : cells) total += cell.count, tied += is_tied(cell) ? cell.count : 0;
  return total > 0 ? tied / total : 1;
}

/// The median gap between neighbouring values, where nearly all samples sit on repeated ones.
/// Recordings may start from round values, so their ends must sit on such values too.
double measure_quantum(std::span<const Cell> cells, std::span<const Cell> ends) {
  constexpr double nearly_all = 0.9;
  if (tied_share(cells) < nearly_all) return 0;
  const auto values = group(cells, [](double x, double) { return x / tie_distance; });
  const ArrayXd x = column_of(values, &Cell::x), count = column_of(values, &Cell::count);
  if (x.size() < 2 || x.size() + ends.size() / 2 > count.sum() / 4 || tied_share(ends) < nearly_all)
    return 0;
  std::vector<std::pair<double, double>> gaps;
  double total = 0;
  for (Index i = 1; i < x.size(); ++i) {
    gaps.emplace_back(x[i] - x[i - 1], std::min(count[i], count[i - 1]));
    total += gaps.back().second;
  }
  std::ranges::sort(gaps);
  auto gap = gaps.begin();
  for (double passed = gap->second; passed < total / 2; passed += gap->second) ++gap;
  return gap->first;
}

}  // namespace

Instrument::Instrument(std::span<const Cell> cells, std::span<const Cell> ends, double lag,
                       bool is_periodic)
    : periodic(is_periodic), quantum(measure_quantum(cells, ends)) {
  constexpr double finest = 1e-3;      // The counts of a finer lattice are taken as smooth.
  constexpr double fewest_left = 100;  // A pile is set aside only if this many increments remain.
  if (quantum > finest) {
    counts_.resize(1 / quantum + 4);
    for (const Cell& cell : cells) counts_[std::lround(cell.x / quantum) + 1] += cell.count;
  }
  double rest = column_of(cells, &Cell::count).sum();
  for (const double end : {0, 1}) {
    const auto width = periodic ? std::nullopt : find_pile(cells, end, quantum);
    const double count = width ? column_of(near_end(cells, end, *width), &Cell::count).sum() : 0;
    if (count == 0 || rest - count < fewest_left * lag) continue;
    rest -= (end > 0 ? on_ceiling : on_floor) = count;
    (end > 0 ? highest : lowest) = std::abs(end - *width);
  }
}

std::array<double, 3> Instrument::counts_around(double x) const {
  if (counts_.empty()) return {};
  const std::size_t below = std::lround(std::clamp(x, 0.0, 1.0) / quantum);
  return {counts_[below], counts_[below + 1], counts_[below + 2]};
}

double Instrument::tilt(double x) const {
  const auto [below, here, above] = counts_around(x);
  return below * here * above > 0 ? std::clamp((above - below) / (2 * here), -2.0, 2.0) : 0;
}

double Instrument::bend(double x) const {
  const auto [below, here, above] = counts_around(x);
  const double chance = 4 * (below + 4 * here + above);
  return std::clamp((std::pow(below + above - 2 * here, 2) - chance) / (here * here + 1), 0.0, 1.0);
}

void Instrument::remove_piles(std::vector<Cell>& cells) const {
  std::erase_if(cells, [&](const Cell& cell) { return cell.x < lowest || cell.x > highest; });
}

double Instrument::censored_share(double x, double spread) const {
  const auto beyond = [&](double distance) {
    return distance > 0 ? std::erfc(distance / (spread * std::numbers::sqrt2)) : 1;
  };
  return (on_floor > 0 ? beyond(x) : 0) + (on_ceiling > 0 ? beyond(1 - x) : 0);
}

}  // namespace driftgp::detail
