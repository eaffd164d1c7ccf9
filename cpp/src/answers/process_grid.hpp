// The fitted process as a generator on a grid.
#pragma once

#include <vector>

#include "answers/landscape.hpp"
#include "process/generator.hpp"

namespace driftgp::detail {

/// Points from one end of a range to the other. A whole turn of a phase has its ends joined, and
/// other ends reflect.
struct ProcessGrid {
  ProcessGrid(const Fit&, Interval range, std::size_t cells);

  /// Where the ends are joined, the last point is no node of its own.
  Index nodes() const { return x.size() - (domain.period > 0); }
  /// `curves` are at the points `x`.
  Generator generator(const Curves& curves, std::size_t row = 0) const;
  /// Of the cells around the nodes.
  std::vector<double> edges() const;

  std::vector<double> x;
  Domain domain;
};

}  // namespace driftgp::detail
