#include "answers/process_grid.hpp"

#include <algorithm>

namespace driftgp::detail {

ProcessGrid::ProcessGrid(const Fit& fit, Interval range, std::size_t cells)
    : x(adapted_grid(fit, range, cells)),
      domain(is_turn(fit, range) ? Domain{.period = *fit.period} : Domain{true, true}) {
  x.erase(std::unique(x.begin(), x.end()), x.end());
}

Generator ProcessGrid::generator(const Curves& curves, std::size_t row) const {
  using Values = Eigen::Map<const ArrayXd>;
  return {Values(x.data(), nodes()), domain, Values(curves.a(row), nodes()),
          Values(curves.b(row), nodes()).square()};
}

std::vector<double> ProcessGrid::edges() const {
  std::vector<double> edges = midpoints(x);
  edges.insert(edges.begin(), domain.period > 0 ? edges.back() - domain.period : x.front());
  if (domain.period == 0) edges.push_back(x.back());
  return edges;
}

}  // namespace driftgp::detail
