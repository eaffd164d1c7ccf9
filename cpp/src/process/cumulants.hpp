// The cumulants of an increment from each node, and how they change with a and b.
//
// With u = x + m, the mean m, the variance v and the next two cumulants solve Kolmogorov's
// backward equations in the step, from zero:
//
//   ṁ = 𝓛u    v̇ = 𝓛v + b² u′²    κ̇₃ = 𝓛κ₃ + 3b² u′v′    κ̇₄ = 𝓛κ₄ + b² (4u′κ₃′ + 3v′²)
//
// The Euler and Itô-1.5 schemes are the first terms of the same solution.
#pragma once

#include <array>

#include "process/stepping.hpp"

namespace driftgp::detail {

/// How parameters move the curves at the nodes: the first half a by gains · shapes, and the second
/// half log b² by shapes.
struct Basis {
  const RowMatrix& shapes;
  const VectorXd& gains;
};

struct Cumulants {
  ArrayXd mean, variance, third, fourth;
  RowMatrix mean_jacobian, variance_jacobian;  ///< Nodes × parameters.
};

class BackwardEquation {
 public:
  /// Starts at a step of zero. Without a `basis` there are no Jacobians.
  explicit BackwardEquation(const Generator& generator, const Basis* basis = nullptr);

  /// The increment ends at what a sensor reads: x + `offset`.
  void read_through(const ArrayXd& offset) { state_.mean = offset; }
  /// Makes the step longer by `length`.
  void advance(double length);
  /// m = aΔ + ½ 𝓛a τΔ and v = b²Δ (1 + a′τ + (a′τ)²/3): Itô-1.5 for τ = Δ, and Euler for τ = 0.
  void expand(double step, double tau);

  const Cumulants& cumulants() const { return state_; }
  /// ṁ and v̇.
  ArrayXd mean_rate() const;
  ArrayXd variance_rate() const;

 private:
  /// What one stage adds to the Jacobians at each node: to that of m and to that of v, for each
  /// unit of the two kinds of parameter; and to that of v, for each unit of the slope of that of m.
  using Sources = Eigen::Array<double, Eigen::Dynamic, 5>;

  void implicit_euler(const Cumulants& from, Cumulants& to, const Resolvent& resolvent,
                      Sources& sources) const;
  void advance_jacobians(const Resolvent& resolvent);
  /// Adds the effect of each parameter, given those of a change in a and in log b² at each node.
  void add_sensitivity(RowMatrix& jacobian, const ArrayXd& by_drift,
                       const ArrayXd& by_log_variance) const;

  const Generator& generator_;
  const Basis* basis_;
  Cumulants state_, stage_;
  std::array<Sources, 2> sources_;
};

}  // namespace driftgp::detail
