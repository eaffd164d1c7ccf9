// Advances a path by adaptive substeps of weak order two (after Platen's explicit scheme):
//
//   x′ = x + ½ (a + a(x + a h + b ΔW)) h + (b + ½ (a b′ + ½ b² b″) h) ΔW + ½ b b′ (ΔW² - h).
//
// Two probes, at x + 4 a h ± 2 b √h, give the derivatives of b and show whether a and b change
// little enough over the substep. h is settled before ΔW is drawn, so adapting it adds no bias.
#pragma once

#include <cstdint>
#include <optional>

#include "driftgp/fit.hpp"
#include "simulate/field.hpp"
#include "support/random.hpp"

namespace driftgp::detail {

struct Accuracy {
  /// The bound on |a′| h. At 0.1, rates and variances are right to about 0.2%.
  double tolerance = 0.1;
  /// The shortest substep, as a share of the step.
  double finest = 0x1p-26;
  /// Whether to take that substep even where it is too long.
  bool forgiving = false;
};

class Stepper {
 public:
  Stepper(Field field, Accuracy accuracy, const Execution& execution);
  /// Follows the median curves, with reflection at the ends of the domain unless it is a circle.
  Stepper(const Fit& fit, Accuracy accuracy, const Execution& execution);

  /// x after a time dt, or nothing if the finest substep is too long.
  std::optional<double> advance(double x, double dt, Random& random);

  /// The same for a path that has nothing to do with the last, where dt is not much too long.
  std::optional<double> advance_afresh(double x, double dt, Random& random) {
    substep_ = dt / 2;
    return advance(x, dt, random);
  }

  /// A substep as x′ - x = mean + spread · z + skew · (z² - 1), before any reflection.
  struct Expansion {
    double mean, spread, skew;
    /// `square` is z² - 1.
    double operator()(double z, double square) const { return mean + spread * z + skew * square; }
  };
  /// That of the length h from x, unless it is too long there.
  std::optional<Expansion> expansion(double x, double h);
  /// Brings x back within the walls, or into the turn.
  double fold(double x) const;

  std::uint64_t substeps() const { return substeps_; }
  /// The share of the work done, to be reported during long steps.
  double progress = 0;

 private:
  struct Substep;

  /// A reflected process is the fold of a free one whose drift is mirrored at the walls.
  Coefficients at(double x) {
    if (!(x < walls_.low || x > walls_.high)) [[likely]]
      return field_(x);
    const auto [a, b] = field_(fold(x));
    return {period_ ? a : -a, b};
  }

  Field field_;
  Accuracy accuracy_;
  const Execution& execution_;
  Interval walls_ = everywhere;
  std::optional<double> period_;
  double substep_ = 0;
  std::uint64_t substeps_ = 0;
};

}  // namespace driftgp::detail
