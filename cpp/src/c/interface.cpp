// The C interface: plain structs to options, and exceptions to statuses.
#include <cmath>
#include <limits>

#include "c/handles.hpp"

using namespace driftgp;
using namespace detail::c;
using detail::refuse;

struct driftgp_summary {
  Summary summary;
  int threads;
  Labels labels{};
  double clock_shift = 0;  ///< From the caller's times to those of a summary that Python began.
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

std::optional<Matern> to_kernel(const driftgp_matern& kernel) {
  if (std::isnan(kernel.nu) && std::isnan(kernel.lengthscale) && std::isnan(kernel.sigma))
    return {};
  return Matern{if_set(kernel.nu).value_or(Matern{}.nu), if_set(kernel.lengthscale),
                if_set(kernel.sigma)};
}

/// Dates and durations are no numbers, so times that follow them are on the summary's own clock.
double clock_shift(const Labels& labels) {
  if (labels.ends.empty()) return 0;
  const ClockEnd& last = labels.ends.back();
  const bool is_number = last.type.find_first_of("mM") == last.type.npos;
  const double shift = last.time - (last.number + last.ticks);
  return is_number && std::isfinite(shift) ? shift : 0;
}

Recording to_recording(const driftgp_recording& given) {
  const auto& [x, n, dt, t, force, forces] = given;
  return {array(x, n, "x"),
          t ? std::nullopt : std::optional(dt),
          {t, t ? n : 0},
          array(force, forces, "force")};
}

}  // namespace

namespace driftgp::detail::c {

Settings to_settings(const driftgp_options* chosen) {
  const driftgp_options& given = chosen ? *chosen : defaults;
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
  const Sampling sampling{given.lag == 0 ? std::nullopt : std::optional(given.lag),
                          if_set(given.missing), if_set(given.period)};
  return {options, sampling, given.threads};
}

std::vector<Recording> to_recordings(const driftgp_recording* first, std::size_t count) {
  std::vector<Recording> recordings;
  for (const auto& each : array(first, count, "the recordings"))
    recordings.push_back(to_recording(each));
  return recordings;
}

}  // namespace driftgp::detail::c

const char* driftgp_version() { return DRIFTGP_VERSION; }

const char* driftgp_last_error() { return last_error; }

void driftgp_default_options(driftgp_options* options) {
  if (options) *options = defaults;
}

driftgp_status driftgp_fit_samples(const double* x, size_t n, double dt, const double* t,
                                   const driftgp_options* options, driftgp_fit** result) {
  const driftgp_recording recording{x, n, dt, t, nullptr, 0};
  return driftgp_fit_recordings(&recording, 1, options, result);
}

driftgp_status driftgp_fit_recordings(const driftgp_recording* recordings, size_t count,
                                      const driftgp_options* given, driftgp_fit** result) {
  return create(result, [&] {
    const auto [options, sampling, threads] = to_settings(given);
    return driftgp_fit{fit(to_recordings(recordings, count), options, sampling, {threads}),
                       threads,
                       {.missing = sampling.missing}};
  });
}

driftgp_status driftgp_fit_summary(const driftgp_summary* handle, const driftgp_options* given,
                                   driftgp_fit** result) {
  return create(result, [&] {
    const Summary& summary = required(handle, "the summary").summary;
    const Settings settings = to_settings(given);
    const Labels labels{handle->labels.time_unit, handle->labels.notes, summary.sampling().missing};
    return driftgp_fit{fit(summary, settings.options, {settings.threads}), settings.threads,
                       labels};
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
    const auto points = array(x, n, "x");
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
  return create(summary, [&] {
    const Settings settings = to_settings(options);
    return driftgp_summary{Summary(if_set(dt), settings.sampling), settings.threads};
  });
}

driftgp_status driftgp_summary_extend(driftgp_summary* summary, const double* x, size_t n,
                                      const double* t) {
  return driftgp_summary_extend_forced(summary, x, n, t, nullptr, 0);
}

driftgp_status driftgp_summary_extend_forced(driftgp_summary* handle, const double* x, size_t n,
                                             const double* t, const double* force, size_t forces) {
  return guarded([&] {
    Summary& summary = required(handle, "the summary").summary;
    Recording chunk = to_recording({x, n, unset, t, force, forces});
    std::vector<double> shifted;
    if (handle->clock_shift != 0) {
      for (const double time : chunk.t) shifted.push_back(time + handle->clock_shift);
      chunk.t = shifted;
    }
    summary.extend(chunk.x, chunk.t, {handle->threads}, chunk.force);
  });
}

void driftgp_summary_free(driftgp_summary* summary) { delete summary; }

driftgp_status driftgp_fit_save(const driftgp_fit* handle, const char* path) {
  return guarded([&] {
    const driftgp_fit& given = required(handle, "the fit");
    save(given.fit, to_path(path), given.labels);
  });
}

driftgp_status driftgp_fit_load(const char* path, const driftgp_options* options,
                                driftgp_fit** fit) {
  return create(fit, [&] {
    const Saved saved = load(to_path(path));
    return driftgp_fit{result_of<Fit>(saved), to_settings(options).threads, saved.labels};
  });
}

driftgp_status driftgp_summary_save(const driftgp_summary* handle, const char* path) {
  return guarded([&] {
    const driftgp_summary& given = required(handle, "the summary");
    save(given.summary, to_path(path), given.labels);
  });
}

driftgp_status driftgp_summary_load(const char* path, const driftgp_options* options,
                                    driftgp_summary** summary) {
  return create(summary, [&] {
    const Saved saved = load(to_path(path));
    return driftgp_summary{result_of<Summary>(saved), to_settings(options).threads, saved.labels,
                           clock_shift(saved.labels)};
  });
}
