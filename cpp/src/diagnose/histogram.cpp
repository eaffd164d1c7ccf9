#include "diagnose/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "answers/landscape.hpp"
#include "diagnose/sums.hpp"
#include "diagnose/verdict.hpp"
#include "driftgp/answers.hpp"
#include "process/resolvent.hpp"
#include "support/normal.hpp"

namespace driftgp::detail {
namespace {

/// Of the largest gap between two distribution functions. 0.05 shifts the odds of two equal states
/// by 0.2 kT, and 0.2 loses a state that matters.
constexpr Limits landscape_limits{0.05, 0.2, 3, false};

constexpr std::size_t bin_count = 40, density_draws = 1 << 13;
/// Fibonacci numbers: quantiles that are taken this far apart, cyclically, spread most evenly.
constexpr std::size_t normal_count = 233, normal_stride = 144;
/// The histogram's own error comes from this many successive blocks of the samples.
constexpr std::size_t block_count = 8;

using Values = std::vector<double>;

/// Edges spread half by rank and half by width. Each lies midway between two values of the data,
/// so that a lattice or a pile fills its bin as a smooth density would.
Values bin_edges(std::span<const double> sorted) {
  const double range = sorted.back() - sorted.front();
  Values edges;
  for (std::size_t i = 1, passed = 0; i < sorted.size(); ++i) {
    if (sorted[i] == sorted[i - 1]) continue;
    const double edge = std::midpoint(sorted[i - 1], sorted[i]);
    const std::size_t bin =
        bin_count * std::midpoint((edge - sorted.front()) / range, 1. * i / sorted.size());
    if (bin > passed || edges.empty()) edges.push_back(edge), passed = bin;
  }
  if (edges.empty()) edges.push_back(sorted.front());
  return edges;
}

/// The share of the values below each edge.
Values distribution(std::span<const double> x, std::span<const double> edges) {
  Values shares;
  for (const double edge : edges)
    shares.push_back(
        count_over(0, x.size(),
                   [=, values = x.data()](std::size_t i) { return values[i] < edge; }) /
        x.size());
  return shares;
}

/// Standard normal quantiles, in an order that gives any few neighbours a fair share of them.
const Values& even_normals() {
  static const Values normals = [] {
    Values all;
    for (std::size_t k = 0; k < normal_count; ++k) {
      const double level = (2. * (k * normal_stride % normal_count) + 1) / normal_count - 1;
      all.push_back(level == 0 ? 0 : std::copysign(normal_half_width(std::abs(level)), level));
    }
    return all;
  }();
  return normals;
}

/// Noise widens the histogram and exposure narrows it. The narrower side is blurred to match the
/// other, which unlike sharpening is stable: `sign` is 1 for the process, and -1 for a recording.
Values blurred(Values x, double sign, const Fit& fit, const Predictor& predictor) {
  if (sign > 0 ? fit.measurement_noise == 0 : fit.exposure == 0) return x;
  const Values& normals = even_normals();
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double variance = sign * predictor.sensor_variance(predictor.place(x[i]));
    if (variance > 0) x[i] = in_turn(fit, x[i] + std::sqrt(variance) * normals[i % normal_count]);
  }
  return x;
}

/// The stationary law, on a grid.
struct StationaryLaw {
  StationaryLaw(const Fit& fit, const std::vector<double>& its_grid)
      : grid(its_grid), below(grid.size()) {
    // The density in the middle of each cell, by integrating over its quarters.
    constexpr std::size_t parts = 4;
    Values x;
    for (std::size_t i = 0; i + 1 < grid.size(); ++i)
      for (double k = 0; k < parts; ++k) x.push_back(std::lerp(grid[i], grid[i + 1], k / parts));
    x.push_back(grid.back());
    const Curves curves(fit, x);
    Values log_p(x.size());
    log_density(fit, x, curves.a(), curves.b(), log_p.data());
    for (std::size_t i = 0; i + 1 < below.size(); ++i)
      below[i + 1] = below[i] + std::exp(log_p[parts * i + parts / 2]) * (grid[i + 1] - grid[i]);
    for (double& share : below) share /= below.back();
  }

  Values draws() const {
    Values x(density_draws);
    for (std::size_t i = 0, cell = 0; i < x.size(); ++i) {
      const double share = (i + 0.5) / x.size();
      while (below[cell + 1] < share) ++cell;
      x[i] = Place{cell, (share - below[cell]) / (below[cell + 1] - below[cell])}.of(grid.data());
    }
    return x;
  }

  /// The variance of the share of a time T that x spends in a range. For the centred indicator f it
  /// is about E[f (1 - T𝓛 / 2)⁻¹ f]: 2 / λT of each mode of rate λ, and all of a frozen one.
  double variance(Interval range, const Resolvent& half_the_time) const {
    const std::size_t last = below.size() - 1;
    const auto mass = [&](std::size_t i) {
      return (below[i + (i < last)] - below[i - (i > 0)]) / 2;
    };
    Values averaged(below.size());
    for (std::size_t i = 0; i <= last; ++i) averaged[i] = contains(range, grid[i]);
    half_the_time.solve(averaged.data());
    double mean = 0, square = 0;
    for (std::size_t i = 0; i <= last; ++i)
      if (contains(range, grid[i])) mean += mass(i), square += mass(i) * averaged[i];
    return std::max(square - mean * mean, 0.);
  }

