#include "scalar/cells.hpp"

#include "summary/cells.hpp"

namespace driftgp::detail {

std::vector<Cell> group(std::span<const Cell> cells, double count, double end_count) {
  double before = 0, left = 0, wanted = 0;
  for (const Cell& cell : cells) left += cell.count;
  std::vector<Cell> groups;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const double least = end_count > 0 ? std::min(end_count, count) : count;
    if (i == 0 || (groups.back().count >= wanted && left >= least / 2 &&
                   cells[i].x > cells[i - 1].x + tie_distance)) {
      groups.push_back(cells[i]);
      wanted = std::clamp(std::min(4 * before, 0.8 * left), least, count);
    } else {
      absorb(groups.back(), cells[i]);
    }
    before += cells[i].count, left -= cells[i].count;
  }
  return groups;
}

ArrayXd field(std::span<const Cell> cells, double Cell::* member) {
  ArrayXd values(cells.size());
  std::ranges::transform(cells, values.begin(), member);
  return values;
}

}  // namespace driftgp::detail
