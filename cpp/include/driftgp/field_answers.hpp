// What follows from a field: its equilibria, paths, formula and diagnosis.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "driftgp/diagnose.hpp"
#include "driftgp/field.hpp"

namespace driftgp {

enum class EquilibriumKind { node, focus, saddle };

struct FieldEquilibrium {
  std::vector<double> x{}, deviation{};  ///< The variables, and their standard deviations.
  /// The eigenvalues of the flow's slope, largest real part first. With inertia there are 2d.
  std::vector<double> real{}, imaginary{};
  EquilibriumKind kind{};  ///< A focus is one whose first eigenvalue is complex.
  bool stable = false;
  double probability = 0;  ///< That there is a zero near x, with as many unstable directions.
};

/// The zeros of the drift within the data, at rest and under constant `inputs`, in order of x.
/// Those less probable than `min_probability` are left out.
std::vector<FieldEquilibrium> field_equilibria(const FieldFit&, std::span<const double> inputs = {},
                                               double min_probability = 0.8, std::uint64_t seed = 0,
                                               const Execution& = {});

struct FieldPaths {
  std::size_t samples = 0;
  double dt = 0;
  std::size_t paths = 1;
  /// The variables and, with inertia, their velocities: one row, or one for each path. Unset, each
  /// path starts from a draw of the data.
  std::vector<double> start{};
  /// One row for all time, or one for each sample, between which they change linearly. The time is
  /// not among them: it starts from 0.
  std::vector<double> inputs{};
  std::uint64_t seed = 0;
};

/// Fills `out`, of paths × samples × variables, with paths of the mean drift and the median noise,
/// free of any sensor. Nothing is known of the field away from the data, so a path turns back
/// there. Angles are given within half a period of the middle of `support`.
void simulate(const FieldFit&, const FieldPaths&, std::span<double> out, const Execution& = {});

/// coefficient · Π pᵢ^powers[i] · cos or sin(2π Σ waves[i] pᵢ / periodᵢ), over the axes of a point.
struct FormulaTerm {
  std::vector<int> powers{}, waves{};
  bool sine = false;
  double coefficient = 0, deviation = 0;
};

/// The shortest sum of terms of degree up to 3 that the data accepts. If it accepts none, the best.
struct TermSum {
  std::vector<FormulaTerm> terms{};
  bool accepted = false;
};

struct FieldFormula {
  std::vector<TermSum> drift{}, variance{};  ///< a and b², for each variable.
};

FieldFormula field_formula(const FieldFit&, const Execution& = {});

/// Sets the residuals of some tracks against those of a simulation of the field, which has their
/// starts, gaps and inputs and the fit's sensor. It fills the findings, the count and the
/// comparisons of residuals, each for the variable that departs most; it gives no verdicts.
Diagnosis diagnose(const FieldFit&, std::span<const Track> tracks, const Execution& = {});

}  // namespace driftgp
