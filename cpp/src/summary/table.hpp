// Running sums over the equal slots of a lattice: the fast way to make cells.
#pragma once

#include <algorithm>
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

  /// `values` are (1, d, q, p).
  void add(double weight, const Quad& values) {
    const Quad weighted = weight * values;
    first += weighted;
    second += __builtin_shufflevector(weighted, weighted, 1, 1, 2, 2) *
              __builtin_shufflevector(values, values, 1, 2, 2, 3);
  }
};

/// Sums of Δ², 1 and Δ²q, for steps that vary.
struct alignas(32) StepSums {
  Quad all{};

  void add(double step, const Quad& values) {
    all += __builtin_shufflevector(step * step * values, values, 0, 4, 2, 4);
  }
  double squares() const { return all[0]; }
  double count() const { return all[1]; }
  double products() const { return all[2]; }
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

/// Sums over one band of a lattice, with d measured from its start.
struct BandSums {
  Sums sums;
  double count = 0;
};
using Bands = std::array<BandSums, bands_per_period>;

/// Turns sums into cells.
class CellMaker {
 public:
  /// `time_unit` is the time that a weight of 1 stands for.
  CellMaker(const Lattice& lattice, double time_unit)
      : low_(lattice.range.low),
        slot_width_(lattice.scale > 0 ? 1 / lattice.scale : 0),
        time_unit_(time_unit),
        rate_unit_(1 / time_unit) {}

  /// d is measured from the start of `slot`.
  Cell operator()(const Sums& sums, double count, std::size_t slot) const {
    const double weight = sums.first[0];
    const Quad mean = sums.first / weight;
    const double d = mean[1], q = mean[2], p = mean[3];
    Quad about = sums.second - weight * Quad{d, d, q, q} * Quad{d, q, q, p};
    // What is left of tied values is rounding.
    const double spread = about[0] < 1e-10 * sums.second[0] ? 0 : slot_width_;
    return {.count = count,
            .time = weight * time_unit_,
            .x = low_ + (static_cast<std::int64_t>(slot) + d) * slot_width_,
            .q = q * rate_unit_,
            .p = p,
            .xx = std::abs(about[0]) * spread * spread * time_unit_,
            .xq = about[1] * spread,
            .qq = std::max(about[2], 0.0) * rate_unit_,
            .qp = about[3],
            .step = weight == count ? time_unit_ : weight * time_unit_ / count};
  }

 private:
  double low_, slot_width_, time_unit_, rate_unit_;
};

/// The increments of one kind and step class that start in a lattice.
struct Table {
  Table(std::int32_t its_kind, std::int32_t its_class, std::size_t slots, bool timed)
      : kind(its_kind), step_class(its_class), sums(slots), steps(timed ? slots : 0) {}

  /// Adds `count` increments of `path` over a regular step, which start at x[0], x[spacing], ….
  /// Those x lie in the lattice.
  void add_clean(const double* x, const double* path, std::size_t count, std::ptrdiff_t spacing,
                 std::ptrdiff_t lag, const Lattice& lattice);
  /// Adds to the bands [first, last).
  void add_to(Bands& bands, std::size_t first, std::size_t last) const;
  void append_cells(const CellMaker& make_cell, std::vector<Cell>& cells) const;

  std::int32_t kind, step_class;
  std::vector<Sums> sums;
  std::vector<StepSums> steps;  ///< Empty for a regular step, where the weights count.
};

}  // namespace driftgp::detail
