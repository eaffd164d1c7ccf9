// Is a simple form enough for a curve, and which short equation fits?
//
// These weigh a form against `Fit::evidence`, which no prior has shrunk. They throw InputError for
// a fit that keeps none, as under the paper's schemes.
#pragma once

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "driftgp/field_answers.hpp"
#include "driftgp/fit.hpp"

namespace driftgp {

/// The coefficients of a polynomial are those of 1, x, x² and x³. Those of `power` are c and γ in
/// c |x|^γ. A phase has only the first two forms.
enum class NamedForm { zero, constant, linear, quadratic, cubic, power };

/// Functions stand for any sum of multiples of them. They must be finite over the data.
using Form = std::variant<NamedForm, std::vector<std::function<double(double)>>>;

/// A curve without a form may be any function.
struct Hypothesis {
  std::optional<Form> drift{};
  std::optional<Form> diffusion{};  ///< Of b itself, not b².
  double level = 0.95;              ///< Of the intervals.
};

struct CurveTest {
  double p_value = 0;  ///< Small if the curve departs from the form.
  std::vector<double> coefficients{};
  std::vector<Interval> intervals{};  ///< They hold if the form does.
};

struct FormTest {
  double p_value = 0;  ///< That all the forms given hold.
  std::optional<CurveTest> drift{}, diffusion{};
};

FormTest test(const Fit&, const Hypothesis&);

/// The terms are powers of x up to the third or, for a phase, waves up to the third harmonic.
struct Formula {
  TermSum drift{}, variance{};  ///< a and b²
};

Formula formula(const Fit&);

}  // namespace driftgp
