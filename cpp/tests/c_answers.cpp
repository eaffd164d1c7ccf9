// The C interface gives the very numbers that the C++ interface does.
#include <driftgp/driftgp_field.h>

#include <memory>

#include "harness.hpp"

namespace driftgp::tests {

using Numbers = std::vector<double>;
using Texts = std::vector<std::string>;

/// The answer of a C function, which must succeed.
struct Asked {
  Asked(auto function, auto... arguments) { CHECK(function(arguments..., &answer) == DRIFTGP_OK); }
  Asked(const Asked&) = delete;
  ~Asked() { driftgp_answer_free(answer); }

  Numbers operator[](const char* name) const {
    std::size_t count;
    const double* first = driftgp_numbers(answer, name, &count);
    if (!first) throw std::logic_error(driftgp_last_error());
    return {first, first + count};
  }
  Texts texts(const char* name) const {
    std::size_t count;
    const char* const* first = driftgp_texts(answer, name, &count);
    if (!first) throw std::logic_error(driftgp_last_error());
    return {first, first + count};
  }
  bool is(const Answer& expected) const {
    return (*this)["value"][0] == expected.value && texts("warnings") == expected.warnings &&
           (*this)["interval.low"][0] == expected.interval.low &&
           (*this)["interval.high"][0] == expected.interval.high;
  }

