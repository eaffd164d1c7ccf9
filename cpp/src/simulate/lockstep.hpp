// Advances several paths side by side, by substeps of one fixed length.
//
// Over a given length, a substep of the Stepper is x′ = x + m(x) + s(x) z + c(x) (z² - 1) to its
// own order, for a standard normal z. With m, s and c in a table it costs a few multiplications,
// and the paths hide each other's latency. Where that length is too long, the Stepper takes the
// substep.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "simulate/stepper.hpp"

namespace driftgp::detail {

class Lockstep {
 public:
  static constexpr std::size_t lanes = 8;

  /// Takes the number of substeps that costs least where the data lies.
  Lockstep(const Fit& fit, double dt);

  /// The work for a sample, in substeps from the table.
  double cost() const { return cost_; }
  /// Continues each row of `paths` from its first sample, which lies in the domain. The rows have
  /// `length` samples, and are the paths `first`, `first` + 1, … under the seed.
  void fill(std::span<double> paths, std::size_t length, std::uint64_t seed, std::size_t first,
            const Execution&) const;

 private:
  /// m, s and c at a cell's low edge, and their changes across it. NaN leaves it to the Stepper.
  struct Cell {
    Stepper::Expansion at_edge, change;
  };
  static constexpr int cells = 1024;

  struct Group;

  /// Takes the substeps that fill `steps`, with a value for each lane in turn.
  void advance(Group& group, std::span<double> steps) const;
  /// The end of a substep that has left the domain, or that the table could not give.
  double mend(Group& group, std::size_t lane, double from, double reached) const;

  Interval domain_;
  Stepper stepper_;
  std::size_t substeps_ = 1;
  double substep_, cost_ = infinity;
  std::vector<Cell> table_;
};

}  // namespace driftgp::detail
