#include <driftgp/driftgp_field.h>

#include "harness.hpp"

namespace driftgp::tests {

TEST(a_field_is_the_same_through_c_and_through_a_stream) {
  const auto samples = relaxing_path(8'000);
  const std::span x(samples.data(), 4'000), y(samples.data() + 4'000, 4'000);
  const FieldFit expected = fit_field(Track{x, y}, {.dt = step, .variables = 2});
  const double point[] = {0.5, -0.5};
  const std::vector<double> a = evaluate_field(expected, Quantity::drift, point);
  CHECK(a[0] < 0 && a[1] > 0 && field_equilibria(expected).size() == 1);
  CHECK(field_formula(expected).drift[0].terms.size() == 1);
  CHECK(diagnose(expected, std::vector<Track>(1, Track{x, y})).ok());

  std::vector<double> rows;
  for (std::size_t k = 0; k < x.size(); ++k) rows.insert(rows.end(), {x[k], y[k]});
  driftgp_field_options options;
  driftgp_field_default_options(&options);
  options.dt = step, options.variables = 2;
  driftgp_field_summary* summary;
  driftgp_field* fields[2];
  CHECK(driftgp_field_summary_new(&options, &summary) == DRIFTGP_OK);
  CHECK(driftgp_field_summary_extend(summary, rows.data(), 1'000) == DRIFTGP_OK);
  CHECK(driftgp_field_summary_extend(summary, rows.data() + 2'000, 3'000) == DRIFTGP_OK);
  CHECK(driftgp_field_fit_summary(summary, &fields[0]) == DRIFTGP_OK);
  CHECK(driftgp_field_fit(rows.data(), x.size(), &options, &fields[1]) == DRIFTGP_OK);
  for (driftgp_field* field : fields) {
    double value[2], path[20];
    driftgp_field_info info;
    CHECK(driftgp_field_evaluate(field, DRIFTGP_FIELD_DRIFT, point, 1, value) == DRIFTGP_OK);
    CHECK(value[0] == a[0] && value[1] == a[1]);
    CHECK(driftgp_field_report(field, &info) == DRIFTGP_OK && info.increments == 3'997);
    CHECK(driftgp_field_simulate(field, 10, step, point, nullptr, 0, path) == DRIFTGP_OK);
    CHECK(path[0] == point[0] && path[18] != point[0]);
    CHECK(driftgp_field_evaluate(field, 99, point, 1, value) == DRIFTGP_INPUT_ERROR);
    driftgp_field_free(field);
  }
  driftgp_field_summary_free(summary);

  options.variables = 7;
  CHECK(driftgp_field_fit(rows.data(), 100, &options, &fields[0]) == DRIFTGP_INPUT_ERROR);
  CHECK(!fields[0] && std::string(driftgp_last_error()).starts_with("too many variables"));
}

}  // namespace driftgp::tests
