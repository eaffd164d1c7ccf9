// driftgp: learn dx = a(x) dt + b(x) dW from a recording.
//
//   const driftgp::Fit fit = driftgp::fit({.x = samples, .dt = 0.01});
//   const double a = fit.drift(0.5), b = fit.diffusion(0.5);
//
// Errors. Bad input or options throw InputError, whose message names the cause. The only other
// exceptions are std::bad_alloc, std::filesystem::filesystem_error from saving or loading, and what
// a callback of yours throws. Data that contradicts the model is no error: the fit is returned, and
// `Report::warnings` says what is wrong. The library never prints and never exits.
//
// Ownership. Samples, Recording and every span are views: the memory is yours, is only read (or,
// for an output, filled), and is not used after the call returns. Results own all their data and
// may be copied and kept freely. Copies of a Curve share one immutable posterior.
//
// Threads. Every function and const method may be called from any number of threads at once.
// `Summary::extend` needs its summary to itself. There is no pool: threads are started for a call
// and joined before it returns, so calls are safe after fork, and `Execution{.threads = 1}` starts
// none. Results have the same bits on any number of threads. The one global setting is
// `use_instruction_set`.
#pragma once

#include "driftgp/answers.hpp"
#include "driftgp/batch.hpp"
#include "driftgp/curve.hpp"
#include "driftgp/diagnose.hpp"
#include "driftgp/errors.hpp"
#include "driftgp/execution.hpp"
#include "driftgp/field.hpp"
#include "driftgp/field_answers.hpp"
#include "driftgp/fit.hpp"
#include "driftgp/forecast.hpp"
#include "driftgp/forms.hpp"
#include "driftgp/options.hpp"
#include "driftgp/recording.hpp"
#include "driftgp/report.hpp"
#include "driftgp/simulate.hpp"
#include "driftgp/storage.hpp"
#include "driftgp/summary.hpp"
