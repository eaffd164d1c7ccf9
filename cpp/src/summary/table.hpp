// Running sums over the equal slots of a lattice: the fast way to make cells.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "summary/cells.hpp"
#include "support/interval.hpp"

namespace driftgp::detail {

using Quad [[gnu::vector_size(32)]] = double;

/// Sums of Δ·(1, d, q, p) and Δ·(d², dq, q², qp), where d is the position within the slot.
/// With a regular step, Δ counts as 1.
struct alignas(64) Sums {
  Quad first{}, second{};

  void add(double weight, double d, double q, double p) {
    const double wd = weight * d, wq = weight * q;
    first += Quad{weight, wd, wq, weight * p};
    second += Quad{wd, wd, wq, wq} * Quad{d, q, q, p};
  }
};

/// Sums of 1, Δ² and Δ²q, for steps that vary.
struct StepSums {
  double count = 0, squares = 0, products = 0;

  void add(double step, double q) { ++count, squares += step * step, products += step * step * q; }
};

struct Lattice {
  Interval range;       ///< Empty if low > high.
  std::size_t slots;    ///< A multiple of bands_per_period.
  double scale;         ///< Slots per unit of x.
  double largest_step;  ///< Larger increments are jumps.

  double position(double x) const { return (x - range.low) * scale; }

  /// The fit may have to drop these increments, so they are pooled apart. A quarter of the size
  /// will do for one that enters or leaves the lattice.
  bool jumps(double from, double to) const {
    const double size = std::abs(to - from);
    return size > largest_step / 4 &&
           (size > largest_step || contains(range, from) != contains(range, to));
  }
};

/// Sums over the bands of a lattice, with d measured from the start of the band.
struct Bands {
  std::array<Sums, bands_per_period> sums{};
  std::array<double, bands_per_period> counts{};
};

/// The increments of one kind and step class that start in a lattice.
struct Table {
  Table(std::int32_t its_kind, std::int32_t its_class, std::size_t slots, bool timed)
      : kind(its_kind), step_class(its_class), sums(slots), steps(timed ? slots : 0) {}

  /// Adds `count` increments of `path` over a regular step, which start at x[0], x[spacing], ….
  /// Those x lie in the lattice.
  void add_clean(const double* x, const double* path, std::size_t count, std::ptrdiff_t spacing,
                 std::ptrdiff_t lag, const Lattice& lattice);
  void add_to(Bands& bands) const;
  /// `time_unit` is the time that a weight of 1 stands for.
  void append_cells(const Lattice& lattice, double time_unit, std::vector<Cell>& cells) const;

  std::int32_t kind, step_class;
  std::vector<Sums> sums;
  std::vector<StepSums> steps;  ///< Empty for a regular step, where the weights count.
};

/// What `now` has gained since `before`, as cells.
std::vector<Cell> cells_between(const Bands& before, const Bands& now, const Lattice& lattice,
                                double time_unit);

}  // namespace driftgp::detail
