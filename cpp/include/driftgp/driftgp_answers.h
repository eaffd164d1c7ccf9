/* What follows from fits, in C. Errors, ownership and threads are as in driftgp.h.
 *
 * Every question gives a driftgp_answer: columns of numbers or of text, read by name.
 *
 *   driftgp_answer* rate;
 *   if (driftgp_fit_restoring_rate(fit, NULL, &rate) == DRIFTGP_OK)
 *     printf("%g\n", *driftgp_numbers(rate, "value", NULL));
 *   driftgp_answer_free(rate);
 *
 * The names are those of the members of the C++ result, which the comments here name, joined by
 * dots: "interval.low". A single number is a column of one, true is 1, and what is unset is NaN. A
 * list gives a row for each item. Lists within a list run on from each other, and "NAME.count" has
 * the length of each. A map gives "NAME.name" and "NAME.value". Every sentence of a report or a
 * diagnosis also has "NAME.code" and the map "NAME.values".
 */
#ifndef DRIFTGP_ANSWERS_H
#define DRIFTGP_ANSWERS_H

#include "driftgp/driftgp.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct driftgp_answer driftgp_answer;

/* A column, valid until the answer is freed. Its length goes to `count`, unless that is NULL. If
 * there is no such column the result is NULL, and driftgp_last_error() lists those that exist. */
const double* driftgp_numbers(const driftgp_answer* answer, const char* name, size_t* count);
const char* const* driftgp_texts(const driftgp_answer* answer, const char* name, size_t* count);
void driftgp_answer_free(driftgp_answer* answer);

/* How intervals are found. A member that is 0 takes its default, and NULL takes them all. */
typedef struct {
  double level; /* 0.95 */
  size_t draws; /* Of the curves: 1000, or 200 for a forecast. */
  uint64_t seed;
} driftgp_uncertainty;

/* The Fit of fit.hpp but for its curves, such as "domain.low" and "report.notes", and "time_unit".
 */
driftgp_status driftgp_fit_describe(const driftgp_fit* fit, driftgp_answer** answer);

/* answers.hpp. A min_probability of 0.8 is usual. */

/* A list of Equilibrium: "x", "interval.low", "slope", "stable", "probability", ... */
driftgp_status driftgp_fit_equilibria(const driftgp_fit* fit, double min_probability,
                                      const driftgp_uncertainty* uncertainty,
                                      driftgp_answer** answer);
/* Wells: "wells.x", "wells.mass", ..., and "warnings". */
driftgp_status driftgp_fit_wells(const driftgp_fit* fit, double min_probability,
                                 const driftgp_uncertainty* uncertainty, driftgp_answer** answer);
/* A Profile at the n points x: "value", "warnings", and with a band "low" and "high". */
driftgp_status driftgp_fit_density(const driftgp_fit* fit, const double* x, size_t n, int band,
                                   const driftgp_uncertainty* uncertainty, driftgp_answer** answer);
driftgp_status driftgp_fit_potential(const driftgp_fit* fit, const double* x, size_t n, int band,
                                     const driftgp_uncertainty* uncertainty,
                                     driftgp_answer** answer);
/* An Answer each: "value", "interval.low", "interval.high" and "warnings". */
driftgp_status driftgp_fit_barrier(const driftgp_fit* fit, double start, double target,
                                   const driftgp_uncertainty* uncertainty, driftgp_answer** answer);
driftgp_status driftgp_fit_passage_time(const driftgp_fit* fit, double start, double target,
                                        const driftgp_uncertainty* uncertainty,
                                        driftgp_answer** answer);
driftgp_status driftgp_fit_restoring_rate(const driftgp_fit* fit,
                                          const driftgp_uncertainty* uncertainty,
                                          driftgp_answer** answer);
driftgp_status driftgp_fit_relaxation_time(const driftgp_fit* fit,
                                           const driftgp_uncertainty* uncertainty,
                                           driftgp_answer** answer);

/* forms.hpp */

enum {
  DRIFTGP_FORM_ZERO,
  DRIFTGP_FORM_CONSTANT,
  DRIFTGP_FORM_LINEAR,
  DRIFTGP_FORM_QUADRATIC,
  DRIFTGP_FORM_CUBIC,
  DRIFTGP_FORM_POWER
};

/* A named form or, if `term` is set, any sum of multiples of term(x, k, data) for k < terms. */
typedef struct {
  int name;
  double (*term)(double x, size_t k, void* data);
  size_t terms;
  void* data;
} driftgp_form;

/* A FormTest: "p_value", "drift.coefficients", "drift.intervals.low", ... A curve whose form is
 * NULL may be any function, and its columns are empty. */
driftgp_status driftgp_fit_test(const driftgp_fit* fit, const driftgp_form* drift,
                                const driftgp_form* diffusion, double level,
                                driftgp_answer** answer);
/* A Formula: "drift.accepted", "drift.terms.powers", "drift.terms.coefficient", ... */
driftgp_status driftgp_fit_formula(const driftgp_fit* fit, driftgp_answer** answer);

/* forecast.hpp, simulate.hpp and diagnose.hpp. Gaps are marked as they were for the fit. */

/* A Forecast: "mean", "std", "edges", "probability", "warnings"; and the n "quantiles" q. */
driftgp_status driftgp_fit_forecast(const driftgp_fit* fit, double x0, double horizon,
                                    const double* q, size_t n,
                                    const driftgp_uncertainty* uncertainty,
                                    driftgp_answer** answer);
/* "value": the mean log density that the fit predicts for the samples. */
driftgp_status driftgp_fit_score(const driftgp_fit* fit, const driftgp_recording* recordings,
                                 size_t count, driftgp_answer** answer);
/* Fills `paths` with `count` rows of n samples, dt apart. They start at x0 or, if that is NaN, at
 * draws from the data. The answer has the "warnings". */
driftgp_status driftgp_fit_simulate(const driftgp_fit* fit, size_t n, double dt, double x0,
                                    uint64_t seed, size_t count, double* paths,
                                    driftgp_answer** answer);
/* A Diagnosis: "landscape.trust", "findings.kind", "findings.message", "findings.advice", ... */
driftgp_status driftgp_fit_diagnose(const driftgp_fit* fit, const driftgp_recording* recordings,
                                    size_t count, driftgp_answer** answer);

/* batch.hpp. Bands are at `level`. A member with no fit has NaN, and its "error" says why. */

/* A list of Features, one for each recording: "mean", "restoring_rate.value", ... */
driftgp_status driftgp_fit_many(const driftgp_recording* recordings, size_t count, double level,
                                const driftgp_options* options, driftgp_answer** batch);
/* A list of Window, each of `size` samples and `step` after the last: "start", "time", ... */
driftgp_status driftgp_fit_windows(const driftgp_recording* recording, size_t size, size_t step,
                                   double level, const driftgp_options* options,
                                   driftgp_answer** batch);
/* A new handle for the fit of one recording or window, or else its error. */
driftgp_status driftgp_batch_fit(const driftgp_answer* batch, size_t index, driftgp_fit** fit);
/* The Trend of a batch of windows: "slope.value", "slope.low", "slope.high" and "p_value". */
driftgp_status driftgp_batch_trend(const driftgp_answer* batch, driftgp_answer** answer);
/* A GroupComparison: "p_value", "aspects.name", "x", "drift.difference.value", ... */
driftgp_status driftgp_compare(driftgp_fit* const* first, size_t first_count,
                               driftgp_fit* const* second, size_t second_count, double level,
                               driftgp_answer** answer);

#ifdef __cplusplus
}
#endif

#endif
