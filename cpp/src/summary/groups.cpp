#include "summary/groups.hpp"

#include <cmath>

#include "summary/cells.hpp"

namespace driftgp::detail {

ArrayXd column_of(std::span<const Cell> cells, double Cell::* member) {
  ArrayXd values(cells.size());
  std::ranges::transform(cells, values.begin(), member);
  return values;
}

Cell merged(std::span<const Cell> cells) {
  Cell sum = cells.front();
  for (const Cell& cell : cells.subspan(1)) absorb(sum, cell);
  return sum;
}

std::vector<std::span<const Cell>> runs(std::span<const Cell> cells, const Position& position,
                                        double least) {
  struct Border {
    std::size_t cell;
    double below;  ///< The count before it.
  };
  double total = 0, below = 0, last = 0;
  for (const Cell& cell : cells) total += cell.count;
  std::vector<Border> borders;
  for (std::size_t first = 0, end = 0; first < cells.size(); first = end) {
    double count = 0;
    for (; end < cells.size() && cells[end].x <= cells[first].x + tie_distance; ++end)
      count += cells[end].count;
    const double key = std::floor(position(cells[first].x, (below + count / 2) / total));
    if (first > 0 && key != last) borders.push_back({first, below});
    last = key, below += count;
  }

  // Borders are kept from each end inwards.
  std::vector<Border> low{{0, 0}}, high{{cells.size(), total}};
  for (auto first = borders.begin(), end = borders.end(); first != end;) {
    const bool is_low = first->below <= total - end[-1].below;
    const Border border = is_low ? *first++ : *--end;
    if (std::min(border.below - low.back().below, high.back().below - border.below) >= least)
      (is_low ? low : high).push_back(border);
  }
  low.insert(low.end(), high.rbegin(), high.rend());
  std::vector<std::span<const Cell>> result;
  for (std::size_t i = 1; i < low.size() && !cells.empty(); ++i)
    result.push_back(cells.subspan(low[i - 1].cell, low[i].cell - low[i - 1].cell));
  return result;
}

std::vector<Cell> group(std::span<const Cell> cells, const Position& position, double least) {
  std::vector<Cell> groups;
  for (const auto run : runs(cells, position, least)) groups.push_back(merged(run));
  return groups;
}

Position evenly(double count) {
  return [whole = std::max(std::round(count), 1.0)](double, double rank) { return whole * rank; };
}

}  // namespace driftgp::detail
