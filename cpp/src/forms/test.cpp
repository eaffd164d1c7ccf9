// From the forms of a hypothesis to their terms, coefficients and p-values.
#include <algorithm>
#include <array>
#include <cmath>

#include "driftgp/forms.hpp"
#include "forms/departure.hpp"
#include "support/interval.hpp"
#include "support/message.hpp"
#include "support/normal.hpp"

namespace driftgp {
namespace detail {
namespace {

using Functions = std::vector<std::function<double(double)>>;

/// The outermost points lie beyond the data, where a function such as √x may not exist.
Terms terms_of(const Functions& functions, const Marginal& marginal) {
  const Interval data = marginal.fit.support;
  Terms terms{MatrixXd(marginal.x.size(), functions.size())};
  for (Index j = 0; j < terms.values.cols(); ++j) {
    for (Index i = 0; i < terms.values.rows(); ++i) {
      const double x = marginal.x[i], within = std::clamp(x, data.low, data.high);
      double& value = terms.values(i, j) = functions[j](x);
      if (!std::isfinite(value)) value = functions[j](within);
      if (!std::isfinite(value))
        refuse("function ", j + 1, " of the form is not finite at x = ", within,
               ", which lies within the data");
    }
  }
  return terms;
}

/// c |x|^γ, as the tangent at the best γ: its terms are |x|^γ and the derivative by γ.
struct PowerLaw {
  explicit PowerLaw(const Marginal& marginal) : logs(marginal.x.abs()) {
    // A point stands for the stretch around it, so none lies at zero itself.
    for (Index i = 0, last = logs.size() - 1; i <= last; ++i) {
      const double reach = marginal.x[std::min(i + 1, last)] - marginal.x[i - (i > 0)];
      logs[i] = std::log(std::max(logs[i], reach / 8));
    }
    const auto fit_at = [&](double power) {
      return TermFit(marginal, {(power * logs).exp().matrix()});
    };
    // The misfit may have several minima, so ever finer scans look for the least.
    double least = infinity;
    for (double step = 0.5; step > 1e-5; step /= 8) {
      for (const double power : (exponent + step * ArrayXd::LinSpaced(17, -8, 8)).eval()) {
        const TermFit fitted = fit_at(power);
        if (const double misfit = fitted.residual.squaredNorm(); misfit < least)
          least = misfit, exponent = power, factor = fitted.coefficients[0];
      }
    }
  }

  Terms tangent() const {
    Terms terms{MatrixXd(logs.size(), 2)};
    terms.origin[1] = exponent;
    terms.values << (exponent * logs).exp(), factor * logs * (exponent * logs).exp();
    return terms;
  }

  ArrayXd logs;  ///< log |x|
  double factor = 0, exponent = 0;
};

Terms terms_of(NamedForm name, const Marginal& marginal) {
  if (marginal.fit.period && name > NamedForm::constant)
    refuse("x is taken modulo ", *marginal.fit.period, ", so its curves cannot be powers of x; ",
           "give functions that have the period, such as a sine and a cosine");
  if (name == NamedForm::power) return PowerLaw(marginal).tangent();
  constexpr std::array powers{0, 1, 2, 3};
  return monomials(marginal.x, std::span(powers).first(static_cast<std::size_t>(name)));
}

TermFit fit_form(const Form& form, const Marginal& marginal) {
  TermFit fitted(marginal, std::visit([&](auto& each) { return terms_of(each, marginal); }, form));
  if (!fitted.distinct)
    refuse("the data cannot tell the terms of the form apart: over its range, one is zero or a ",
           "sum of multiples of the others");
  return fitted;
}

CurveTest reported(const TermFit& fitted, double level) {
  const VectorXd& values = fitted.coefficients;
  const VectorXd margins = normal_half_width(level) * fitted.deviations();
  CurveTest found{p_value_of(fitted), {values.begin(), values.end()}};
  for (Index i = 0; i < values.size(); ++i)
    found.intervals.push_back({values[i] - margins[i], values[i] + margins[i]});
  return found;
}

}  // namespace
}  // namespace detail

FormTest test(const Fit& fit, const Hypothesis& hypothesis) {
  using namespace detail;
  const auto& [drift, diffusion, level] = hypothesis;
  if (!drift && !diffusion) refuse("name a form to test, for the drift, the diffusion or both");
  FormTest found;
  if (drift) {
    found.drift = reported(fit_form(*drift, {fit, Measured::drift}), level);
    found.p_value = found.drift->p_value;
  }
  if (!diffusion) return found;
  const Marginal of_diffusion(fit, Measured::diffusion);
  const TermFit fitted = fit_form(*diffusion, of_diffusion);
  found.diffusion = reported(fitted, level);
  found.p_value = found.diffusion->p_value;
  if (!drift) return found;
  // Once b has its form, the histogram measures the drift far more sharply. The two steps are
  // independent, and are joined by Šidák's rule.
  const double given = p_value_of(fit_form(*drift, {fit, Measured::drift, fitted.as_held()}));
  const double least = std::min(found.p_value, given);
  found.p_value = least * (2 - least);
  return found;
}

}  // namespace driftgp
