#include <driftgp/driftgp.h>

#include "harness.hpp"

namespace driftgp::tests {

TEST(the_c_interface_passes_on_every_option) {
  auto x = relaxing_path(3'000);
  x[10] = 7;
  x[20] = -999;
  driftgp_options given;
  driftgp_default_options(&given);
  given.scheme = DRIFTGP_ITO15;
  given.method = DRIFTGP_CKF;
  given.kernel = {3.5, 4, 3};
  given.constant_diffusion = 1;
  given.lag = 2;
  given.missing = 7;
  const Options options{Scheme::ito15, Method::ckf, Matern{3.5, 4.0, 3.0}, Diffusion::constant};
  const Fit expected = fit({x, step}, options, {2, 7});

  driftgp_fit* handle;
  driftgp_report report;
  double at = 0.5, value, high;
  CHECK(driftgp_fit_samples(x.data(), x.size(), step, nullptr, &given, &handle) == DRIFTGP_OK);
  CHECK(driftgp_fit_evaluate(handle, DRIFTGP_DRIFT, &at, 1, 0.9, &value, nullptr, nullptr, &high) ==
        DRIFTGP_OK);
  CHECK(driftgp_fit_report(handle, &report) == DRIFTGP_OK);
  CHECK(value == expected.drift(at) && high > value);
  CHECK(report.log_likelihood == expected.log_likelihood && report.dropped == 1);
  CHECK(std::string(report.warnings).starts_with(expected.report.warnings.front()));
  driftgp_fit_free(handle);
}

TEST(the_c_interface_takes_a_period_and_an_exposure) {
  const auto x = relaxing_path(3'000);
  driftgp_options given;
  driftgp_default_options(&given);
  for (const bool set : {false, true}) {
    if (set) given.period = 8, given.exposure = 0.25, given.lag = 2;
    driftgp_fit* handle;
    driftgp_report report;
    CHECK(driftgp_fit_samples(x.data(), x.size(), step, nullptr, &given, &handle) == DRIFTGP_OK);
    CHECK(driftgp_fit_report(handle, &report) == DRIFTGP_OK);
    driftgp_fit_free(handle);
    CHECK(set ? report.period == 8 && report.support_low == -4 : std::isnan(report.period));
    CHECK(report.lag == 1 + set && (!set || report.exposure == 0.25));
  }
}

TEST(the_c_interface_reports_bad_input) {
  const auto x = relaxing_path(100);
  driftgp_fit* handle;
  CHECK(driftgp_fit_samples(x.data(), x.size(), -1, nullptr, nullptr, &handle) ==
        DRIFTGP_INPUT_ERROR);
  CHECK(!handle && std::string(driftgp_last_error()).starts_with("dt must be positive"));
  CHECK(driftgp_fit_samples(nullptr, 5, 1, nullptr, nullptr, &handle) == DRIFTGP_INPUT_ERROR);
  CHECK(driftgp_fit_summary(nullptr, nullptr, &handle) == DRIFTGP_INPUT_ERROR);

  driftgp_summary* summary;
  CHECK(driftgp_summary_new(NAN, nullptr, &summary) == DRIFTGP_OK);
  CHECK(driftgp_summary_extend(summary, x.data(), x.size(), nullptr) == DRIFTGP_INPUT_ERROR);
  driftgp_summary_free(summary);
}

}  // namespace driftgp::tests
