#include "scalar/bins.hpp"

#include <algorithm>
#include <cmath>

#include "summary/cells.hpp"
#include "support/place.hpp"

namespace driftgp::detail {
namespace {

std::vector<double> choose_edges(const Mesh& mesh, int parts, double least_spacing) {
  // Noise carries samples beyond a wall.
  const double low = mesh.nodes[0], high = mesh.nodes[mesh.node_count() - 1];
  const double outer_spacing = std::max({least_spacing, low / 16, (1 - high) / 16});
  std::vector<double> edges{low};
  while (least_spacing > 0 && edges.front() > 0)
    edges.insert(edges.begin(), edges.front() - outer_spacing);
  for (Index i = 1; i < mesh.node_count(); ++i) {
    for (int part = 1; part <= parts; ++part) {
      const double edge = std::lerp(mesh.nodes[i - 1], mesh.nodes[i], 1.0 * part / parts);
      if (edge >= edges.back() + least_spacing) edges.push_back(edge);
    }
  }
  if (edges.size() == 1) edges.push_back(0);
  edges.back() = high;
  while (least_spacing > 0 && edges.back() < 1) edges.push_back(edges.back() + outer_spacing);
  return edges;
}

Cell share_of(Cell cell, double share) {
  for (double* sum : {&cell.count, &cell.time, &cell.xx, &cell.xq, &cell.qq, &cell.qp, &cell.sq})
    *sum *= share;
  return cell;
}

}  // namespace

Bins::Bins(const Scaled& data, const Pilot& pilot, const Mesh& mesh, double noise, int parts)
    : rows(data.steps.size()), hats(noise > 0) {
  const auto edges = choose_edges(mesh, parts, hats ? std::max(noise / 2, 1.5 * pilot.quantum) : 0);
  const Index size = edges.size();
  std::vector<Cell> by_edge(size);
  MatrixXd edge_flux = MatrixXd::Zero(hats ? size : 0, hats ? size : 0);
  ArrayXd edge_stiffness = ArrayXd::Zero(size);

  const auto add = [&](const Cell& cell, Index bin) {
    if (cell.count == 0) return;
    auto& list = rows[cell.step_class];
    // Cells come in order of x, so their bin is the last or the last but one.
    auto row = list.end();
    while (row != list.begin() && (row - 1)->bin >= bin) --row;
    if (row != list.end() && row->bin == bin) {
      absorb(row->cell, cell);
    } else {
      row = list.insert(row, {cell, bin});
    }
    if (cell.kind == Cell::linked) row->linked += cell.count;
  };

  Index left = 0;
  for (const Cell& cell : data.cells) {
    while (left + 2 < size && cell.x >= edges[left + 1]) ++left;
    if (!hats) {
      add(cell, left);
      continue;
    }
    const double spacing = edges[left + 1] - edges[left];
    const double height = std::clamp((cell.x - edges[left]) / spacing, 1e-6, 1 - 1e-6);
    add(share_of(cell, 1 - height), left);
    add(share_of(cell, height), left + 1);
    edge_stiffness[left] += cell.count / (spacing * spacing);
    // φ′ is a difference across the cell or, for rounded values, between their neighbours.
    const double reach =
        std::max({pilot.quantum, std::sqrt(3 * cell.xx / cell.time), 1e-3 * spacing});
    for (const double side : {-1, 1}) {
      const auto [hat, right] = locate(edges, cell.x + side * reach);
      const double amount = side * cell.count / (2 * reach);
      edge_flux.block<2, 2>(hat, left) +=
          amount * Eigen::Vector2d(1 - right, right) * Eigen::RowVector2d(1 - height, height);
    }
  }

  for (const auto& list : rows)
    for (const Row& row : list) absorb(by_edge[row.bin], row.cell);
  std::vector<Index> occupied, bin_of(size);
  for (Index edge = 0; edge < size; ++edge) {
    bin_of[edge] = occupied.size();
    if (by_edge[edge].count > 0) occupied.push_back(edge), totals.push_back(by_edge[edge]);
  }
  for (auto& list : rows)
    for (Row& row : list) row.bin = bin_of[row.bin];
  if (!hats) return;

  // What falls on a hat without data goes to a neighbour, so that a constant φ has no flux.
  const Index count = occupied.size();
  flux = MatrixXd::Zero(count, count);
  for (Index edge = 0; edge < size; ++edge) {
    Index bin = std::min(bin_of[edge], count - 1);
    if (bin > 0 && edge - occupied[bin - 1] < occupied[bin] - edge) --bin;
    flux.row(bin) += edge_flux(edge, occupied);
  }
  stiffness = edge_stiffness(occupied);
}

}  // namespace driftgp::detail
