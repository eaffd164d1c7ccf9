#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace driftgp::detail {

/// (1 - h𝓛)⁻¹, factorised: one step of implicit Euler for the three-point generator
///   (𝓛f)[i] = below[i] (f[i - 1] - f[i]) + above[i] (f[i + 1] - f[i]).
/// No rate is negative. One that leads off the grid leads to its other end.
class Resolvent {
 public:
  Resolvent(std::span<const double> below, std::span<const double> above, double h);

  double step() const { return h_; }

  /// The backward equation: solves in place for `width` functions stored by rows.
  void solve(double* values, std::ptrdiff_t width = 1) const;
  /// The forward equation: moves a distribution over the nodes on, in place.
  void solve_transposed(double* mass) const;

 private:
  struct Row {
    double own, previous, next;
  };
  double h_;
  std::vector<Row> rows_;  ///< Of the grid with its ends unjoined.
  /// Joining them adds this, times f[last] - f[0], by Sherman and Morrison's formula.
  std::vector<double> seam_;
};

}  // namespace driftgp::detail
