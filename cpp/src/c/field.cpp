// The C interface for several variables.
#include <algorithm>
#include <limits>

#include "c/columns.hpp"
#include "driftgp/driftgp_field.h"
#include "driftgp/field_answers.hpp"
#include "field/windows.hpp"

using namespace driftgp;
using namespace detail::c;

struct driftgp_field {
  FieldFit fit;
  int threads;
  Labels labels{};
  std::string warnings = lines_of(fit.report.warnings);
};

struct driftgp_field_summary {
  FieldSummary summary;
  FieldOptions options;
  int threads;
  Labels labels{};
};

namespace {

static_assert(DRIFTGP_MOST_COORDINATES == most_coordinates);
static_assert(DRIFTGP_FIELD_COVARIANCE == static_cast<int>(Quantity::covariance));

FieldOptions known_sensor(const driftgp_field_options& given, int variables) {
  const std::span noise(given.measurement_noise, variables);
  FieldOptions known{.exposure = if_set(given.exposure)};
  if (std::ranges::any_of(noise, [](double each) { return !std::isnan(each); }))
    known.measurement_noise.assign(noise.begin(), noise.end());
  return known;
}

driftgp_field_summary empty_summary(const driftgp_field_options* options) {
  const driftgp_field_options& given = required(options, "the options");
  FieldSampling sampling{.dt = given.dt,
                         .variables = given.variables,
                         .inputs = given.inputs,
                         .time_input = given.time_input != 0,
                         .order = given.order,
                         .missing = if_set(given.missing),
                         .outliers = given.keep_outliers ? Outliers::keep : Outliers::drop};
  if (given.lag != 0) sampling.lag = given.lag;
  detail::field::check_field_sampling(sampling);  // The counts index the arrays.
  sampling.periods.assign(given.periods, given.periods + given.variables + given.inputs);
  return {FieldSummary(sampling), known_sensor(given, given.variables), given.threads};
}

Track track_of(const double* samples, std::size_t rows, const FieldSampling& sampling) {
  if (rows > 0) required(samples, "the samples");
  Track columns;
  for (int i = 0, count = sampling.variables + sampling.inputs; i < count; ++i)
    columns.emplace_back(rows > 0 ? samples + i : samples, rows, count);
  return columns;
}

}  // namespace

void driftgp_field_default_options(driftgp_field_options* options) {
  if (!options) return;
  constexpr double unset = std::numeric_limits<double>::quiet_NaN();
  *options = {};
  std::ranges::fill(options->measurement_noise, unset);
  options->dt = options->exposure = options->missing = unset;
  options->variables = options->order = 1;
}

driftgp_status driftgp_field_fit(const double* samples, size_t rows,
                                 const driftgp_field_options* options, driftgp_field** field) {
  return create(field, [&] {
    const auto [empty, known, threads, labels] = empty_summary(options);
    const FieldSampling& sampling = empty.state().sampling;
    return driftgp_field{fit_field(track_of(samples, rows, sampling), sampling, known, {threads}),
                         threads};
  });
}

driftgp_status driftgp_field_fit_summary(const driftgp_field_summary* handle,
                                         driftgp_field** field) {
  return create(field, [&] {
    const auto& [summary, known, threads, labels] = required(handle, "the summary");
    return driftgp_field{fit_field(summary, known, {threads}), threads, labels};
  });
}

driftgp_status driftgp_field_report(const driftgp_field* field, driftgp_field_info* info) {
  return guarded([&] {
    const FieldFit& fit = required(field, "the field").fit;
    driftgp_field_info& out = required(info, "the report") = {};
    std::ranges::copy(fit.measurement_noise, out.measurement_noise);
    for (std::size_t a = 0; a < fit.support.size(); ++a)
      out.support_low[a] = fit.support[a].low, out.support_high[a] = fit.support[a].high;
    out.exposure = fit.exposure, out.coarseness = fit.coarseness, out.lag = fit.lag;
    out.increments = fit.report.increments, out.dropped = fit.report.dropped;
    out.variables = fit.sampling.variables, out.coordinates = fit.sampling.coordinates();
    out.converged = fit.report.converged, out.warnings = field->warnings.c_str();
  });
}

