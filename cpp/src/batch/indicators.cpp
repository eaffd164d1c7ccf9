#include "batch/indicators.hpp"

#include <cmath>
#include <complex>
#include <numbers>

#include "answers/rates.hpp"
#include "support/normal.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr std::size_t draw_count = 256;  // leaves 4% of error in the width of a band
constexpr std::uint64_t seed = 1;

/// `reduce(curve at x)`, which must be about normal. Its spread comes from whole draws, since the
/// errors of a curve at nearby points are correlated.
Estimate estimate(const Curve& curve, std::span<const double> x, auto&& reduce) {
  std::vector<double> values(draw_count * x.size());
  curve.value(x, std::span(values).first(x.size()), alone);
  const double centre = reduce(values.data());

  curve.sample(x, draw_count, seed, values, alone);
  double variance = 0;
  for (std::size_t draw = 0; draw < draw_count; ++draw)
    variance += std::pow(reduce(&values[draw * x.size()]) - centre, 2) / draw_count;
  return {centre, std::sqrt(variance)};
}

/// The mean over time of `of_bin(i)`.
auto over_bins(const Fit& fit, auto&& of_bin) {
  decltype(of_bin(0)) sum{};
  double time = 0;
  for (std::size_t i = 0; i < fit.bins.size(); ++i)
    sum += fit.bins[i].time * of_bin(i), time += fit.bins[i].time;
  return sum / time;
}

}  // namespace

double mean_state(const Fit& fit) {
  if (!fit.period) return over_bins(fit, [&](std::size_t i) { return fit.bins[i].x; });
  const double radian = *fit.period / (2 * std::numbers::pi);
  const auto point = [&](std::size_t i) { return std::polar(1., fit.bins[i].x / radian); };
  return in_turn(fit, radian * std::arg(over_bins(fit, point)));
}

Estimate mean_rate(const Fit& fit) {
  return estimate(fit.drift, edges_of(fit.bins),
                  [&](const double* a) { return mean_restoring_rate(fit.bins, a); });
}

Estimate log_diffusion(const Fit& fit) {
  std::vector<double> centres;
  for (const Bin& bin : fit.bins) centres.push_back(bin.x);
  return estimate(fit.diffusion, centres, [&](const double* b) {
    return std::log(over_bins(fit, [&](std::size_t i) { return b[i] * b[i]; })) / 2;
  });
}

Band band_of(Estimate estimate, double level) {
  const double margin = normal_half_width(level) * estimate.error;
  return {estimate.value, estimate.value - margin, estimate.value + margin};
}

Band exponential_of(Band band) {
  return {std::exp(band.value), std::exp(band.low), std::exp(band.high)};
}

}  // namespace driftgp::detail

driftgp::Features driftgp::features(const Fit& fit, double level) {
  using namespace detail;
  validate(fit);
  return {mean_state(fit), band_of(mean_rate(fit), level),
          exponential_of(band_of(log_diffusion(fit), level))};
}
