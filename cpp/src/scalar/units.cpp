#include "scalar/units.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "curve/bridge.hpp"
#include "curve/warp.hpp"
#include "inference/product.hpp"
#include "prior/matern.hpp"
#include "support/interval.hpp"

namespace driftgp::detail {
namespace {

/// Of log b² far from the data: however level b is within it, its 95% band spans a factor of e
/// either way.
constexpr double least_log_sigma = 1;

/// Multiplies the values that are set.
Matern rescale(Matern kernel, double length, double height) {
  if (kernel.lengthscale) *kernel.lengthscale *= length;
  if (kernel.sigma) *kernel.sigma *= height;
  return kernel;
}

/// Below this, the prior would widen the band between some knots by over a tenth.
double least_lengthscale(double nu, double sigma, const RowMatrix& values, const Mesh& mesh) {
  // Halfway across a short gap h, the prior's bridge has the deviation σ c (λh)^ν.
  constexpr double gap = 0.1;
  const double c = std::sqrt(with_state_size(
                       nu, [](auto size) { return bridge<size>(gap / 2, gap / 2).noise(0, 0); })) /
                   std::pow(gap, nu);
  const VectorXd deviation = values.rightCols(values.cols() - 1).rowwise().norm();
  double least = 0;
  for (Index i = 1; i < mesh.knot_count(); ++i) {
    const double allowed = 0.45 * std::min(deviation[i - 1], deviation[i]);
    least = std::max(least,
                     (mesh.knots[i] - mesh.knots[i - 1]) * std::pow(sigma * c / allowed, 1 / nu));
  }
  return decay_rate(nu, 1) * least;
}

/// The prior that carries a curve beyond its knots. The posterior is an average over kernels, so
/// its ends can be far too steep for the most probable one, which would then swing wildly. This
/// one makes them typical: σ² ≥ E f², and σ² λ²ʲ ≥ E (f⁽ʲ⁾)². What the user gave stays.
Matern continuing_kernel(Matern kernel, const Matern& given, double least_sigma,
                         std::span<const RowMatrix> derivatives, const Mesh& mesh, double length) {
  const auto size_at_ends = [&](int order) {
    const RowMatrix& rows = derivatives[order];
    return std::max(rows.topRows(1).norm(), rows.bottomRows(1).norm()) / std::pow(length, order);
  };
  const double sigma = given.sigma
                           ? *kernel.sigma
                           : std::max(least_sigma, derivatives[0].rowwise().norm().maxCoeff());
  if (!given.lengthscale) {
    // σ² λ^2ν sets the roughness, which another σ must not raise.
    const double own = *kernel.lengthscale * std::pow(sigma / *kernel.sigma, 1 / kernel.nu);
    double lengthscale =
        std::min(own, std::max(*kernel.lengthscale, 2.5 * length * width(mesh.range)));
    for (int order = 1; order < state_size(kernel.nu); ++order)
      lengthscale = std::min(lengthscale, decay_rate(kernel.nu, 1) *
                                              std::pow(sigma / size_at_ends(order), 1.0 / order));
    const double shortest = length * least_lengthscale(kernel.nu, sigma, derivatives[0], mesh);
    kernel.lengthscale = std::max(lengthscale, shortest);
  }
  kernel.sigma = sigma;
  return kernel;
}

/// The spline through `values`, as states at the knots. Its first column is the mean and the rest
/// are the factor, in the user's units of height.
Posterior at_knots(const RowMatrix& values, Matern kernel, const std::optional<Matern>& given,
                   double least_sigma, const Scaled& data, const Mesh& mesh) {
  // A spline has two derivatives, whichever smoothness came out on top.
  const double nu = kernel.nu = given ? kernel.nu : 2.5;
  std::vector<RowMatrix> derivatives{values, product(mesh.slopes, values),
                                     product(mesh.curvatures, values)};
  if (nu > 3) derivatives.push_back(product(mesh.slopes, derivatives[2]));
  kernel = continuing_kernel(kernel, given.value_or(Matern{}), least_sigma, derivatives, mesh,
                             data.length);

  const Warp& warp = mesh.frame.warp;
  Posterior posterior{.nu = nu, .lengthscale = *kernel.lengthscale, .sigma = *kernel.sigma};
  if (warp.width > 0)
    posterior.warp = {data.support.low + data.length * warp.centre, data.length * warp.width,
                      data.length * warp.unit};
  for (const double knot : mesh.knots)
    posterior.knots.push_back((warp.width > 0 ? 0 : data.support.low) + data.length * knot);
  if (mesh.domain.period > 0) {
    posterior.period = data.length;
    posterior.knots.push_back(data.support.high);
  }

  const double unit = 1 / (decay_rate(nu, posterior.lengthscale) * data.length);
  for (int order = 1; order < state_size(nu); ++order) derivatives[order] *= std::pow(unit, order);
  for (Index knot = 0; knot < std::ssize(posterior.knots); ++knot) {
    for (int order = 0; order < state_size(nu); ++order) {
      const auto row = derivatives[order].row(knot % mesh.knot_count());
      posterior.mean.push_back(row[0]);
      posterior.factor.insert(posterior.factor.end(), row.begin() + 1, row.end());
    }
  }
  return posterior;
}

/// Of all the increments, in the user's units. Those from a floor or a ceiling count as normal,
/// with the variance seen next to it.
double log_likelihood(const Solution& solution, const Problem& problem) {
  const Scaled& data = problem.data;
  const Readings& readings = data.readings;
  const Instrument& sensor = readings.instrument;
  const auto entropy = [&](double end) {
    return std::log(2 * std::numbers::pi * std::numbers::e * readings.variance(end)) / 2;
  };
  const double piles = sensor.on_floor * entropy(0) + sensor.on_ceiling * entropy(1);
  const double count = readings.count + sensor.piled() / data.stride;
  return solution.log_likelihood -
         (piles / data.stride + count * std::log(data.length)) / readings.lag;
}

Evidence unscaled_evidence(const Solution& solution, const Scaled& data, const Mesh& mesh) {
  Evidence evidence;
  VectorXd units = VectorXd::Ones(solution.drift_equations.rows());
  for (Index i = 0; i < mesh.knot_count(); ++i) {
    const double x = from_warped(mesh.frame.warp, mesh.knots[i]);
    evidence.x.push_back(data.support.low + data.length * x);
    units[i] = data.duration / (data.length * gain(mesh.frame.warp, x));
  }
  const auto lower_triangle = [&](const Normal& normal) {
    std::vector<double> entries;
    entries.reserve(units.size() * (units.size() + 1) / 2);
    for (Index i = 0; i < units.size(); ++i)
      for (Index j = 0; j <= i; ++j) entries.push_back(normal(j, i) * units[i] * units[j]);
    return entries;
  };
  evidence.drift = lower_triangle(solution.drift_equations);
  evidence.diffusion = lower_triangle(solution.square_equations);
  return evidence;
}

}  // namespace

Options scale_options(Options options, const Scaled& data) {
  if (options.kernel)
    options.kernel = rescale(*options.kernel, 1 / data.length, data.duration / data.length);
  if (options.diffusion_kernel)
    options.diffusion_kernel = rescale(*options.diffusion_kernel, 1 / data.length, 1);
  if (double* known = std::get_if<double>(&options.diffusion))
    *known *= std::sqrt(data.duration) / data.length;
  if (options.measurement_noise) *options.measurement_noise /= data.length;
  if (options.exposure) *options.exposure /= data.stride;
  return options;
}

Fit unscale(const Solution& solution, const Problem& problem, const Mesh& mesh) {
  const Scaled& data = problem.data;
  const Index size = mesh.knot_count();
  RowMatrix values(2 * size, 1 + solution.factor.cols());
  values << solution.parameters, solution.factor;

  const double speed = data.length / data.duration;
  const Matern kernel = rescale(solution.drift_kernel, data.length, speed);
  const Posterior drift = at_knots(speed * values.topRows(size), kernel, problem.options.kernel,
                                   *kernel.sigma, data, mesh);

  std::optional<Matern> diffusion_kernel;
  Posterior diffusion;
  double level = solution.parameters[size];
  if (solution.diffusion_kernel.sigma) {
    diffusion_kernel = rescale(solution.diffusion_kernel, data.length, 1);
    level = solution.parameters.tail(size).mean();
    values.col(0).tail(size).array() -= level;
    diffusion = at_knots(values.bottomRows(size), *diffusion_kernel,
                         problem.options.diffusion_kernel, least_log_sigma, data, mesh);
  } else {
    diffusion.offset_std = solution.factor.row(size).norm();
  }
  diffusion.link = Link::log_variance;
  diffusion.offset = level + std::log(data.length * speed);

  // A wall at the extreme sample is that sample, to the bit. So is a limit of the sensor.
  const Domain& domain = mesh.domain;
  const bool found_noise = problem.noise.white > 0 && !problem.options.measurement_noise;
  const auto end = [&](bool closed, const std::optional<double>& wall, double limit, double node) {
    const double x = closed || domain.period > 0 ? wall.value_or(limit) : node;
    return std::lerp(data.support.low, data.support.high, x);
  };
  return {
      .drift = Curve(drift),
      .diffusion = Curve(diffusion),
      .kernel = kernel,
      .diffusion_kernel = diffusion_kernel,
      .measurement_noise =
          data.length *
          std::sqrt(std::max(problem.noise.white + (found_noise ? solution.extra_noise : 0), 0.0)),
      .log_likelihood = log_likelihood(solution, problem),
      .domain = {end(domain.low_wall, mesh.frame.low_wall, 0, mesh.nodes[0]),
                 end(domain.high_wall, mesh.frame.high_wall, 1, mesh.nodes.tail<1>()[0])},
      .low_wall = domain.low_wall,
      .high_wall = domain.high_wall,
      .evidence = unscaled_evidence(solution, data, mesh)};
}

}  // namespace driftgp::detail
