#include "diagnose/examination.hpp"

#include <algorithm>
#include <cmath>

#include "diagnose/crossings.hpp"
#include "diagnose/twin.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr std::size_t ranks = 2048, typical_values = 128;

/// Of the quantiles at all the ranks, those at the shares k / parts.
std::vector<double> thinned(std::span<const double> ranked, std::size_t parts) {
  std::vector<double> values;
  for (std::size_t k = 1; k < parts; ++k) values.push_back(ranked[k * ranks / parts - 1]);
  return values;
}

Interval durations(const Series& series) {
  const auto [shortest, longest] = series.steps();
  return {std::max(shortest, 0.01 * series.long_step), longest_horizon * longest};
}

/// Only the rare crossings of a slow recording need all the twin that they can get.
Stretches stretches_for(const Residuals& data, std::span<const double> ranked) {
  constexpr double plenty = 100;  // The bulk is then crossed several hundred times.
  const std::size_t tail = ranked.size() / 50;
  const Interval outer{ranked[tail], ranked[ranked.size() - 1 - tail]};
  return count_crossings(data, data.series.whole(), outer) >= plenty ? Stretches::half
                                                                     : Stretches::all;
}

}  // namespace

Twins::Twins(const Fit& fit, const Series& series, bool counts_crossings,
             const Execution& execution)
    : predictor(fit, durations(series)),
      ranked(quantiles(series.x, ranks)),
      edges(thinned(ranked, Residuals::bands)),
      data(series, predictor, edges),
      twin_series(simulate_twin(fit, predictor, series,
                                counts_crossings ? stretches_for(data, ranked) : Stretches::half,
                                thinned(ranked, typical_values), execution)),
      twin(twin_series, predictor, edges) {}

bool Examination::scales_agree() const {
  const double squares = data.mean_square / twin.mean_square;
  return std::abs(std::log2(data.scale / twin.scale)) < 1 || std::abs(std::log2(squares)) < 2;
}

bool Examination::has(Fault fault) const {
  return std::ranges::count(diagnosis.findings, fault, &Finding::fault);
}

bool Examination::drift_changes() const {
  return std::ranges::any_of(diagnosis.findings, [](const Finding& finding) {
    return finding.fault == Fault::change && finding.message.values.at("drift") != 0;
  });
}

void Examination::add(Fault fault, Remark message, Remark advice, bool allowed_for) {
  diagnosis.findings.push_back({fault, std::move(message), std::move(advice), allowed_for});
}

double Examination::inflation(const Residuals& examined) const {
  return 1 + examined.count * examined.series.stride / std::max<double>(fit.report.increments, 1);
}

double Examination::diffusion_doubt() const {
  if (known_doubt) return *known_doubt;
  constexpr std::size_t draws = 200;
  const std::vector<double>& x = fine.edges;
  std::vector<double> b(draws * x.size());
  fit.diffusion.sample(x, draws, 0, b, alone);
  RunningMean levels;
  for (std::size_t row = 0; row < b.size(); row += x.size()) {
    double level = 0;
    for (std::size_t i = 0; i < x.size(); ++i) level += 2 * std::log(b[row + i] / b[i]) / x.size();
    levels.add(level);
  }
  return known_doubt.emplace(std::sqrt(levels.variance()));
}

void append(Comparison& comparison, double at, double observed, double expected, double error) {
  comparison.at.push_back(at);
  comparison.observed.push_back(observed);
  comparison.expected.push_back(expected);
  comparison.error.push_back(error);
}

std::optional<std::size_t> worst(const Comparison& comparison, double matters) {
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < comparison.at.size(); ++i) {
    const double difference = std::abs(comparison.observed[i] - comparison.expected[i]);
    if (difference > std::max(matters, beyond_chance * comparison.error[i]))
      found = i, matters = difference;
  }
  return found;
}

}  // namespace driftgp::detail