driftgp_status driftgp_field_evaluate(const driftgp_field* field, int quantity,
                                      const double* points, size_t n, double* out) {
  return guarded([&] {
    const FieldFit& fit = required(field, "the field").fit;
    if (quantity < 0 || quantity > DRIFTGP_FIELD_COVARIANCE)
      detail::refuse("there is no quantity ", quantity);
    if (n == 0) return;
    const std::span given(&required(points, "the points"), n * fit.sampling.coordinates());
    std::ranges::copy(evaluate_field(fit, static_cast<Quantity>(quantity), given, {field->threads}),
                      &required(out, "the output"));
  });
}

driftgp_status driftgp_field_simulate(const driftgp_field* field, size_t n, double dt,
                                      const double* start, const double* inputs, uint64_t seed,
                                      double* path) {
  return guarded([&] {
    const FieldFit& fit = required(field, "the field").fit;
    FieldPaths plan{.samples = n, .dt = dt, .seed = seed};
    if (start) plan.start.assign(start, start + fit.sampling.order * fit.sampling.variables);
    if (inputs) plan.inputs.assign(inputs, inputs + n * fit.sampling.inputs);
    simulate(fit, plan, {&required(path, "the path"), n * fit.sampling.variables},
             {field->threads});
  });
}

void driftgp_field_free(driftgp_field* field) { delete field; }

driftgp_status driftgp_field_equilibria(const driftgp_field* field, const double* inputs,
                                        double min_probability, uint64_t seed,
                                        driftgp_answer** answer) {
  return ask(field, answer, [&](const FieldFit& fit, const Execution& execution) {
    const auto held = array(inputs, fit.sampling.inputs + fit.sampling.time_input, "the inputs");
    return field_equilibria(fit, held, min_probability, seed, execution);
  });
}

driftgp_status driftgp_field_formula(const driftgp_field* field, driftgp_answer** answer) {
  return ask(field, answer, field_formula);
}

driftgp_status driftgp_field_diagnose(const driftgp_field* field, const double* samples,
                                      size_t rows, driftgp_answer** answer) {
  return ask(field, answer, [&](const FieldFit& fit, const Execution& execution) {
    const Track track = track_of(samples, rows, fit.sampling);
    return diagnose(fit, {&track, 1}, execution);
  });
}

driftgp_status driftgp_field_summary_new(const driftgp_field_options* options,
                                         driftgp_field_summary** summary) {
  return create(summary, [&] { return empty_summary(options); });
}

driftgp_status driftgp_field_summary_extend(driftgp_field_summary* handle, const double* samples,
                                            size_t rows) {
  return guarded([&] {
    FieldSummary& summary = required(handle, "the summary").summary;
    summary.extend(track_of(samples, rows, summary.state().sampling), {handle->threads});
  });
}

void driftgp_field_summary_free(driftgp_field_summary* summary) { delete summary; }

driftgp_status driftgp_field_save(const driftgp_field* field, const char* path) {
  return guarded([&] {
    const driftgp_field& given = required(field, "the field");
    save(given.fit, to_path(path), given.labels);
  });
}

driftgp_status driftgp_field_load(const char* path, const driftgp_field_options* options,
                                  driftgp_field** field) {
  return create(field, [&] {
    const Saved saved = load(to_path(path));
    return driftgp_field{result_of<FieldFit>(saved), options ? options->threads : 0, saved.labels};
  });
}

driftgp_status driftgp_field_summary_save(const driftgp_field_summary* handle, const char* path) {
  return guarded([&] {
    const driftgp_field_summary& given = required(handle, "the summary");
    save(given.summary, to_path(path), given.labels);
  });
}

driftgp_status driftgp_field_summary_load(const char* path, const driftgp_field_options* options,
                                          driftgp_field_summary** summary) {
  return create(summary, [&] {
    const Saved saved = load(to_path(path));
    driftgp_field_summary loaded{result_of<FieldSummary>(saved), {}, 0, saved.labels};
    if (options) {
      loaded.options = known_sensor(*options, loaded.summary.state().sampling.variables);
      loaded.threads = options->threads;
    }
    return loaded;
  });
}
