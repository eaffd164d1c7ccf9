// From recordings or a Summary to a Fit: the checks, the choice of engine, and the common fields.
#include "driftgp/fit.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "forced/estimator.hpp"
#include "input/validation.hpp"
#include "paper/bins.hpp"
#include "paper/estimator.hpp"
#include "paper/increments.hpp"
#include "scalar/estimator.hpp"
#include "scalar/forgetting.hpp"
#include "summary/pooled.hpp"
#include "summary/wild.hpp"
#include "support/parallel.hpp"
#include "wording/remark.hpp"

namespace driftgp {
namespace {

using detail::Cell;
using detail::Outline;
using detail::Pooled;

constexpr int bin_count = 40;

void check_request(const Options& options, const Sampling& sampling, const Execution& execution) {
  detail::check_options(options);
  detail::check_scheme_for_sampling(options, sampling);
  detail::check_threads(execution);  // Short work would never ask, and so accept any count.
}

bool shows_movement(const std::vector<Bin>& bins) {
  return std::ranges::any_of(bins,
                             [](const Bin& bin) { return bin.drift != 0 || bin.diffusion != 0; });
}

/// Takes the steps over which the process forgets its start as gaps, and returns their bound.
double drop_forgetful_steps(Pooled& pooled) {
  const auto differ = [](const Cell& a, const Cell& b) { return a.step_class != b.step_class; };
  if (std::ranges::adjacent_find(pooled.cells, differ) == pooled.cells.end())
    return detail::infinity;
  const detail::Scaled scaled(pooled);
  const double longest =
      detail::forgetting_step(scaled).value_or(detail::infinity) * scaled.duration;
  const double before = pooled.increments;
  detail::drop_pauses(pooled, longest);
  // The periods still hold the pauses, and many of those would pass for clustered volatility.
  if (pooled.increments < before) pooled.ladder.clear();
  if (pooled.increments < 0.9 * before) pooled.periods.clear();
  return longest;
}

/// Σ Δ / increments, without the rounding of the sum where that is the regular step.
double mean_step(const std::vector<Bin>& bins, const Pooled& pooled) {
  double mean = 0;
  for (const Bin& bin : bins) mean += bin.time / pooled.increments;
  const double regular = pooled.dt.value_or(0) * pooled.lag;
  return std::abs(mean - regular) < 1e-12 * mean ? regular : mean;
}

/// Where b is a function, the paper's schemes take it from the grid engine.
std::optional<Fit> fit_varying_diffusion(const auto& pool, Options options,
                                         const Execution& execution) {
  if (!detail::diffusion_varies(options)) return {};
  options.measurement_noise = options.measurement_noise.value_or(0);
  return detail::fit_on_grid(pool(), options, execution).fit;
}

Fit complete(Fit fit, const Outline& data, std::vector<Bin> bins, int lag, const Options& options) {
  fit.scheme = options.scheme;
  fit.support = data.support;
  if (options.scheme != Scheme::kolmogorov) {
    fit.domain = detail::widened(data.support, detail::domain_padding);
    fit.report.increments = data.increments;
  }
  fit.lag = lag;
  fit.step = data.step;
  fit.longest_step = data.longest_step;
  fit.inliers = data.inliers;
  fit.frozen_run = data.frozen_run;
  fit.period = data.period;
  if (options.exposure) fit.exposure = *options.exposure;
  fit.bins = std::move(bins);
  fit.report.notes.insert(fit.report.notes.begin(), data.notes.begin(), data.notes.end());
  fit.report.dropped = data.dropped;
  if (data.dropped > 0) {
    fit.report.warnings.insert(
        fit.report.warnings.begin(),
        remark(detail::Code::wild_values, data.dropped, data.support.low, data.support.high));
  }
  return fit;
}

Fit fit_samples(std::span<const Recording> recordings, const Options& options,
                const Sampling& sampling, const Execution& execution) {
  std::optional<Pooled> pooled;
  const auto pool = [&]() -> const Pooled& {
    if (!pooled) pooled = detail::close(recordings, sampling, options, execution);
    return *pooled;
  };

  detail::Increments increments(recordings, sampling, execution);
  Outline data;
  if (options.outliers == Outliers::drop && increments.size() > 0 &&
      detail::may_hold_wild(recordings, sampling, increments.support()))
    data.dropped = pool().dropped;
  if (data.dropped > 0) {
    data.inliers = pool().inliers;
    increments = {recordings, sampling, execution, data.inliers};
  }
  data.increments = increments.size();
  data.support = increments.support();
  detail::check_extent(data);

  detail::Observations samples = increments.sorted(execution);
  std::vector<Bin> bins = detail::make_bins(samples, data.support, bin_count, execution);
  samples.mean_square = detail::mean_square(bins);
  data.step = samples.step;
  detail::check_scales(data, shows_movement(bins), options);
  const auto varying = fit_varying_diffusion(pool, options, execution);
  Fit fit = detail::fit_sorted(std::move(samples), pool, bins, varying, options, execution);
  return complete(std::move(fit), data, std::move(bins), sampling.lag.value_or(1), options);
}

/// One of the paper's schemes, on the cells of a summary.
Fit smooth_cells(const Pooled& pooled, const Outline& data, const std::vector<Bin>& bins,
                 const Options& options, const Execution& execution) {
  const auto pool = [&]() -> const Pooled& { return pooled; };
  const auto varying = fit_varying_diffusion(pool, options, execution);
  return complete(detail::fit_cells(pooled, bins, varying, options, execution), data, bins,
                  pooled.lag, options);
}

/// The Euler smoother holds any amount of detail, and stands in if that explains much more.
std::optional<Fit> finer_stand_in(const detail::GridFit& found, const Pooled& pooled,
                                  const Outline& data, const std::vector<Bin>& bins,
                                  Options options, const Execution& execution) {
  const Fit& coarse = found.fit;
  if (!found.unresolved || coarse.forced || coarse.measurement_noise != 0) return {};
  options.scheme = Scheme::euler;
  Fit finer = smooth_cells(pooled, data, bins, options, execution);
  // Detail as fine as one step, or as the search for it goes, is noise that has been repeated.
  const double finest = std::max(coarse.diffusion(bins[bins.size() / 2].x) * std::sqrt(data.step),
                                 detail::width(data.support) / 2000);
  const bool better =
      finer.log_likelihood > coarse.log_likelihood + 10 && *finer.kernel.lengthscale > 3 * finest;
  if (!better) return {};
  finer.report.warnings.insert(finer.report.warnings.begin(), remark(detail::Code::fine_detail));
  return finer;
}

Fit fit_pooled(Pooled pooled, const Options& options, const Execution& execution) {
  Outline data{pooled.increments, pooled.dropped, pooled.support};
  data.inliers = pooled.inliers;
  data.frozen_run = pooled.frozen_run;
  data.period = pooled.period;
  data.notes = pooled.notes;
  detail::check_extent(data);
  const std::optional<double> steady_force = pooled.forces.steady();
  const bool forced = steady_force != 0;
  detail::check_scheme_for_force(options, forced);
  if (options.scheme == Scheme::kolmogorov && steady_force)
    data.longest_step = drop_forgetful_steps(pooled);

  std::vector<Bin> bins = detail::make_bins(pooled, bin_count);
  data.step = mean_step(bins, pooled);
  detail::check_scales(data, shows_movement(bins), options);
  if (options.scheme != Scheme::kolmogorov)
    return smooth_cells(pooled, data, bins, options, execution);

  detail::GridFit found = steady_force
                              ? detail::fit_on_grid(pooled, options, execution)
                              : detail::GridFit{detail::fit_forced(pooled, options, execution)};
  if (auto finer = finer_stand_in(found, pooled, data, bins, options, execution))
    return std::move(*finer);
  const int lag = found.fit.lag;
  if (lag != pooled.lag) {
    pooled.cells = std::ranges::find(pooled.ladder, lag, &detail::Rung::lag)->cells;
    bins = detail::make_bins(pooled, bin_count);
    data.step *= lag;
  }
  if (forced) detail::remove_force(bins, found.fit.diffusion, pooled);
  found.fit.report.increments = pooled.increments;
  return complete(std::move(found.fit), data, std::move(bins), lag, options);
}

}  // namespace

Fit fit(std::span<const Recording> recordings, const Options& options, const Sampling& sampling,
        const Execution& execution) {
  check_request(options, sampling, execution);
  for (const Recording& recording : recordings)
    detail::check_scheme_for_force(options, recording.force.size > 0);
  if (options.scheme != Scheme::kolmogorov)
    return fit_samples(recordings, options, {sampling.lag.value_or(1), sampling.missing},
                       execution);
  return fit_pooled(detail::close(recordings, sampling, options, execution), options, execution);
}

Fit fit(const Recording& recording, const Options& options, const Sampling& sampling,
        const Execution& execution) {
  return fit(std::span(&recording, 1), options, sampling, execution);
}

Fit fit(const Summary& summary, const Options& options, const Execution& execution) {
  check_request(options, summary.sampling(), execution);
  detail::check_method_for_summary(options);
  return fit_pooled(detail::close(summary, options), options, execution);
}

}  // namespace driftgp
