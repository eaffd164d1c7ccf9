#include "summary/groups.hpp"

#include <cmath>

#include "summary/cells.hpp"
#include "support/interval.hpp"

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
  // Where each set of ties starts, and last the end of the cells.
  std::vector<Border> ties(cells.size() + 1);
  std::size_t count = 0;
  double total = 0, tied_up_to = -infinity;
  for (std::size_t i = 0; i < cells.size(); total += cells[i++].count)
    if (cells[i].x > tied_up_to) ties[count++] = {i, total}, tied_up_to = cells[i].x + tie_distance;
  ties[count] = {cells.size(), total};

  // Positions do not fall, so halving finds the borders from few of them.
  const auto key = [&](std::size_t i) {
    const double rank = (ties[i].below + ties[i + 1].below) / 2 / total;
    return std::floor(position(cells[ties[i].cell].x, rank));
  };
  std::vector<Border> borders;
  const auto search = [&](auto& self, std::size_t low, double low_key, std::size_t high,
                          double high_key) {
    if (low_key == high_key) return;
    if (high <= low + 1) return borders.push_back(ties[high]);
    const std::size_t middle = (low + high) / 2;
    const double middle_key = key(middle);
    self(self, low, low_key, middle, middle_key), self(self, middle, middle_key, high, high_key);
  };
  if (count > 1) search(search, 0, key(0), count - 1, key(count - 1));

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
