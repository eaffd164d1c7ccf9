// What the values alone show of the sensor: rounding, and limits at which they pile up.
// Here and in the rest of this folder, the data spans [0, 1].
#pragma once

#include <array>
#include <vector>

#include "summary/groups.hpp"

namespace driftgp::detail {

struct Instrument {
  /// `cells` are ordered by x, and their increments overlap `lag` times.
  Instrument(std::span<const Cell> cells, std::span<const Cell> ends, double lag, bool is_periodic);

  /// Takes out the increments that start on a pile, whose true state is unknown.
  void remove_piles(std::vector<Cell>& cells) const;
  /// Twice the share of the readings around x, of that spread, that a limit cuts short.
  double censored_share(double x, double spread) const;
  /// From one rounded value to the next, the slope of the counts over the count.
  double tilt(double x) const;
  /// How far they stray from that line, from 0 to 1. At 1 the steps of x matter, and no smooth
  /// density describes it.
  double bend(double x) const;
  double piled() const { return on_floor + on_ceiling; }

  bool periodic;
  double on_floor = 0, on_ceiling = 0;  ///< The counts of the piles.
  double lowest = 0, highest = 1;       ///< The piles lie beyond these.
  double quantum = 0;                   ///< The spacing of rounded values; 0 if they are not.

 private:
  /// The counts of the rounded value at x and of its neighbours; zero unless rounding is coarse.
  std::array<double, 3> counts_around(double x) const;

  std::vector<double> counts_;
};

}  // namespace driftgp::detail
