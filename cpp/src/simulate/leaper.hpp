#pragma once

#include <optional>
#include <span>
#include <vector>

#include "driftgp/fit.hpp"
#include "support/random.hpp"

namespace driftgp::detail {

/// Draws x after one step dt from exp(dt 𝓛), at a cost that does not depend on dt.
class Leaper {
 public:
  Leaper(const Fit&, double dt);
  /// False for a phase whose current is so strong beside its noise that the grid would blur it.
  static bool suits(const Fit&, double dt);

  /// Continues a path from its first sample, which lies in the domain.
  void fill(std::span<double> path, Random& random, const Execution&) const;

 private:
  double advance(double x, Random& random) const;

  std::optional<double> period_;
  double low_;                      ///< Of the domain.
  std::vector<double> edges_;       ///< Of the cells around the nodes.
  std::vector<double> cumulative_;  ///< For each cell, the distribution function at the edges.
};

}  // namespace driftgp::detail
