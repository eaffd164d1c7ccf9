#include "scalar/rows.hpp"

#include <cmath>
#include <numbers>

#include "summary/cells.hpp"

namespace driftgp::detail {
namespace {

/// Of a count that is in doubt, this share of the increments within reach is taken as misread.
constexpr double irregular_share = 0.35;

Row make_row(const Cell& cell, const Cell& linked, const Readings& readings, const Mesh& mesh,
             const Noise& sensor, const ArrayXd& irregular) {
  const Noise::Local noise = sensor.at(cell.x);
  // Under blur this variance is negative, and so is the outer weight.
  const double variance = noise.stretch * (noise.stretch * cell.xx / cell.time + noise.variance);
  const double centre = cell.x + noise.shift;
  const double reach =
      std::max(std::sqrt(3 * std::abs(variance)), mesh.gaps[mesh.place(centre).cell] / 4);
  // The grid knows of a limit, but not of noise that crosses it. On a circle, an increment past
  // half a turn is read the other way round.
  const double spread = std::sqrt(readings.variance(cell.x) * cell.time / cell.count);
  const Instrument& instrument = readings.instrument;
  const double unread = instrument.periodic ? 3 * std::erfc(0.5 / (spread * std::numbers::sqrt2))
                                            : instrument.censored_share(cell.x, 2 * reach) / 2;
  // Nor does it know of what is irregular within reach of a step.
  double astray = 0;
  for (Index i = 0; i < irregular.size(); ++i)
    if (irregular[i] > astray + 0.02)
      astray = std::max(
          astray, irregular[i] * std::exp(-std::pow((mesh.nodes[i] - cell.x) / spread, 2) / 2));
  return {cell,
          linked,
          noise,
          {Cubic(mesh, centre - reach), Cubic(mesh, centre), Cubic(mesh, centre + reach)},
          reach,
          variance / (2 * reach * reach),
          std::max(4 * sensor.doubt_at(cell.x).norm() - spread * spread / 2, 0.0),
          unread + irregular_share * astray};
}

}  // namespace

Cubic::Cubic(const Mesh& mesh, double at) {
  const Index size = mesh.node_count();
  const double period = mesh.domain.period, low = mesh.nodes[0], high = mesh.nodes[size - 1];
  const double inside = period > 0 ? at - std::floor(at - low) : std::clamp(at, low, high);
  overhang = (inside > at ? mesh.domain.low_wall : mesh.domain.high_wall) ? inside - at : 0;
  left = inside > high ? size - 1 : mesh.place(inside).cell;
  right = (left + 1) % size;
  along = (inside - mesh.nodes[left]) / mesh.gaps[left];
  const Index first = period > 0 ? left - 1 : std::clamp<Index>(left - 1, 0, size - 4);
  std::array<double, 4> x;
  for (int i = 0; i < 4; ++i) {
    const int turn = first + i < 0 ? -1 : first + i >= size;
    nodes[i] = first + i - turn * size;
    x[i] = mesh.nodes[nodes[i]] + turn * period;
  }
  for (int i = 0; i < 4; ++i) {
    double top = 1, bottom = 1;
    for (int j = 0; j < 4; ++j)
      if (j != i) top *= inside - x[j], bottom *= x[i] - x[j];
    weights[i] = top / bottom;
  }
}

double Cubic::operator()(const ArrayXd& values) const {
  double sum = 0;
  for (int i = 0; i < 4; ++i) sum += weights[i] * values[nodes[i]];
  return sum;
}

Rows::Rows(const Scaled& data, const Mesh& mesh, const Noise& noise, const ArrayXd& irregular,
           int parts)
    : classes(data.steps.size()) {
  struct Open {
    Cell cell{}, linked{};
    double box = 0;
  };
  std::vector<Open> open(classes.size());
  const auto close = [&](std::size_t c) {
    if (open[c].cell.count > 0)
      classes[c].push_back(
          make_row(open[c].cell, open[c].linked, data.readings, mesh, noise, irregular));
  };
  const auto gather = [&](std::span<const Cell> cells) {
    Index node = 0;
    for (const Cell& cell : cells) {
      while (node + 2 < mesh.node_count() && cell.x > mesh.nodes[node + 1]) ++node;
      // Noise carries readings beyond a wall, where boxes go on at the same width.
      const double place = node + (cell.x - mesh.nodes[node]) / mesh.gaps[node];
      const double box = std::floor(parts * (place + 0.5));
      Open& row = open[cell.step_class];
      if (box != row.box) close(cell.step_class), row = {.box = box};
      absorb(row.cell, cell);
      if (cell.kind == Cell::linked) absorb(row.linked, cell);
    }
  };
  gather(data.readings.cells);
  std::ranges::for_each(data.longer, gather);
  for (std::size_t c = 0; c < classes.size(); ++c) {
    close(c);
    RowMatrix& doubt = doubts.emplace_back(classes[c].size(), noise.doubt_count());
    for (Index i = 0; i < doubt.rows(); ++i) doubt.row(i) = noise.doubt_at(classes[c][i].cell.x);
  }
}

}  // namespace driftgp::detail
