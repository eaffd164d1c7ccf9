#include "diagnose/breaks.hpp"

#include <algorithm>
#include <cmath>

namespace driftgp::detail {
namespace {

constexpr std::size_t periods = 40;
using ByBand = std::array<RunningMean, Residuals::bands>;

/// The variance of a long sum of the values in each band, for each value summed.
std::array<double, Residuals::bands> sum_variances(const Residuals& residuals,
                                                   std::span<const float> values, Series::Part part,
                                                   const ByBand& whole, double least) {
  constexpr std::size_t batch_size = 32;
  std::array<double, Residuals::bands> variances{};
  std::array<double, Residuals::bands> means;
  std::ranges::transform(whole, means.begin(), &RunningMean::mean);
  for (std::size_t first = part.first; first < part.last; first += batch_size) {
    std::array<double, Residuals::bands> sums{};
    for (std::size_t i = first; i < std::min(first + batch_size, part.last); ++i) {
      if (residuals.series.linked(i))
        sums[residuals.band[i]] += values[i] - means[residuals.band[i]];
    }
    for (std::size_t b = 0; b < sums.size(); ++b) variances[b] += sums[b] * sums[b];
  }
  for (std::size_t b = 0; b < variances.size(); ++b)
    variances[b] =
        std::max(variances[b] / std::max(whole[b].count, 1.), least * whole[b].variance());
  return variances;
}

/// The χ² for each degree of freedom of the periods about their own side's mean in each band.
/// `totals` holds the sums up to the start of each period and to the end of the last.
double unrest(std::span<const ByBand> totals, std::size_t split,
              const std::array<double, Residuals::bands>& variances) {
  double chi_square = 0, freedom = 0;
  for (const auto side : {totals.first(split + 1), totals.subspan(split)}) {
    for (std::size_t b = 0; b < Residuals::bands; ++b) {
      const double count = side.back()[b].count - side.front()[b].count;
      if (!(count > 0 && variances[b] > 0)) continue;
      const double mean = (side.back()[b].sum - side.front()[b].sum) / count;
      for (std::size_t period = 1; period < side.size(); ++period) {
        const double n = side[period][b].count - side[period - 1][b].count;
        const double excess = side[period][b].sum - side[period - 1][b].sum - n * mean;
        if (n > 0) chi_square += excess * excess / (n * variances[b]), ++freedom;
      }
      --freedom;
    }
  }
  return std::max(chi_square / std::max(freedom, 1.), 1.);
}

}  // namespace

// In each band, U = Σ (value - the band's mean) before the split has variance σ² n₁ n₂ / n. Summed
// over groups of bands, U² / Var U is χ², and its largest value over the splits is the statistic.
Break find_break(const Residuals& residuals, std::span<const float> values, Series::Part part,
                 std::size_t tries, double least_variance) {
  struct Grouping {
    std::size_t bands;
    double threshold;
  };
  constexpr std::array groupings{Grouping{8, 14}, Grouping{4, 17}, Grouping{2, 22},
                                 Grouping{1, 30}};

  ByBand whole{};
  std::vector<ByBand> totals;
  std::vector<std::size_t> starts;
  const Series& series = residuals.series;
  const std::size_t count = series.increments(part.first, part.last);
  for (std::size_t first = part.first, seen = 0; seen < count;) {
    totals.push_back(whole), starts.push_back(first);
    const std::size_t due = std::max(seen + 1, (totals.size() * count + periods - 1) / periods);
    for (const std::size_t last = series.after(first, due - seen); first < last; ++first)
      if (series.linked(first)) whole[residuals.band[first]].add(values[first]);
    seen = due;
  }
  totals.push_back(whole);
  const auto variances = sum_variances(residuals, values, part, whole, least_variance);

  Break best;
  constexpr std::size_t trimmed = periods / 10;
  for (std::size_t split = trimmed; split + trimmed < totals.size(); ++split) {
    const ByBand& before = totals[split];
    for (const auto [width, threshold] : groupings) {
      double chi_square = 0, squared_sizes = 0, weights = 0;
      for (std::size_t first = 0; first < Residuals::bands; first += width) {
        double u = 0, variance = 0, weight = 0;
        for (std::size_t b = first; b < first + width; ++b) {
          const double n = whole[b].count, n1 = before[b].count;
          if (std::min(n1, n - n1) < 5) continue;
          u += before[b].sum - n1 * whole[b].mean();
          weight += n1 * (n - n1) / n;
          variance += variances[b] * n1 * (n - n1) / n;
        }
        if (!(variance > 0)) continue;
        chi_square += u * u / variance;
        squared_sizes += u * u / weight;
        weights += weight;
      }
      // The tail of χ² falls as exp(-χ² / 2).
      const double evidence = chi_square / (threshold + 2 * std::log(tries));
      if (evidence > best.evidence)
        best = {evidence, starts[split], std::sqrt(squared_sizes / weights),
                unrest(totals, split, variances)};
    }
  }
  return best;
}

// An analysis of variance on batch means. The cube root of F is about normal (Paulson, 1942).
double spread_between_recordings(const Residuals& residuals, std::span<const float> values) {
  constexpr std::size_t most_batches = 16, shortest_batch = 8;
  constexpr double least_f = 1.5;  // Short memory within batches moves F by less than this.
  ByBand by_band{};
  for (std::size_t i = 0; i < values.size(); ++i)
    if (residuals.series.linked(i)) by_band[residuals.band[i]].add(values[i]);

  double between = 0, within = 0, recordings = 0, batches = 0, total = 0;
  for (const Series::Part& part : residuals.series.parts) {
    const std::size_t size = part.last - part.first;
    std::vector<RunningMean> means(std::clamp<std::size_t>(size / shortest_batch, 2, most_batches));
    RunningMean all;
    for (std::size_t i = part.first; i < part.last; ++i) {
      if (!residuals.series.linked(i)) continue;
      const double value = values[i] - by_band[residuals.band[i]].mean();
      means[(i - part.first) * means.size() / size].add(value), all.add(value);
    }
    for (const RunningMean& batch : means)
      within += batch.count * std::pow(batch.mean() - all.mean(), 2), batches += batch.count > 0;
    between += all.count * all.mean() * all.mean();
    recordings += all.count > 0, total += all.count;
  }
  if (recordings < 2 || batches <= recordings || !(within > 0)) return 0;
  between /= recordings - 1, within /= batches - recordings;
  const double root = std::cbrt(between / within);
  const double above = 2 / (9 * (recordings - 1)), below = 2 / (9 * (batches - recordings));
  const double z = ((1 - below) * root - (1 - above)) / std::sqrt(above + below * root * root);
  if (z < beyond_chance || between < least_f * within) return 0;
  return std::sqrt((between - within) * recordings / total);
}

}  // namespace driftgp::detail