  driftgp_answer* answer = nullptr;
};

using FitHandle = std::unique_ptr<driftgp_fit, decltype(&driftgp_fit_free)>;

FitHandle made(auto function, auto... arguments) {
  driftgp_fit* handle;
  CHECK(function(arguments..., &handle) == DRIFTGP_OK);
  return {handle, driftgp_fit_free};
}

driftgp_recording plain(const Numbers& x) {
  return {x.data(), x.size(), step, nullptr, nullptr, 0};
}

TEST(c_has_the_answers_of_a_fit) {
  const auto x = relaxing_path(10'000);
  const Fit expected = fit({x, step});
  const driftgp_recording recording = plain(x);
  const FitHandle owner = made(driftgp_fit_recordings, &recording, 1, nullptr);
  const driftgp_fit* handle = owner.get();
  const driftgp_uncertainty given{0.8, 50, 7}, only_draws{0, 50, 0};
  const Uncertainty same{0.8, 50, 7};

  CHECK(Asked(driftgp_fit_barrier, handle, 0, 1, &given).is(barrier(expected, 0, 1, same)));
  CHECK(
      Asked(driftgp_fit_passage_time, handle, 0, 1, &given).is(passage_time(expected, 0, 1, same)));
  CHECK(Asked(driftgp_fit_restoring_rate, handle, nullptr).is(restoring_rate(expected)));
  CHECK(Asked(driftgp_fit_relaxation_time, handle, &only_draws)
            .is(relaxation_time(expected, {.draws = 50})));

  const Asked states(driftgp_fit_equilibria, handle, 0.8, &given);
  CHECK(states["interval.low"] == Numbers{equilibria(expected, 0.8, same).at(0).interval.low});
  CHECK(states["stable"] == Numbers{1} && states["warnings.count"] == Numbers{0});
  CHECK(Asked(driftgp_fit_wells, handle, 0.8, &given)["wells.x"] ==
        Numbers{wells(expected, 0.8, same).wells.at(0).x});

  const Numbers at{0.25, 0.75};
  const Asked bare(driftgp_fit_density, handle, at.data(), 2, 0, nullptr);
  CHECK(bare["value"] == density(expected, at).value && bare["low"].empty());
  CHECK(Asked(driftgp_fit_potential, handle, at.data(), 2, 1, &given)["high"] ==
        potential(expected, at, same).high);

  const Forecast law = forecast(expected, 1, 0.5);
  const Asked ahead(driftgp_fit_forecast, handle, 1, 0.5, at.data(), 2, nullptr);
  CHECK(ahead["mean"][0] == law.mean && std::isnan(ahead["period"][0]));
  CHECK(ahead["quantiles"] == Numbers{law.quantile(0.25), law.quantile(0.75)});
  CHECK(Asked(driftgp_fit_score, handle, &recording, 1)["value"][0] == score(expected, {x, step}));

  Numbers paths(3 * 20), wanted(3 * 20);
  CHECK(Asked(driftgp_fit_simulate, handle, 20, step, NAN, 5, 3, paths.data()).texts("warnings") ==
        simulate(expected, step, {}, 5, 3, wanted));
  CHECK(paths == wanted);

  const Asked facts(driftgp_fit_describe, handle);
  CHECK(facts["domain.high"][0] == expected.domain.high);
  CHECK(facts.texts("scheme") == Texts{"kolmogorov"});
}

TEST(c_has_the_diagnosis_and_remembers_the_missing_value) {
  auto x = relaxing_path(6'000);
  for (std::size_t i = 3'000; i < x.size(); ++i) x[i] *= 2;
  x[100] = 1.5;
  driftgp_options options;
  driftgp_default_options(&options);
  options.missing = 1.5;
  const driftgp_recording recording = plain(x);
  const FitHandle handle = made(driftgp_fit_recordings, &recording, 1, &options);
  const Diagnosis expected = diagnose(fit({x, step}, {}, {.missing = 1.5}), {x, step}, 1.5);
  const Asked found(driftgp_fit_diagnose, handle.get(), &recording, 1);
  CHECK(!expected.ok() && found.texts("findings.kind").size() == expected.findings.size());
  CHECK(found.texts("findings.advice")[0] == expected.findings[0].advice);
  CHECK(found.texts("findings.message.code")[0] == expected.findings[0].message.code);
  CHECK(found["findings.message.values.count"][0] == expected.findings[0].message.values.size());
  CHECK(found["increments"][0] == expected.increments);
  CHECK(found["noise.observed"] == expected.noise.observed);
}

TEST(c_passes_on_a_known_force) {
  auto x = relaxing_path(20'000);
  for (double& sample : x) sample += 0.5;  // The drift gains ½ b² · 1.
  const Numbers constant{1}, each(x.size(), 1);
  const Fit expected = fit({x, step, {}, constant});
  const driftgp_recording recording{x.data(), x.size(), step, nullptr, constant.data(), 1};
  driftgp_summary* summary;
  CHECK(driftgp_summary_new(step, nullptr, &summary) == DRIFTGP_OK);
  CHECK(driftgp_summary_extend_forced(summary, x.data(), x.size(), nullptr, each.data(),
                                      each.size()) == DRIFTGP_OK);
  const FitHandle whole = made(driftgp_fit_recordings, &recording, 1, nullptr);
  const FitHandle streamed = made(driftgp_fit_summary, summary, nullptr);
  driftgp_summary_free(summary);
  const double state = equilibria(expected).at(0).x;
  CHECK(std::abs(state) < 0.2 &&
        Asked(driftgp_fit_equilibria, whole.get(), 0.8, nullptr)["x"][0] == state);
  CHECK(std::abs(Asked(driftgp_fit_equilibria, streamed.get(), 0.8, nullptr)["x"][0] - state) <
        0.02);
}

TEST(c_tests_forms_and_finds_a_formula) {
  const auto x = relaxing_path(10'000);
  const Fit expected = fit({x, step});
  const FitHandle handle = made(driftgp_fit_samples, x.data(), x.size(), step, nullptr, nullptr);
  const FormTest line = test(expected, {NamedForm::linear, {}, 0.8});
  double scale = 2;
  const auto term = [](double at, std::size_t k, void* data) {
    return k == 0 ? 1 : at * *static_cast<double*>(data);
  };
  const driftgp_form named{DRIFTGP_FORM_LINEAR, nullptr, 0, nullptr}, own{0, term, 2, &scale};
  const Asked by_name(driftgp_fit_test, handle.get(), &named, nullptr, 0.8);
  CHECK(by_name["p_value"][0] == line.p_value && by_name["diffusion.p_value"].empty());
  CHECK(by_name["drift.intervals.low"][1] == line.drift->intervals[1].low);
  const Asked by_terms(driftgp_fit_test, handle.get(), &own, nullptr, 0.8);
  CHECK(std::abs(scale * by_terms["drift.coefficients"][1] - line.drift->coefficients[1]) < 1e-6);
  CHECK(Asked(driftgp_fit_formula, handle.get())["drift.terms.coefficient"] ==
        Numbers{formula(expected).drift.terms.at(0).coefficient});
}

TEST(c_has_batches) {
  const std::vector<Numbers> x{relaxing_path(2'000, 1), Numbers(50, 1.0), relaxing_path(2'000, 2)};
  const driftgp_recording recordings[] = {plain(x[0]), plain(x[1]), plain(x[2])};
  const Fit first = fit({x[0], step}), last = fit({x[2], step});
  const Asked many(driftgp_fit_many, recordings, 3, 0.9, nullptr);
  CHECK(many["restoring_rate.low"][2] == features(last, 0.9).restoring_rate.low);
  CHECK(std::isnan(many["mean"][1]) && many.texts("error")[0].empty());
  driftgp_fit* none;
  driftgp_answer* nothing;
  CHECK(driftgp_batch_fit(many.answer, 1, &none) == DRIFTGP_INPUT_ERROR && !none);
  CHECK(many.texts("error")[1] == driftgp_last_error());
  CHECK(driftgp_batch_fit(many.answer, 3, &none) == DRIFTGP_INPUT_ERROR);
  CHECK(driftgp_batch_trend(many.answer, &nothing) == DRIFTGP_INPUT_ERROR && !nothing);

  const FitHandle one = made(driftgp_batch_fit, many.answer, 0);
  const FitHandle other = made(driftgp_batch_fit, many.answer, 2);
  driftgp_fit* const groups[] = {one.get(), other.get()};
  const GroupComparison expected = compare({&first, 1}, {&last, 1}, 0.9);
  const Asked compared(driftgp_compare, groups, 1, groups + 1, 1, 0.9);
  CHECK(compared["p_value"][0] == expected.p_value);
  CHECK(compared.texts("aspects.name")[0] == expected.aspects.begin()->first);
  CHECK(compared["drift.difference.low"][0] == expected.drift.difference[0].low);

  const Windowing windowing{800, 600, 0.9};
  const auto windows = fit_windows({x[0], step}, windowing);
  const Asked moving(driftgp_fit_windows, recordings, 800, 600, 0.9, nullptr);
  CHECK(moving["start"] == Numbers{0, 600, 1'200});
  CHECK(moving["diffusion.high"][1] == windows[1].diffusion.high);
  CHECK(Asked(driftgp_batch_trend, moving.answer)["slope.low"][0] ==
        trend(windows, windowing).slope.low);
}

TEST(c_has_the_answers_of_a_field) {
  const auto rows = relaxing_path(4'000);
  const FieldFit expected = fit_field(Track{rows}, {.dt = step});
  driftgp_field_options options;
  driftgp_field_default_options(&options);
  options.dt = step;
  driftgp_field* field;
  CHECK(driftgp_field_fit(rows.data(), rows.size(), &options, &field) == DRIFTGP_OK);
  const Asked states(driftgp_field_equilibria, field, nullptr, 0.8, 0);
  const Asked formula(driftgp_field_formula, field);
  const Asked found(driftgp_field_diagnose, field, rows.data(), rows.size());
  driftgp_field_free(field);
  CHECK(states["x"] == field_equilibria(expected).at(0).x && states.texts("kind") == Texts{"node"});
  CHECK(formula["drift.terms.count"] == Numbers{1} && formula["drift.terms.powers"] == Numbers{1});
  CHECK(formula["drift.terms.coefficient"][0] ==
        field_formula(expected).drift[0].terms[0].coefficient);
  CHECK(found["tails.observed"] ==
        diagnose(expected, std::vector<Track>(1, {rows})).tails.observed);
  CHECK(found.texts("findings.message").empty());
}

TEST(c_refuses_a_bad_question_and_lists_the_columns) {
  const auto x = relaxing_path(500);
  const FitHandle handle = made(driftgp_fit_samples, x.data(), x.size(), step, nullptr, nullptr);
  driftgp_answer* answer;
  CHECK(driftgp_fit_barrier(handle.get(), 0, 99, nullptr, &answer) == DRIFTGP_INPUT_ERROR);
  CHECK(!answer && !driftgp_numbers(answer, "value", nullptr));
  CHECK(driftgp_fit_wells(nullptr, 0.8, nullptr, &answer) == DRIFTGP_INPUT_ERROR);
  CHECK(driftgp_fit_density(handle.get(), nullptr, 3, 0, nullptr, &answer) == DRIFTGP_INPUT_ERROR);
  CHECK(driftgp_fit_score(handle.get(), nullptr, 1, &answer) == DRIFTGP_INPUT_ERROR);

  const Asked rate(driftgp_fit_restoring_rate, handle.get(), nullptr);
  std::size_t count = 9;
  CHECK(!driftgp_numbers(rate.answer, "low", &count) && count == 0);
  CHECK(std::string(driftgp_last_error()).ends_with("interval.high interval.low value"));
}

}  // namespace driftgp::tests
