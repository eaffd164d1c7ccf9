#include "harness.hpp"

namespace driftgp::tests {

TEST(a_linear_drift_passes_its_test_and_has_one_term) {
  const auto samples = relaxing_path(20'000);
  const Fit fitted = fit({.x = samples, .dt = step});
  const Form slope = std::vector<std::function<double(double)>>{[](double x) { return x; }};
  const FormTest found = test(fitted, {.drift = slope, .diffusion = NamedForm::constant});
  CHECK(found.p_value > 0.001 && found.drift->intervals[0].high < 0);
  CHECK(test(fitted, {.drift = NamedForm::zero}).p_value < 1e-6);
  const TermSum drift = formula(fitted).drift;
  CHECK(drift.accepted && drift.terms.size() == 1 && drift.terms[0].powers[0] == 1);
}

}  // namespace driftgp::tests
