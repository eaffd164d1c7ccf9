#include "paper/estimator.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "paper/cells.hpp"
#include "paper/diffusion.hpp"
#include "paper/inference.hpp"
#include "paper/learning.hpp"
#include "paper/recursion.hpp"
#include "support/interval.hpp"
#include "support/message.hpp"
#include "wording/remark.hpp"

namespace driftgp::detail {
namespace {

/// Above this, a summary has fewer rows than the recording, so learning runs on it.
constexpr std::size_t most_samples_to_learn_from = 10'000;
/// In posterior standard deviations.
constexpr double tolerable_pooling_error = 0.02;

/// What the options settle, before the drift is fitted.
struct Plan {
  Model model;
  Unknowns unknowns;
  const std::optional<Fit>& varying;

  Plan(const Options& options, const std::optional<Fit>& its_varying) : varying(its_varying) {
    const Matern kernel = options.kernel.value_or(Matern{});
    const double* known = std::get_if<double>(&options.diffusion);
    const double noise = options.measurement_noise.value_or(0);
    model = {.method = options.method.value_or(options.scheme == Scheme::euler ? Method::kf
                                                                               : Method::ipls),
             .nu = kernel.nu,
             .lengthscale = kernel.lengthscale.value_or(1),
             .sigma = kernel.sigma.value_or(1),
             .diffusion = known ? *known * *known : 1,
             .noise = 2 * noise * noise};
    unknowns = {!kernel.lengthscale, !kernel.sigma, !known && !varying};
  }

  Observations with_diffusion(Observations observations, const Execution& execution) const {
    if (varying) attach_diffusion(observations, varying->diffusion, execution);
    return observations;
  }
};

bool is_finite(const Inference& found) {
  const auto all = [](const std::vector<double>& values) {
    return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
  };
  return std::isfinite(found.log_likelihood) && all(found.drift.mean) &&
         all(found.drift.covariance) && all(found.drift.cross);
}

void add_warnings(Report& report, const Observations& observations, const Model& model) {
  if (!report.converged)
    report.warnings.push_back(remark(Code::ito_not_converged, report.iterations));
  const double unit = model.sigma * observations.step;
  const double* each = observations.diffusion.get();
  const double least = each ? *std::min_element(each, each + observations.size) : model.diffusion;
  const double variance = least * observations.step + model.noise;
  if (observations.weight * unit * unit > greatest_precision * variance)
    report.warnings.push_back(remark(Code::beyond_precision));
}

Fit fit_drift(const Observations& observations, const Plan& plan, const Learned& learned,
              const Options& options, const Execution& execution) {
  const Model& model = learned.model;
  Inference found = infer(observations, model, Precision::full, execution);
  if (!is_finite(found))
    refuse("the filter diverged with lengthscale ", model.lengthscale, " and sigma ", model.sigma,
           "; give values nearer the scales of the data, or try scheme kolmogorov");

  Fit fit{.drift = Curve(std::move(found.drift)),
          .diffusion = plan.varying ? plan.varying->diffusion
                                    : Curve({.link = Link::log_variance,
                                             .offset = std::log(model.diffusion),
                                             .offset_std = learned.log_diffusion_std}),
          .method = model.method,
          .kernel = {model.nu, model.lengthscale, model.sigma},
          .measurement_noise = options.measurement_noise.value_or(0),
          .log_likelihood = found.log_likelihood,
          .report = {.converged = found.converged, .iterations = found.iterations}};
  add_warnings(fit.report, observations, model);
  if (plan.varying) {
    const Report& other = plan.varying->report;
    fit.diffusion_kernel = plan.varying->diffusion_kernel;
    fit.report.converged &= other.converged;
    std::ranges::copy(other.warnings, std::back_inserter(fit.report.warnings));
  }
  return fit;
}

/// How far the drift moves, at most, if it is fitted to `other`: in its standard deviations.
double distance(const Curve& drift, const Observations& other, const Model& model,
                const Execution& execution) {
  Inference found = infer(other, model, Precision::rough, execution);
  if (!is_finite(found)) return infinity;
  const Posterior& own = drift.posterior();
  const std::size_t size = state_size(own.nu);
  std::vector<double> moved(own.knots.size());
  Curve(std::move(found.drift)).value(own.knots, moved, execution);
  double largest = 0;
  for (std::size_t k = 0; k < moved.size(); ++k)
    largest = std::max(largest, std::abs(moved[k] - own.mean[k * size]) /
                                    std::sqrt(own.covariance[k * size * size]));
  return largest;
}

}  // namespace

Fit fit_sorted(Observations samples, const std::function<const Pooled&()>& pool,
               std::span<const Bin> bins, const std::optional<Fit>& varying, const Options& options,
               const Execution& execution) {
  const Plan plan(options, varying);
  samples = plan.with_diffusion(std::move(samples), execution);
  Learned learned{plan.model};
  if (plan.unknowns.any() && samples.size <= most_samples_to_learn_from) {
    learned = learn(samples, plan.model, plan.unknowns, bins, execution);
  } else if (plan.unknowns.any()) {
    // IPLS stands in for the filters that need single samples.
    Model pooled = plan.model;
    if (pooled.method != Method::kf) pooled.method = Method::ipls;
    const Observations cells = plan.with_diffusion(observe_cells(pool()), execution);
    learned = learn(cells, pooled, plan.unknowns, bins, execution);
    learned.model.method = plan.model.method;
  }
  return fit_drift(samples, plan, learned, options, execution);
}

Fit fit_cells(const Pooled& pooled, std::span<const Bin> bins, const std::optional<Fit>& varying,
              const Options& options, const Execution& execution) {
  const Plan plan(options, varying);
  const Observations cells = plan.with_diffusion(observe_cells(pooled), execution);
  const Learned learned = plan.unknowns.any()
                              ? learn(cells, plan.model, plan.unknowns, bins, execution)
                              : Learned{plan.model};
  Fit fit = fit_drift(cells, plan, learned, options, execution);
  // The bent layout gives one draw of the error, so half the limit is cause for a warning.
  const Observations bent = plan.with_diffusion(observe_cells(pooled, Layout::bent), execution);
  if (distance(fit.drift, bent, learned.model, execution) > tolerable_pooling_error / 2)
    fit.report.warnings.push_back(remark(Code::coarse_cells, tolerable_pooling_error));
  return fit;
}

}  // namespace driftgp::detail
