// Steps in time of the backward and forward equations.
#pragma once

#include <vector>

#include "process/generator.hpp"
#include "process/resolvent.hpp"

namespace driftgp::detail {

/// Steps that start at about `first`, and then grow with the time that has passed: a mode that
/// they are too long for has died out by then.
struct Pace {
  double first, growth;

  std::vector<double> steps(double from, double to) const;
};

/// Alexander's two-stage method (1977): of second order, and stable for any step.
class TimeStep {
 public:
  static constexpr double gamma = 1 - 0.70710678118654752;

  TimeStep(const Generator& generator, double length);

  double length() const { return resolvent_.step() / gamma; }
  /// Each stage is one step of implicit Euler with this. The second starts from the state moved
  /// towards the first stage by `lead`.
  const Resolvent& resolvent() const { return resolvent_; }
  static constexpr double lead = (1 - gamma) / gamma;

  /// Solves ḟ = 𝓛f + source for the columns of f, and returns their means over the step.
  /// `source` may be empty.
  RowMatrix backward(RowMatrix& f, const RowMatrix& source = {}) const;
  /// Moves a distribution over the nodes on.
  void forward(ArrayXd& mass) const;

 private:
  Resolvent resolvent_;
};

}  // namespace driftgp::detail
