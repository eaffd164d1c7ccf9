/* The C interface for several variables. Errors, ownership and threads are as in driftgp.h.
 *
 * Samples are row-major: a row for each time, with the variables and then the inputs. NaN is a gap,
 * and so separates tracks. A point is (x..., v... if the order is 2, inputs...).
 */
#ifndef DRIFTGP_FIELD_H
#define DRIFTGP_FIELD_H

#include "driftgp/driftgp_answers.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct driftgp_field driftgp_field;
typedef struct driftgp_field_summary driftgp_field_summary;

enum { DRIFTGP_MOST_COORDINATES = 6 };

/* What is read at a point, for d variables and D coordinates, with the numbers that it takes. */
enum {
  DRIFTGP_FIELD_DRIFT,         /* d */
  DRIFTGP_FIELD_DRIFT_STD,     /* d */
  DRIFTGP_FIELD_JACOBIAN,      /* d x D */
  DRIFTGP_FIELD_DIFFUSION,     /* d: b of each variable */
  DRIFTGP_FIELD_DIFFUSION_STD, /* d: of log b */
  DRIFTGP_FIELD_COVARIANCE     /* d x d */
};

/* Start from driftgp_field_default_options, and set at least dt and variables. */
typedef struct {
  double dt;
  double periods[DRIFTGP_MOST_COORDINATES];           /* For each column; 0 for none. */
  double measurement_noise[DRIFTGP_MOST_COORDINATES]; /* For each variable; all NaN to estimate. */
  double exposure;                                    /* NaN to estimate it. */
  double missing;                                     /* A value that marks a gap, as NaN does. */
  int variables;
  int inputs;
  int time_input; /* Whether the time since the first row is one more input. */
  int order;
  int lag; /* 0 chooses it from the data. */
  int keep_outliers;
  int threads; /* 0 uses every processor. */
} driftgp_field_options;

typedef struct {
  double measurement_noise[DRIFTGP_MOST_COORDINATES];
  double support_low[DRIFTGP_MOST_COORDINATES], support_high[DRIFTGP_MOST_COORDINATES];
  double exposure;
  double coarseness;
  uint64_t increments;
  uint64_t dropped;
  int variables, coordinates;
  int lag;
  int converged;
  const char* warnings; /* One a line, or empty. Valid until the field is freed. */
} driftgp_field_info;

void driftgp_field_default_options(driftgp_field_options* options);

driftgp_status driftgp_field_fit(const double* samples, size_t rows,
                                 const driftgp_field_options* options, driftgp_field** field);
/* With the options that the summary was made with. */
driftgp_status driftgp_field_fit_summary(const driftgp_field_summary* summary,
                                         driftgp_field** field);
driftgp_status driftgp_field_report(const driftgp_field* field, driftgp_field_info* info);
/* Fills a row of `out` for each of the n points. */
driftgp_status driftgp_field_evaluate(const driftgp_field* field, int quantity,
                                      const double* points, size_t n, double* out);
/* Fills `path` with n rows of the variables, dt apart. `start` holds the variables and any
 * velocities, or is NULL for a draw from the data. `inputs` has n rows, or is NULL without any. */
driftgp_status driftgp_field_simulate(const driftgp_field* field, size_t n, double dt,
                                      const double* start, const double* inputs, uint64_t seed,
                                      double* path);
void driftgp_field_free(driftgp_field* field);

/* The results of field_answers.hpp and diagnose.hpp, read as driftgp_answers.h describes. */

/* A list of FieldEquilibrium: "x", "std", "real", "imaginary", "kind", "stable", "probability".
 * `inputs` has a value for each input, the time included, or is NULL without any. */
driftgp_status driftgp_field_equilibria(const driftgp_field* field, const double* inputs,
                                        double min_probability, uint64_t seed,
                                        driftgp_answer** answer);
/* A FieldFormula: "drift.terms.count", "drift.terms.powers", "drift.terms.coefficient", ... */
driftgp_status driftgp_field_formula(const driftgp_field* field, driftgp_answer** answer);
/* A Diagnosis: "findings.kind", "findings.message", "findings.advice", ... */
driftgp_status driftgp_field_diagnose(const driftgp_field* field, const double* samples,
                                      size_t rows, driftgp_answer** answer);

driftgp_status driftgp_field_summary_new(const driftgp_field_options* options,
                                         driftgp_field_summary** summary);
driftgp_status driftgp_field_summary_extend(driftgp_field_summary* summary, const double* samples,
                                            size_t rows);
void driftgp_field_summary_free(driftgp_field_summary* summary);

/* Files, as in driftgp.h. Of the options, which may be NULL, loading uses the threads and, for a
 * summary, the measurement noise and the exposure. */
driftgp_status driftgp_field_save(const driftgp_field* field, const char* path);
driftgp_status driftgp_field_load(const char* path, const driftgp_field_options* options,
                                  driftgp_field** field);
driftgp_status driftgp_field_summary_save(const driftgp_field_summary* summary, const char* path);
driftgp_status driftgp_field_summary_load(const char* path, const driftgp_field_options* options,
                                          driftgp_field_summary** summary);

#ifdef __cplusplus
}
#endif

#endif
