// The C interface: plain structs to options, and exceptions to statuses.
#include <cmath>
#include <limits>

#include "c/status.hpp"
#include "driftgp/driftgp.h"
#include "driftgp/fit.hpp"
#include "support/message.hpp"

using namespace driftgp;
using namespace detail::c;
using detail::refuse;

struct driftgp_fit {
  driftgp_fit(Fit result, int thread_limit) : fit(std::move(result)), threads(thread_limit) {
    for (const std::string& warning : fit.report.warnings) warnings += warning + '\n';
  }
  Fit fit;
  int threads;
  std::string warnings;
};

struct driftgp_summary {
  Summary summary;
  int threads;
};

namespace {

constexpr double unset = std::numeric_limits<double>::quiet_NaN();
constexpr driftgp_options defaults{.kernel = {unset, unset, unset},
                                   .diffusion_kernel = {unset, unset, unset},
                                   .diffusion = unset,
                                   .measurement_noise = unset,
                                   .missing = unset,
                                   .scheme = DRIFTGP_KOLMOGOROV,
                                   .method = DRIFTGP_DEFAULT_METHOD,
                                   .constant_diffusion = 0,
                                   .keep_outliers = 0,
                                   .lag = 0,
                                   .threads = 0,
                                   .period = unset,
                                   .exposure = unset};

/// Sets `*handle` to a new `make(options)`, or to NULL.
template <class Handle>
driftgp_status create(Handle** handle, const driftgp_options* options, auto&& make) {
  return guarded([&] {
    required(handle, "the place for the result") = nullptr;
    *handle = new Handle(make(options ? *options : defaults));
  });
}

std::span<const double> values(const double* first, std::size_t count) {
  if (count > 0) required(first, "x");
  return {first, count};
}

std::span<const double> times(const double* t, std::size_t count) { return {t, t ? count : 0}; }

std::optional<Matern> to_kernel(const driftgp_matern& kernel) {
  if (std::isnan(kernel.nu) && std::isnan(kernel.lengthscale) && std::isnan(kernel.sigma))
    return {};
  return Matern{if_set(kernel.nu).value_or(Matern{}.nu), if_set(kernel.lengthscale),
                if_set(kernel.sigma)};
}

Options to_options(const driftgp_options& given) {
  if (given.scheme < 0 || given.scheme > DRIFTGP_ITO15) refuse("there is no scheme ", given.scheme);
  if (given.method < 0 || given.method > DRIFTGP_IPLS) refuse("there is no method ", given.method);
  Options options{.scheme = static_cast<Scheme>(given.scheme),
                  .kernel = to_kernel(given.kernel),
                  .diffusion_kernel = to_kernel(given.diffusion_kernel),
                  .measurement_noise = if_set(given.measurement_noise),
                  .outliers = given.keep_outliers ? Outliers::keep : Outliers::drop,
                  .exposure = if_set(given.exposure)};
  if (given.method != DRIFTGP_DEFAULT_METHOD)
    options.method = static_cast<Method>(given.method - DRIFTGP_KF);
  if (given.constant_diffusion) options.diffusion = Diffusion::constant;
  if (!std::isnan(given.diffusion)) options.diffusion = given.diffusion;
  return options;
}

Sampling to_sampling(const driftgp_options& given) {
  return {given.lag == 0 ? std::nullopt : std::optional(given.lag), if_set(given.missing),
          if_set(given.period)};
}

}  // namespace

const char* driftgp_version() { return DRIFTGP_VERSION; }

const char* driftgp_last_error() { return last_error; }

void driftgp_default_options(driftgp_options* options) {
  if (options) *options = defaults;
}

driftgp_status driftgp_fit_samples(const double* x, size_t n, double dt, const double* t,
                                   const driftgp_options* options, driftgp_fit** result) {
  return create(result, options, [&](const driftgp_options& given) {
    const Recording recording{values(x, n), t ? std::nullopt : std::optional(dt), times(t, n)};
    return driftgp_fit(fit(recording, to_options(given), to_sampling(given), {given.threads}),
                       given.threads);
  });
}

driftgp_status driftgp_fit_summary(const driftgp_summary* summary, const driftgp_options* options,
                                   driftgp_fit** result) {
  return create(result, options, [&](const driftgp_options& given) {
    const Summary& pooled = required(summary, "the summary").summary;
    return driftgp_fit(fit(pooled, to_options(given), {given.threads}), given.threads);
  });
}

driftgp_status driftgp_fit_report(const driftgp_fit* handle, driftgp_report* report) {
  return guarded([&] {
    const Fit& fit = required(handle, "the fit").fit;
    const Matern& kernel = fit.kernel;
    required(report, "the report") = {
        .kernel = {kernel.nu, kernel.lengthscale.value_or(unset), kernel.sigma.value_or(unset)},
        .measurement_noise = fit.measurement_noise,
        .log_likelihood = fit.log_likelihood,
        .support_low = fit.support.low,
        .support_high = fit.support.high,
        .increments = fit.report.increments,
        .dropped = fit.report.dropped,
        .converged = fit.report.converged,
        .iterations = fit.report.iterations,
        .warnings = handle->warnings.c_str(),
        .lag = fit.lag,
        .period = fit.period.value_or(unset),
        .exposure = fit.exposure};
  });
}

driftgp_status driftgp_fit_evaluate(const driftgp_fit* handle, int which, const double* x, size_t n,
                                    double level, double* value, double* deviation, double* low,
                                    double* high) {
  return guarded([&] {
    const Fit& fit = required(handle, "the fit").fit;
    if (which != DRIFTGP_DRIFT && which != DRIFTGP_DIFFUSION) refuse("there is no curve ", which);
    const Curve& curve = which == DRIFTGP_DRIFT ? fit.drift : fit.diffusion;
    const auto points = values(x, n);
    const Execution execution{handle->threads};
    if (value) curve.value(points, {value, n}, execution);
    if (deviation) curve.std(points, {deviation, n}, execution);
    if (!low && !high) return;
    std::vector<double> unwanted(low && high ? 0 : n);
    curve.interval(points, level, {low ? low : unwanted.data(), n},
                   {high ? high : unwanted.data(), n}, execution);
  });
}

void driftgp_fit_free(driftgp_fit* fit) { delete fit; }

driftgp_status driftgp_summary_new(double dt, const driftgp_options* options,
                                   driftgp_summary** summary) {
  return create(summary, options, [&](const driftgp_options& given) {
    return driftgp_summary{Summary(if_set(dt), to_sampling(given)), given.threads};
  });
}

driftgp_status driftgp_summary_extend(driftgp_summary* handle, const double* x, size_t n,
                                      const double* t) {
  return guarded([&] {
    auto& [summary, threads] = required(handle, "the summary");
    summary.extend(values(x, n), times(t, n), {threads});
  });
}

void driftgp_summary_free(driftgp_summary* summary) { delete summary; }
