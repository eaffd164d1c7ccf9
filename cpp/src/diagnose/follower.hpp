// Simulates the steps of a recording, whatever their lengths, at a small and bounded cost for each.
//
// To the Stepper's own order, a substep of any length h up to some H is
//
//   x′ = x + (a + a₂h) h + (b + b₂h) ΔW + c (ΔW² - h),
//
// with a₂, b₂ and c from its expansion over H. A table over x holds them. Where H is too long,
// the Stepper takes the substep.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "diagnose/predictor.hpp"
#include "simulate/stepper.hpp"
#include "support/lanes.hpp"

namespace driftgp::detail {

class Follower {
 public:
  /// Suits steps up to about `long_step`, from where the `typical` values lie.
  Follower(const Fit&, const Predictor&, double long_step, std::span<const double> typical,
           const Execution&);

  /// Paths that advance side by side hide each other's latency.
  static constexpr std::size_t lanes = 8;
  using Values = std::array<double, lanes>;

  /// Moves each of the first `paths` values, which lie in the domain, on by its own step.
  void advance(std::size_t paths, Values& x, const Values& steps, Random& random);

 private:
  /// Within a cell, a term is an intercept and a slope in the distance from the domain's low end.
  using Line = Lanes<2>;
  /// a, a₂, b, b₂ and c. NaN leaves the cell to the Stepper.
  using Terms = std::array<Line, 5>;

  /// The end of a substep that has left the domain, or that the table could not give.
  double mend(double from, double h, double reached);
  double pause(double x, double step);

  Interval domain_;
  const Locator& locator_;
  double longest_ordinary_;
  Stepper ordinary_, patient_;
  Random spare_{0, Stream::hard_substeps};
  double rate_;  ///< Just under 1 / H.
  std::vector<Terms> table_;
};

}  // namespace driftgp::detail
