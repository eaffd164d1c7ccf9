// The estimating equations of the field engine.
//
// Time is counted in steps, w is the driven part of the state (x, or v with inertia), and Q = B Bᵀ.
//
// The drift. Whatever happened before a step, E[w(end) - w(start)] = ∫ E a(state) dt. With inertia
// each velocity is itself a mean over a step, which makes the weight of that integral a triangle.
// Two Gauss nodes, at ±√(1/12) or ±√(1/6), are exact for a cubic in time. At a node the state is
// taken as Gaussian, with moments interpolated between the cell's own at the two ends,
//
//     μ = μ̄ ± s μ̇ - k μ̈,    Σ = Σ̄ ± s Σ̇ - k Σ̈,    μ̇ = E f,    Σ̇ = F Σ + Σ Fᵀ + Q,
//
// where f is the whole flow and F its mean slope. The curvatures μ̈ and Σ̈ come from the last
// estimate, and then the equation is linear in the weights of a. A cell's mean residual is
// correlated with its mean state, by Q / 2n. That is Itô's term, which shrinks the drift by about
// 1 / n. It is taken out as a smooth shift of the equations: in directions that the cells hardly
// fix, taking it from the score would amplify any error in Q without bound.
//
// The noise. The residual R = w(end) - w(start) - ∫ a dt is linearised about the cell's mean path,
// so its covariances cₖ over k steps follow from the cell's. The bend H of a adds to them, in part
// directly and in part through the skew that it gives the later states. Both parts
// are taken out, to the leading order. For exact samples c₀ then gives Q.
//
// The sensor. Noise, blur and short filters add a stationary error to w, of a variance Λ that may
// be negative (Berglund, 2010). They leave the long-run variance Q = c₀ + 2 Σ cₖ as it is, and
// Λ = -Σ k cₖ (Beveridge and Nelson, 1981). They also tie the key's error to the first step, so the
// equations then use the second, for which the cell is an instrument.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "field/features.hpp"
#include "field/states.hpp"

namespace driftgp::detail::field {

/// What the last estimate says of a cell.
struct CellModel {
  Small variance{};  ///< Q
  Small sensor{};    ///< What the recorded states have beyond the covariance of the true ones.
  std::array<Gaussian, 4> curvature{};  ///< k μ̈ and k Σ̈ of each step.
  /// What the skew of the state adds to the mean drift of the second step. It is found once: it is
  /// quadratic in the drift, and iterating on it can diverge.
  std::optional<Point> skew{};
};

/// Of the residuals of two steps, made symmetric.
struct Covariance {
  Small value{};
  Point doubt{};  ///< What the expansion may leave in its diagonal.
};

/// What one cell says.
struct CellEquation {
  Point rate{};  ///< The mean change of w.
  /// What the expansions for the curvature and for the skew may leave in the mean drift.
  Point truncation{}, skew{};
  Point bend{};         ///< The variance of the drift across the cell that is not linear.
  Point reliability{};  ///< The share of the rate's error that is chance, not of these three.
  Point convexity{};    ///< log E b² - E log b²
  Small slope{};        ///< Of a with respect to w.
  std::array<Covariance, 3> residual{};  ///< c₀ of the equation's step, and cₖ from the first.
  Covariance memory{};  ///< Between the first step and the last, which no sensor links.
  double coarseness = 0;
};

struct Equations {
  std::vector<CellEquation> cells;
  RowMatrix design;  ///< The mean features over each cell's step.
  RowMatrix ito;     ///< For each variable, what it adds to the score.
};

struct Estimate {
  /// Weights of features, for each variable. They may be empty.
  std::span<const std::vector<double>> drift, log_variance;
};

/// The equations of the step `delay`, 0 or 1, about an estimate. Updates the curvatures. Residuals
/// of other steps are examined only where the equations need them, or if `thorough`.
Equations write_equations(const States& states, const Features& features, Index feature_count,
                          const Estimate& estimate, int delay, bool thorough,
                          std::span<CellModel> models, const Execution& execution);

}  // namespace driftgp::detail::field
