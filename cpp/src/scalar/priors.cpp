#include "scalar/priors.hpp"

#include <algorithm>
#include <cmath>

#include "curve/warp.hpp"

namespace driftgp::detail {
namespace {

ArrayXd geometric(double first, double last, double ratio, Index most) {
  const Index count =
      std::clamp<Index>(std::abs(std::log(last / first) / std::log(ratio)) + 1.5, 2, most);
  return ArrayXd::LinSpaced(count, std::log(first), std::log(last)).exp();
}

/// Every combination of the values that `given` leaves open. `log_prior(ℓ, σ)` takes ℓ in ranges
/// of the data.
template <class LogPrior>
std::vector<Candidate> combine(const Mesh& mesh, const std::optional<Matern>& given,
                               const std::vector<double>& orders, ArrayXd sigmas,
                               LogPrior log_prior) {
  const double range = width(mesh.range);
  const Index gaps = mesh.knot_count() - 1;
  const double spacing = (mesh.knots.tail(gaps) - mesh.knots.head(gaps)).minCoeff();
  if (given && given->sigma) sigmas = ArrayXd::Constant(1, *given->sigma);

  std::vector<Candidate> candidates;
  const std::vector<double> nus = given ? std::vector{given->nu} : orders;
  for (const double nu : nus) {
    // The evidence of an analytic kernel changes faster with its length scale.
    ArrayXd lengths = nu == analytic ? geometric(range, 2 * spacing, 1.7, 8)
                                     : geometric(2.5 * range, 2.5 * spacing, 3, 6);
    if (given && given->lengthscale) lengths = ArrayXd::Constant(1, *given->lengthscale);
    double total = 0;
    for (const double length : lengths) {
      Candidate& candidate = candidates.emplace_back(make_candidate(mesh.knots, nu, length));
      candidate.sigmas = sigmas;
      candidate.log_priors =
          sigmas.unaryExpr([&](double sigma) { return log_prior(length / range, sigma); })
              .max(-200.0);
      total += candidate.log_priors.exp().sum();
    }
    for (Candidate& candidate : std::span(candidates).last(lengths.size()))
      candidate.log_priors -= std::log(total * nus.size());
  }
  return candidates;
}

}  // namespace

Prior drift_prior(const Scaled& data, const Pilot& pilot, const Mesh& mesh, double noise,
                  const std::optional<Matern>& given) {
  // A drift of b² / sd(x) holds the process within its observed spread, which sets the scale.
  double square = 0, rate = 0, mean = 0, second = 0;
  for (const Cell& group : pilot.groups) {
    const double share = group.count / data.count, g = gain(mesh.frame.warp, group.x);
    const double xi = to_warped(mesh.frame.warp, group.x) - mesh.range.low;
    square +=
        share * (group.qq * (1 - noise) + group.time * group.q * group.q) / (group.count * g * g);
    rate += share * std::pow(group.q / g, 2);
    mean += share * xi;
    second += share * (xi * xi + group.xx / (group.time * g * g));
  }
  const double scale =
      (square + pilot.least_variance) / std::sqrt(std::max(second - mean * mean, 1e-12));
  const ArrayXd sigmas = geometric(scale / 30, 300 * std::max(scale, std::sqrt(rate)), 1.6, 40);
  // A slope of several per step leaves no trace in the increments, so nothing would hold it down.
  const double steepest = 3 * width(mesh.range) / data.steps[data.steps.size() / 4];
  // Favours long scales, and keeps a short recording from concluding that there is no drift.
  const auto log_prior = [=](double length, double sigma) {
    const double size = sigma / (scale * std::max(1.0, 4 * length));
    return std::log(length) / 2 + 2 * std::log(std::min(1.0, size)) +
           4 * std::log(std::min(1.0, steepest * length / sigma));
  };
  Prior prior{combine(mesh, given, {1.5, 2.5, analytic}, sigmas, log_prior)};
  const Warp& warp = mesh.frame.warp;
  if (warp.width == 0 || data.piled() > 0) return prior;
  // The drift need not fade where b does, so a constant of spread σ / 10 is added to a itself.
  // Beside a floor nothing would measure it.
  const VectorXd constant =
      mesh.knots.unaryExpr([&](double xi) { return 0.1 / gain(warp, from_warped(warp, xi)); });
  for (Candidate& candidate : prior.candidates) {
    candidate.root.conservativeResize(Eigen::NoChange, candidate.root.cols() + 1);
    candidate.root.rightCols<1>() = constant;
  }
  return prior;
}

// Nearly flat in b itself, about any rough level. Flat in log b, it would let b sink without end
// where noise hides it.
Prior constant_diffusion_prior(double level) {
  constexpr double spread = 6;
  return {{}, level + spread * spread / 2, spread};
}

Prior diffusion_prior(const Mesh& mesh, double level, const std::optional<Matern>& given) {
  const ArrayXd sigmas = geometric(0.01, 30, 1.7, 20);
  // Peaks where b changes by a factor of about two over the data, and leans to short scales: a
  // strong drift can hide a rise of b, which a short recording must not then rule out.
  const auto log_prior = [](double length, double sigma) {
    const double size = std::log(sigma / (1.2 * std::max(1.0, 2 * length)));
    return -0.3 * std::log(length) + std::min(3 * size, -1.5 * size);
  };
  Prior prior = constant_diffusion_prior(level);
  prior.candidates = combine(mesh, given, {1.5, 3.5}, sigmas, log_prior);
  if ((given && given->sigma) || mesh.frame.warp.width > 0) return prior;
  // A constant b is common, and gets a share of its own.
  constexpr double constant_share = 0.02;
  Candidate constant =
      make_candidate(mesh.knots, prior.candidates.back().nu, prior.candidates.front().lengthscale);
  constant.sigmas = ArrayXd::Constant(1, 1e-4);
  constant.log_priors = ArrayXd::Constant(1, std::log(constant_share));
  for (Candidate& candidate : prior.candidates) candidate.log_priors += std::log1p(-constant_share);
  prior.candidates.push_back(constant);
  return prior;
}

}  // namespace driftgp::detail
