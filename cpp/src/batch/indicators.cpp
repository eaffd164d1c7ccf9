#include "batch/indicators.hpp"

#include <cmath>
#include <complex>
#include <numbers>

#include "answers/densities.hpp"
#include "driftgp/answers.hpp"
#include "support/normal.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr std::size_t draw_count = 256;  // leaves about 5% of error in the width of a band
constexpr std::uint64_t seed = 1;

/// The mean over time of `of_bin(i)`.
auto over_bins(const std::vector<Bin>& bins, auto&& of_bin) {
  decltype(of_bin(0)) sum{};
  double time = 0;
  for (std::size_t i = 0; i < bins.size(); ++i)
    sum += bins[i].time * of_bin(i), time += bins[i].time;
  return sum / time;
}

}  // namespace

double mean_state(const Fit& fit) {
  const std::vector<Bin> bins = unforced_bins(fit);
  if (!fit.period) return over_bins(bins, [&](std::size_t i) { return bins[i].x; });
  const double radian = *fit.period / (2 * std::numbers::pi);
  const auto point = [&](std::size_t i) { return std::polar(1., bins[i].x / radian); };
  return in_turn(fit, radian * std::arg(over_bins(bins, point)));
}

Estimate mean_rate(const Fit& fit) {
  const Uncertainty band{.draws = draw_count, .seed = seed};
  const Answer rate = restoring_rate(fit, band, alone);
  return {rate.value, width(rate.interval) / (2 * normal_half_width(band.level))};
}

Estimate log_diffusion(const Fit& fit) {
  const std::vector<Bin> bins = unforced_bins(fit);
  std::vector<double> centres;
  for (const Bin& bin : bins) centres.push_back(bin.x);
  const auto of_curve = [&](const double* b) {
    return std::log(over_bins(bins, [&](std::size_t i) { return b[i] * b[i]; })) / 2;
  };
  const double centre = of_curve(Curves(fit, centres).b());
  // Whole draws, since the errors of b at nearby points are correlated.
  std::vector<double> draws(draw_count * centres.size());
  fit.diffusion.sample(centres, draw_count, seed, draws, alone);
  double variance = 0;
  for (std::size_t row = 0; row < draws.size(); row += centres.size())
    variance += std::pow(of_curve(&draws[row]) - centre, 2) / draw_count;
  return {centre, std::sqrt(variance)};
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
