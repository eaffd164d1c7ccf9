// Measurement noise: z = x + ε, with ε of variance r².
//
// For a Markov process the increments into and out of a sample are uncorrelated given that sample.
// Under noise their covariance is -Var(x | z) u′ u′, one slope of u = x + m for each increment.
#pragma once

#include <vector>

#include "scalar/pilot.hpp"

namespace driftgp::detail {

/// The products of neighbouring increments, about straight lines in narrow groups of x.
struct Links {
  Links(const Scaled& data, const Pilot& pilot);

  struct Group {
    double x, count, product;
    double weight;  ///< 1 / Var(y)²
  };
  std::vector<Group> groups;
  double correlation = 0;  ///< Of neighbouring increments, given the sample between them.
  double error = 1;        ///< Its standard error.

  bool show_noise() const { return correlation < -3 * error; }
  bool show_inertia() const { return correlation > 4 * error; }
};

/// The noise at each bin, and what it does to the law of x given z. By Tweedie's formula that has
/// the mean z + r² s and the variance r² (1 + r² s′), where s = ∂ log p(z).
struct Noise {
  static Noise none(Index bins);

  ArrayXd variance;  ///< r²
  ArrayXd hidden;    ///< What coarse rounding adds to r² without showing in the covariance.
  ArrayXd shift;     ///< E(x | z) - z
  ArrayXd stretch;   ///< Var(x | z) / r²
  double error = 0;  ///< The standard error of the mean r².
};

/// `bins` holds the data at increasing positions. `rough` is r², exactly if `known`. An estimate
/// is one number unless the data plainly says otherwise, as it does for counts, whose noise grows
/// with their level.
Noise measure_noise(const std::vector<Cell>& bins, const Links& links, const Pilot& pilot,
                    double rough, bool known);

}  // namespace driftgp::detail