  const std::vector<double>& grid;
  Values below;  ///< The distribution function.
};

/// The `distribution` of a recording, and its standard error as successive blocks show it.
struct Observed {
  Observed(std::span<const double> x, std::span<const double> edges) : shares(edges.size()) {
    std::vector<RunningMean> blocks(edges.size());
    for (std::size_t block = 0; block < block_count; ++block) {
      const std::size_t first = block * x.size() / block_count,
                        length = (block + 1) * x.size() / block_count - first;
      const Values below = distribution(x.subspan(first, length), edges);
      for (std::size_t k = 0; k < edges.size(); ++k)
        blocks[k].add(below[k]), shares[k] += below[k] * length / x.size();
    }
    for (const RunningMean& share : blocks)
      largest_error = std::max(largest_error, std::sqrt(share.variance() / (block_count - 1)));
  }

  Values shares;
  double largest_error = 0;
};

std::size_t widest_gap(const Values& first, const Values& second) {
  std::size_t widest = 0;
  for (std::size_t k = 1; k < first.size(); ++k)
    if (std::abs(first[k] - second[k]) > std::abs(first[widest] - second[widest])) widest = k;
  return widest;
}

}  // namespace

void judge_landscape(Examination& exam, const Crossings& bulk, const Execution& execution) {
  const Fit& fit = exam.fit;
  const Predictor& predictor = exam.wide.predictor;
  const Series& series = exam.wide.data.series;
  const StationaryLaw law(fit, predictor.grid());
  const auto in_doubt = [&] { return !potential(fit, {}, {}, execution).warnings.empty(); };
  const Values widened = fit.exposure > 0 ? blurred(series.x, -1, fit, predictor) : Values{};
  const Values& x = widened.empty() ? series.x : widened;
  const Values edges = bin_edges(widened.empty() ? exam.wide.ranked : quantiles(x, 2048));
  const Observed seen(x, edges);
  const Values& observed = seen.shares;
  const Values expected = distribution(blurred(law.draws(), 1, fit, predictor), edges);

  const double time = std::reduce(series.step.begin(), series.step.end());
  const double recordings = series.parts.size();
  const Stencil& rates = predictor.generator().whole;
  const std::size_t nodes = rates.below.size();
  const Resolvent half_the_time({rates.below.data(), nodes}, {rates.above.data(), nodes},
                                time / recordings / 2);
  const auto error = [&](Interval range, double share) {
    return std::sqrt(law.variance(range, half_the_time) / recordings +
                     share * (1 - share) / x.size());
  };
  double chance = 0;
  for (std::size_t k = 0; k < edges.size(); ++k) {
    chance = std::max(chance, error({-infinity, edges[k]}, expected[k]));
    if (k == 0) continue;
    const Interval bin{edges[k - 1], edges[k]};
    const double share = expected[k] - expected[k - 1];
    append(exam.diagnosis.density, std::midpoint(bin.low, bin.high),
           (observed[k] - observed[k - 1]) / width(bin), share / width(bin),
           error(bin, share) / width(bin));
  }

  const std::size_t k = widest_gap(observed, expected);
  const double gap = std::abs(observed[k] - expected[k]);
  const double scatter = seen.largest_error;
  // Recordings that start far from equilibrium have not the stationary histogram, but the twin's.
  const auto is_unsettled = [&] {
    const Values twin = distribution(blurred(exam.wide.twin_series.x, -1, fit, predictor), edges);
    return std::abs(observed[k] - twin[k]) < gap / 2;
  };
  const Departure mismatch{gap, chance * std::sqrt(exam.inflation(exam.wide.data)),
                           remark(Code::density_differs, edges[k], width(fit.support),
                                  100 * observed[k], 100 * expected[k])};
  const Departure agreement{
      gap, chance, remark(Code::density_agrees, 100 * gap, 200 * chance, exam.drift_changes())};
  // Blocks that differ more than the fit allows leave the landscape less sure than its bands.
  const Departure unrest{2 * scatter, 1.5 * chance,
                         remark(Code::histogram_varies, 100 * gap, 200 * scatter, 200 * chance)};

  constexpr double fewest_crossings = 3;  // there and back, and there again
  const bool explored = std::max(bulk.counted, bulk.expected) >= fewest_crossings;
  const auto contradiction = landscape_limits.contradict({&mismatch, 1});
  Verdict& verdict = exam.diagnosis.landscape;
  if (explored && contradiction) {
    verdict = is_unsettled() ? cannot_tell(remark(Code::not_settled, 100 * gap)) : *contradiction;
  } else if (!explored) {
    verdict = cannot_tell(remark(in_doubt() ? Code::no_density : Code::not_explored));
  } else if (landscape_limits.contradict({&unrest, 1})) {
    verdict = landscape_limits.verdict(Trust::roughly, unrest);
  } else if (landscape_limits.confirm(agreement)) {
    verdict = landscape_limits.verdict(Trust::holds, agreement);
  } else if (in_doubt()) {
    verdict = cannot_tell(remark(Code::no_density));
  } else {
    verdict = cannot_tell(remark(Code::histogram_unsure, 100 * gap, 200 * chance));
  }
}

}  // namespace driftgp::detail
