// Remarks, verdicts and the tests on many fits, as an embedding program sees them.
#include "harness.hpp"

namespace driftgp::tests {

TEST(a_warning_is_a_string_that_an_interface_can_word_anew) {
  auto x = relaxing_path(5'000);
  x[1'000] = -999;
  const Remark warning = fit({x, step}).report.warnings.at(0);
  CHECK(warning.code == "wild_values" && warning.values.at("count") == 1);
  CHECK(warning.find("outliers=\"keep\"") != std::string::npos);
  const Spelling menu = [](std::string_view term, std::string_view value) {
    return std::optional(std::string(term) + " > " + std::string(value));
  };
  CHECK(worded(warning, menu).find("outliers > keep") != std::string::npos);
}

TEST(a_wrong_clock_fails_the_time_scale_alone) {
  const auto x = relaxing_path(100'000);
  const Fit result = fit({x, step});
  CHECK(diagnose(result, {x, step}).time_scale.trust == Trust::holds);
  const Diagnosis slow = diagnose(result, {x, 4 * step});
  CHECK(slow.landscape.trust == Trust::holds && slow.time_scale.trust == Trust::fails);
  CHECK(!slow.ok());
}

TEST(groups_differ_only_if_their_clocks_do) {
  std::vector<Fit> fits, faster;
  for (unsigned seed = 0; seed < 8; ++seed) {
    const auto x = relaxing_path(10'000, seed);
    fits.push_back(fit({x, step}));
    faster.push_back(fit({x, step / 2}));
  }
  const auto first = std::span(fits).first(4);
  CHECK(compare(first, std::span(fits).last(4)).p_value > 0.001);
  CHECK(compare(first, std::span(faster).last(4)).p_value < 0.001);
  CHECK(std::abs(features(faster[0]).diffusion.value - std::sqrt(2)) < 0.06);
}

TEST(a_steady_rate_has_no_trend) {
  const auto x = relaxing_path(40'000);
  const Windowing windowing{.size = 5'000, .step = 2'500};
  const auto windows = fit_windows({x, step}, windowing);
  CHECK(trend(windows, windowing).p_value > 0.001);
  CHECK(throws([&] { trend(std::span(windows).first(2), windowing); }));
}

}  // namespace driftgp::tests
