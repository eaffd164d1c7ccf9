/* The C interface of driftgp, for C and for the foreign-function interfaces of other languages.
 * driftgp_answers.h has what follows from a fit, and driftgp_field.h has several variables.
 *
 * Errors. A function that can fail returns a status, after which driftgp_last_error() says why.
 * Nothing is thrown, printed or aborted, and a handle that could not be made is set to NULL.
 *
 * Ownership. Arrays are read or filled during the call and never kept. The caller frees each
 * handle, once, with its own function; freeing NULL does nothing.
 *
 * Threads. Any number of threads may use one fit, or fit one summary. Extending a summary needs it
 * to itself. With `threads` = 1 no thread is started, and none ever outlives a call.
 */
#ifndef DRIFTGP_H
#define DRIFTGP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct driftgp_fit driftgp_fit;
typedef struct driftgp_summary driftgp_summary;

typedef enum {
  DRIFTGP_OK,
  DRIFTGP_INPUT_ERROR,
  DRIFTGP_OUT_OF_MEMORY,
  DRIFTGP_INTERNAL_ERROR,
  DRIFTGP_FILE_ERROR /* A file cannot be read or written. A damaged one is an input error. */
} driftgp_status;

enum { DRIFTGP_KOLMOGOROV, DRIFTGP_EULER, DRIFTGP_ITO15 };
enum { DRIFTGP_DEFAULT_METHOD, DRIFTGP_KF, DRIFTGP_UKF, DRIFTGP_CKF, DRIFTGP_IPLF, DRIFTGP_IPLS };
enum { DRIFTGP_DRIFT, DRIFTGP_DIFFUSION };

/* A Matern prior. What is NaN is learned; if only nu is NaN, it is 2.5. */
typedef struct {
  double nu, lengthscale, sigma;
} driftgp_matern;

/* Start from driftgp_default_options. Wherever options are taken, NULL stands for the defaults. */
typedef struct {
  driftgp_matern kernel;           /* The prior of a. */
  driftgp_matern diffusion_kernel; /* The prior of log b^2. */
  double diffusion;                /* A known constant b, or NaN to learn b. */
  double measurement_noise;        /* Its standard deviation, or NaN for the scheme's default. */
  double missing;                  /* A value that marks a gap, as NaN does. */
  int scheme;
  int method;
  int constant_diffusion; /* Whether a learned b is one number, not a function. */
  int keep_outliers;
  int lag;         /* 0 chooses it from the data. */
  int threads;     /* 0 uses every processor. */
  double period;   /* x is taken modulo this, unless it is NaN. */
  double exposure; /* The share of each step over which the sensor averages, or NaN if unknown. */
} driftgp_options;

/* The n samples x, which are dt apart if t is NULL, and otherwise at the n times t. */
typedef struct {
  const double* x;
  size_t n;
  double dt;
  const double* t;
  /* A known applied force in kT per unit of x. `forces` is 0 for none, 1 for a constant, or n. */
  const double* force;
  size_t forces;
} driftgp_recording;

typedef struct {
  driftgp_matern kernel; /* The most probable prior of a. */
  double measurement_noise;
  double log_likelihood;
  double support_low, support_high; /* The range of the data. */
  uint64_t increments;
  uint64_t dropped; /* Wild samples treated as gaps. */
  int converged;
  int iterations;
  const char* warnings; /* One a line, or empty. Valid until the fit is freed. */
  int lag;
  double period; /* NaN if there is none. */
  double exposure;
} driftgp_report;

const char* driftgp_version(void);
/* The message of this thread's last failure, in UTF-8. Valid until its next failure. */
const char* driftgp_last_error(void);
void driftgp_default_options(driftgp_options* options);

/* Fits the n samples x, which are dt apart if t is NULL, and otherwise at the n times t.
 * NaN is a gap, and so separates independent recordings. */
driftgp_status driftgp_fit_samples(const double* x, size_t n, double dt, const double* t,
                                   const driftgp_options* options, driftgp_fit** fit);
/* Fits `count` independent recordings of one system together. */
driftgp_status driftgp_fit_recordings(const driftgp_recording* recordings, size_t count,
                                      const driftgp_options* options, driftgp_fit** fit);
driftgp_status driftgp_fit_summary(const driftgp_summary* summary, const driftgp_options* options,
                                   driftgp_fit** fit);
driftgp_status driftgp_fit_report(const driftgp_fit* fit, driftgp_report* report);
/* A curve at the n points x: its median, its standard deviation and the ends of its central
 * interval at `level`. Each output has room for n values or is NULL. Runs on the fit's threads. */
driftgp_status driftgp_fit_evaluate(const driftgp_fit* fit, int curve, const double* x, size_t n,
                                    double level, double* value, double* deviation, double* low,
                                    double* high);
void driftgp_fit_free(driftgp_fit* fit);

/* An empty summary of samples dt apart or, if dt is NaN, of samples with times. It keeps the lag,
 * the missing value, the period and the threads of the options. */
driftgp_status driftgp_summary_new(double dt, const driftgp_options* options,
                                   driftgp_summary** summary);
/* Continues the recording. t is NULL unless dt was NaN. */
driftgp_status driftgp_summary_extend(driftgp_summary* summary, const double* x, size_t n,
                                      const double* t);
/* The same under a known force, as in a driftgp_recording. Every chunk has one, or none has. */
driftgp_status driftgp_summary_extend_forced(driftgp_summary* summary, const double* x, size_t n,
                                             const double* t, const double* force, size_t forces);
void driftgp_summary_free(driftgp_summary* summary);

/* The files that Python and C++ read and write. Paths are UTF-8. A file appears whole or not at
 * all. Of the options, loading uses only the threads. */
driftgp_status driftgp_fit_save(const driftgp_fit* fit, const char* path);
driftgp_status driftgp_fit_load(const char* path, const driftgp_options* options,
                                driftgp_fit** fit);
driftgp_status driftgp_summary_save(const driftgp_summary* summary, const char* path);
driftgp_status driftgp_summary_load(const char* path, const driftgp_options* options,
                                    driftgp_summary** summary);

#ifdef __cplusplus
}
#endif

#endif
