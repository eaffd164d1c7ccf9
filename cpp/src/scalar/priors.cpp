#include "scalar/priors.hpp"

#include <algorithm>
#include <cmath>

#include "curve/warp.hpp"

namespace driftgp::detail {
namespace {

/// The knots in the coordinate of a warp.
struct Axis {
  Axis(const Mesh& mesh, const Warp& its_warp)
      : warp(its_warp),
        knots(mesh.knots.unaryExpr(
            [&](double xi) { return to_warped(warp, from_warped(mesh.frame.warp, xi)); })),
        low(to_warped(warp, 0)),
        range(to_warped(warp, 1) - low),
        spacing((knots.tail(knots.size() - 1) - knots.head(knots.size() - 1)).minCoeff()),
        period(mesh.domain.period) {}

  Warp warp;
  VectorXd knots;
  double low, range, spacing, period;
};

ArrayXd positions(const Mesh& mesh) {
  return mesh.knots.unaryExpr([&](double xi) { return from_warped(mesh.frame.warp, xi); });
}

ArrayXd gains_at_knots(const Mesh& mesh) {
  return positions(mesh).unaryExpr([&](double x) { return gain(mesh.frame.warp, x); });
}

ArrayXd geometric(double first, double last, double ratio, Index most) {
  const Index count =
      std::clamp<Index>(std::abs(std::log(last / first) / std::log(ratio)) + 1.5, 2, most);
  return ArrayXd::LinSpaced(count, std::log(first), std::log(last)).exp();
}

/// Every combination of the values that `given` leaves open. `log_prior(ℓ, σ)` takes ℓ in ranges
/// of the data.
template <class LogPrior>
std::vector<Candidate> combine(const Axis& axis, const std::optional<Matern>& given,
                               const std::vector<double>& orders, ArrayXd sigmas,
                               LogPrior log_prior) {
  if (given && given->sigma) sigmas = ArrayXd::Constant(1, *given->sigma);
  std::vector<Candidate> candidates;
  const std::vector<double> nus = given ? std::vector{given->nu} : orders;
  for (const double nu : nus) {
    // The evidence of an analytic kernel changes faster with its length scale.
    ArrayXd lengths = nu == analytic ? geometric(axis.range, 2 * axis.spacing, 1.7, 8)
                                     : geometric(2.5 * axis.range, 2.5 * axis.spacing, 3, 6);
    if (given && given->lengthscale) lengths = ArrayXd::Constant(1, *given->lengthscale);
    double total = 0;
    for (const double length : lengths) {
      Candidate& candidate =
          candidates.emplace_back(make_candidate(axis.knots, nu, length, axis.period));
      candidate.sigmas = sigmas;
      candidate.log_priors = log_prior(length / axis.range, sigmas).max(-200.0);
      total += candidate.log_priors.exp().sum();
    }
    for (Candidate& candidate : std::span(candidates).last(lengths.size()))
      candidate.log_priors -= std::log(total * nus.size());
  }
  return candidates;
}

Prior drift_prior(const Readings& readings, const Axis& axis, double process, double short_step,
                  const std::optional<Matern>& given) {
  // A drift of b² / sd(x) holds the process within its observed spread, which sets the scale.
  double square = 0, rate = 0, mean = 0, second = 0;
  for (const Cell& group : readings.groups) {
    const double share = group.count / readings.count, g = gain(axis.warp, group.x);
    const double xi = to_warped(axis.warp, group.x) - axis.low;
    square += share * (group.qq * process + group.time * group.q * group.q) / (group.count * g * g);
    rate += share * std::pow(group.q / g, 2);
    mean += share * xi;
    second += share * (xi * xi + group.xx / (group.time * g * g));
  }
  const double scale =
      (square + readings.least_variance) / std::sqrt(std::max(second - mean * mean, 1e-12));
  const ArrayXd sigmas = geometric(scale / 30, 300 * std::max(scale, std::sqrt(rate)), 1.6, 40);
  // A slope of ten per step leaves no trace in the increments, so nothing would hold it down.
  const double steepest = 10 * axis.range / short_step;
  // Favours long scales, and keeps a short recording from concluding that there is no drift.
  const auto log_prior = [=](double length, const ArrayXd& sigma) -> ArrayXd {
    const ArrayXd size = sigma / (scale * std::max(1.0, 4 * length));
    return std::log(length) / 2 + 2 * size.min(1.0).log() +
           4 * (steepest * length / sigma).min(1.0).log();
  };
  constexpr double tempering = 0.5;
  Prior prior{combine(axis, given, {1.5, 2.5, analytic}, sigmas, log_prior),
              VectorXd::Zero(axis.knots.size()), 0, tempering};
  if (axis.warp.width == 0 || readings.instrument.piled() > 0) return prior;
  // The drift need not fade where b does, so a constant of spread σ / 10 is added to a itself.
  // Beside a floor nothing would measure it.
  const VectorXd constant = axis.knots.unaryExpr(
      [&](double xi) { return 0.1 / gain(axis.warp, from_warped(axis.warp, xi)); });
  for (Candidate& candidate : prior.candidates) {
    candidate.root.conservativeResize(Eigen::NoChange, candidate.root.cols() + 1);
    candidate.root.rightCols<1>() = constant;
  }
  return prior;
}

// The variance of the increments gives the level roughly, and errs low at a coarse step. A few
// samples alone cannot rule out that b is vast and each step forgets.
Prior constant_prior(Index size, double level) {
  constexpr double spread = 1.5;
  return {{}, VectorXd::Constant(size, level + 0.3), spread};
}

Prior diffusion_prior(const Axis& axis, double level, const std::optional<Matern>& given) {
  // Peaks where b changes by a factor of about two over the data, and leans to short scales: a
  // strong drift can hide a rise of b, which a short recording must not then rule out.
  const auto log_prior = [](double length, const ArrayXd& sigma) -> ArrayXd {
    const ArrayXd size = (sigma / (1.2 * std::max(1.0, 2 * length))).log();
    return -0.3 * std::log(length) + (3 * size).min(-1.5 * size);
  };
  Prior prior = constant_prior(axis.knots.size(), level);
  prior.candidates = combine(axis, given, {1.5, 3.5}, geometric(0.01, 30, 1.7, 20), log_prior);
  if ((given && given->sigma) || axis.warp.width > 0) return prior;
  // A b that is constant, or nearly so, is common, and gets a share of its own.
  constexpr double constant_share = 0.1;
  Candidate constant = make_candidate(axis.knots, prior.candidates.back().nu,
                                      prior.candidates.front().lengthscale, axis.period);
  constant.sigmas = geometric(1e-3, 1, 2.5, 8);
  constant.sigmas[0] = 1e-4;
  constant.log_priors = ArrayXd::Constant(8, std::log(constant_share / 12));
  constant.log_priors[0] += std::log(5);
  for (Candidate& candidate : prior.candidates) candidate.log_priors += std::log1p(-constant_share);
  prior.candidates.push_back(constant);
  return prior;
}

/// The roughest kernel that reaches over a fair part of the data, with all its amplitudes.
Prior rough(const Prior& prior, const Axis& axis) {
  Prior one{{}, prior.centre, prior.level_spread};
  const auto distance = [&](const Candidate& each) {
    return 100 * each.nu + std::abs(std::log(3 * each.lengthscale / axis.range));
  };
  if (!prior.candidates.empty())
    one.candidates = {*std::ranges::min_element(prior.candidates, {}, distance)};
  return one;
}

}  // namespace

DriftFamily::Tangent DriftFamily::tangent(const Mesh& mesh, const VectorXd& parameters) const {
  const Index size = mesh.knot_count();
  const ArrayXd f = parameters.head(size), g = gains_at_knots(mesh);
  if (kind == warped) return {f, VectorXd::Ones(size), {}};
  if (kind == plain) return {f * g, g.inverse(), {}};
  // b b′ / g = ½ exp(β) (∂β/∂ξ + 2 ∂g/∂x)
  const Warp& warp = mesh.frame.warp;
  const ArrayXd half = parameters.segment(size, size).array().min(60.0).exp() / 2;
  ArrayXd slope = mesh.slopes * parameters.segment(size, size);
  if (warp.width > 0) slope += 2 * (positions(mesh) - warp.centre) / (g * warp.unit * warp.unit);
  const ArrayXd gains = 2 * half * g * std::exp(-level);
  MatrixXd by_variance = half.matrix().asDiagonal() * mesh.slopes;
  by_variance.diagonal().array() += f;
  return {(f - half * slope) / gains, gains, by_variance};
}

Priors::Priors(const Readings& readings, const Mesh& mesh, const Options& options, double level,
               double process, double short_step) {
  const Axis axis(mesh, mesh.frame.warp), unwarped(mesh, {});
  const bool is_warped = mesh.frame.warp.width > 0;
  const Diffusion* learned = std::get_if<Diffusion>(&options.diffusion);
  const bool varies = learned && *learned == Diffusion::function;

  const auto on = [&](const Axis& its_axis) {
    return drift_prior(readings, its_axis, process, short_step, options.kernel);
  };
  const double log_share = -std::log(1 + varies + is_warped);
  drift = {{DriftFamily::warped, on(axis), log_share, level}};
  if (is_warped) drift.push_back({DriftFamily::plain, on(unwarped), log_share, level});
  if (varies) drift.push_back({DriftFamily::landscape, drift.back().prior, log_share, level});
  rough_drift = {DriftFamily::warped, rough(drift[0].prior, axis), 0, level};

  const Index size = mesh.knot_count();
  diffusion = {varies    ? diffusion_prior(axis, level, options.diffusion_kernel)
               : learned ? constant_prior(size, level)
                         : Prior{{}, VectorXd::Constant(size, level)}};
  if (is_warped) {
    diffusion.push_back(diffusion_prior(unwarped, level, options.diffusion_kernel));
    diffusion.back().centre.array() -= 2 * gains_at_knots(mesh).log();
  }
  rough_diffusion = rough(diffusion[0], axis);
}

}  // namespace driftgp::detail
