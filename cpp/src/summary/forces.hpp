// What a recording under a known force F adds to a summary: sums over equal bins of x.
//
// The bins are a power of two wide, in periods if there is one, so any two tables merge exactly
// once the finer is coarsened. In each bin, d is the distance from its low edge.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "driftgp/execution.hpp"

namespace driftgp::detail {

struct Source;

/// Each step gives half its duration to the sample at either end.
struct Visits {
  double time = 0, d = 0, dd = 0, f = 0, fd = 0, ff = 0;  ///< Σ time · (1, d, d², F, F d, F²)
  double net = 0, net_d = 0;  ///< Σ (1, d) over the ends of the steps, less that over their starts.
  double travel = 0;          ///< Σ y over the steps that start here.

  /// Adds the sums of a bin whose edge lies `shift` higher.
  void add(const Visits& other, double shift, double weight = 1);
};

/// Increments y, by the bin of their midpoint.
struct Moves {
  double count = 0, time = 0, time_squared = 0, d = 0;  ///< Σ (1, Δ, Δ², d)
  double y = 0, yy = 0, yyyy = 0;
  double work = 0;       ///< Σ y (F at the start + F at the end) / 2
  double stiffness = 0;  ///< Σ y (F at the start - F at the end)

  void add(const Moves& other, double shift);
};

struct Forces {
  static constexpr std::size_t most_bins = 1024;
  static constexpr int bins_per_move = 4;  ///< A bin of Moves spans this many of Visits.

  struct Kind {
    int lag;     ///< Increments over more than one sample overlap by half.
    int octave;  ///< Of the mean step of one sample.
    auto operator<=>(const Kind&) const = default;
  };

  bool empty() const { return visits.empty(); }
  /// The force, times any period, if it never changed. Zero if there is none.
  std::optional<double> steady() const;

  /// Bin i starts at (first + i) · 2^exponent. `first` and `size` are multiples of `bins_per_move`.
  int exponent = 0;
  std::int64_t first = 0;
  std::size_t size = 0;
  std::map<int, std::vector<Visits>> visits{};  ///< By the octave of the step.
  std::map<Kind, std::vector<Moves>> moves{};
};

/// Pools the steps from the samples in [first, last), and the increments centred on them: at the
/// lags 1, 2, 4, …, or at a given lag and twice that.
Forces pool_forces(const Source& source, std::size_t first, std::size_t last,
                   const Execution& execution);

void add_forces(Forces& forces, const Forces& more);

}  // namespace driftgp::detail
