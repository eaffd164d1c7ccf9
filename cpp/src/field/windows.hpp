// What the field engine keeps of a track.
//
// Samples are averaged in blocks of `lag`. A window is a few successive averages z₀, z₁, …, held as
// (z₀, z₁ - z₀, z₂ - z₁, …) so that no precision is lost and an angle needs no unwrapping. Windows
// that start in nearby states share a cell, which keeps their count, mean and scatter. The choice
// of cell looks only at the start of a window, so whatever follows it is an unbiased sample of the
// future, and this stays true when any two cells are merged.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "driftgp/field.hpp"

namespace driftgp::detail::field {

using Point = std::array<double, most_coordinates>;

/// x less the nearest multiple of the period, if there is one.
inline double wrapped(double x, double period) {
  return period > 0 ? x - period * std::nearbyint(x / period) : x;
}

/// The shape of a window and of a cell's row: the count, the mean window, and the upper triangle of
/// the sums of products about that mean.
struct Layout {
  explicit Layout(const FieldSampling& sampling);

  /// The state that places a window: z₀, or with inertia z₁ and the velocity that led to it.
  void key(const double* window, double* point) const {
    for (int i = 0; i < columns; ++i)
      point[axis_of(i)] = window[i] + (order - 1) * window[columns + i];
    for (int i = 0; i < (order - 1) * variables; ++i) point[variables + i] = window[columns + i];
  }
  int axis_of(int column) const { return column + (column >= variables) * (order - 1) * variables; }
  /// The axis whose rate of change the drift gives: a position, or with inertia a velocity.
  int driven_axis(int variable) const { return variable + (order - 1) * variables; }
  std::size_t cells(const FieldCells& pooled) const { return pooled.moments.size() / row; }

  int variables, order, columns, coordinates;
  int span;    ///< Block averages in a window.
  int length;  ///< Numbers in a window.
  int row;     ///< Numbers in a cell.
  Point column_periods{}, axis_periods{};
};

/// Throws InputError unless the sampling is one that can be fitted.
void check_field_sampling(const FieldSampling& sampling);

/// The lags that a fit may choose from, shortest first.
std::vector<int> ladder_of(const FieldSampling& sampling);

double count_windows(const FieldCells& cells, const Layout& layout);

/// Adds the cell `other` to `cell`, which may be empty.
void merge_cell(double* cell, const double* other, const Layout& layout);

/// Merges neighbouring cells until no more than `most` are left.
void regroup(FieldCells& cells, const Layout& layout, std::size_t most);

}  // namespace driftgp::detail::field
