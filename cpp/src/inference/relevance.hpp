// Linear regression in which each group of weights has a prior variance of its own, learned from
// the evidence (MacKay, 1992).
//
// With the information A, the score g and R = diag √v, the weights are R u, where u has the
// posterior covariance C = (I + R A R)⁻¹ and the mean C R g. Write P = I - C. The log evidence has
// the slope (|u_g|² - tr P_gg) / 2 in log v_g. A `floor` is added to |u_g|², which is a prior
// v^(floor / 2): without it a group that the data cannot tell from zero would vanish, and take its
// doubt out of the bands. The root is found by Fisher scoring, with the curvature |P_gh|².
#pragma once

#include <span>
#include <vector>

#include "support/matrices.hpp"

namespace driftgp::detail {

/// Weights that follow one another and share a prior variance.
struct Group {
  Index size = 0;
  double variance = 0;
  double floor = 0;
  double resolved = 0;  ///< Set by learning: about how many of its directions the data has fixed.
};

/// The prior standard deviation of each weight.
VectorXd deviations_of(std::span<const Group> groups);

struct Weights {
  VectorXd mean;
  RowMatrix root;      ///< The covariance is rootᵀ root.
  double freedom = 0;  ///< The effective number of parameters, tr P.
};

/// The posterior, after at most `steps` updates of the variances. They stop once another would add
/// less than `tolerance` to the log evidence. None passes the `ceiling`, and `groups` is left
/// ready for a further call.
Weights learn_weights(const RowMatrix& information, const VectorXd& score, std::span<Group> groups,
                      double ceiling, int steps, double tolerance);

/// L⁻¹ for the matrix L Lᵀ, of which the upper triangle is read. Pivots are kept above `least`.
RowMatrix inverse_root(RowMatrix matrix, double least);

}  // namespace driftgp::detail
