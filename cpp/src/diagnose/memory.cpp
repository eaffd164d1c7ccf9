#include "diagnose/memory.hpp"

#include <algorithm>
#include <cmath>

#include "diagnose/signatures.hpp"

namespace driftgp::detail {
namespace {

/// Of the width of a forecast. Too narrow by these factors, a 90% interval covers 86% and 73%.
const Limits forecast_limits{std::log(1.1), std::log(1.5), beyond_chance, true};
/// The least departures that are findings: in the log of the growth of the squared errors, and in
/// the slope of the increments against their predictions.
constexpr double growth_that_matters = 0.2, slope_that_matters = 0.15;
/// An excess autocorrelation from this size on is put down to a filter or to an oscillation.
constexpr double strong_excess = 0.15;

}  // namespace

Predictions::Predictions(const Twins& twins, std::size_t fewest_samples) {
  // A twin that is longer knows better how far a short recording can stray.
  const auto joint_error = [&](double own, double twin) {
    return std::hypot(std::max(own, twin * std::sqrt(twins.twin.count / twins.data.count)), twin);
  };
  for (std::size_t steps = 1; steps <= longest_horizon; steps *= 2) {
    const std::size_t samples = steps * twins.data.series.stride;
    if (samples < fewest_samples) continue;
    const auto [seen, seen_reach] = twins.data.predict_ahead(steps);
    const auto [due, due_reach] = twins.twin.predict_ahead(steps);
    if (!(seen.value > 0 && due.value > 0)) break;
    append(log_squares, samples, std::log(seen.value), std::log(due.value),
           joint_error(seen.error / seen.value, due.error / due.value));
    append(reaches, samples, seen_reach.value, due_reach.value,
           joint_error(seen_reach.error, due_reach.error));
  }
}

void check_horizons(Examination& exam, const Predictions& predictions) {
  const Comparison &logs = predictions.log_squares, &slopes = predictions.reaches;
  Comparison& spreads = exam.diagnosis.horizons;
  Comparison growth, reaches;
  for (std::size_t i = 1; i < logs.at.size(); ++i) {
    const double seen = logs.observed[i] - logs.observed[0],
                 due = logs.expected[i] - logs.expected[0];
    append(spreads, logs.at[i], std::exp(seen), std::exp(due), logs.error[i] * std::exp(due));
    append(growth, logs.at[i], seen, due, logs.error[i]);
    append(reaches, logs.at[i], slopes.observed[i], slopes.expected[i], slopes.error[i]);
  }
  if (const auto i = worst(growth, growth_that_matters)) {
    exam.add(Fault::memory, remark(Code::errors_grow, growth.at[*i],
                                   std::sqrt(spreads.observed[*i] / spreads.expected[*i])));
  } else if (const auto j = worst(reaches, slope_that_matters)) {
    exam.add(Fault::memory, remark(Code::drift_grows, reaches.at[*j],
                                   reaches.observed[*j] / reaches.expected[*j]));
  }
}

void check_autocorrelation(Examination& exam) {
  Comparison& table = exam.diagnosis.autocorrelation;
  const double power = sum_of_squares(exam.data.winsorized),
               due_power = sum_of_squares(exam.twin.winsorized);
  for (const std::size_t lag : {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128}) {
    if (8 * lag > exam.data.count) break;
    const Estimate seen = autocorrelation(exam.data.winsorized, lag, power),
                   due = autocorrelation(exam.twin.winsorized, lag, due_power);
    const double error = std::max(seen.error, 1 / std::sqrt(exam.data.count));
    append(table, lag * exam.fit.lag, seen.value, due.value, std::hypot(error, due.error));
  }
  constexpr double matters = 0.05;
  const auto entry = worst(table, matters);
  // Curves that are far off correlate the residuals of any recording.
  if (!entry || (!exam.scales_agree() && !has_momentum(exam.data.series))) return;
  const auto excess = [&](std::size_t i) { return table.observed[i] - table.expected[i]; };
  // A negative first lag alone is the mark of measurement noise, not of a swing.
  std::size_t peak = 0, trough = table.at.size() - 1;
  for (std::size_t i = 1; i < table.at.size(); ++i) {
    if (excess(i) > excess(peak)) peak = i;
    if (excess(i) < excess(trough)) trough = i;
  }
  const auto strong = [&](std::size_t i) {
    return std::abs(excess(i)) > std::max(strong_excess, 3 * table.error[i]);
  };
  if (table.observed[0] > 0 && excess(0) > 0 && strong(0)) {
    if (!exam.has(Fault::smoothed))
      exam.diagnosis.findings.push_back(explain_smoothness(exam.data));
  } else if (excess(peak) * excess(trough) < 0 && strong(peak) && strong(trough)) {
    exam.diagnosis.findings.push_back(oscillation(table.observed[peak], table.at[peak],
                                                  table.observed[trough], table.at[trough]));
  }

  exam.add(Fault::autocorrelation,
           remark(Code::correlated_residuals, table.observed[*entry], table.at[*entry],
                  std::round(100 * table.expected[*entry]) / 100,
                  *entry == 0 && excess(0) < 0 && table.observed[0] < 0));
}

void judge_forecasts(Examination& exam, const Predictions& near, std::vector<Departure> departures,
                     const std::optional<Departure>& tails) {
  Verdict& verdict = exam.diagnosis.forecasts;
  verdict = cannot_tell(remark(Code::few_increments, exam.data.count));
  Departure agreement;
  bool confirmed = true;
  const auto weigh = [&](const Comparison& logs, const Residuals& examined) {
    for (std::size_t i = 0; i < logs.at.size(); ++i) {
      const double excess = (logs.observed[i] - logs.expected[i]) / 2;
      Departure departure{std::abs(excess), logs.error[i] / 2,
                          remark(Code::forecasts_differ, logs.at[i], std::exp(excess))};
      if ((confirmed &= forecast_limits.confirm(departure))) {
        agreement.size = std::max(agreement.size, departure.size);
        agreement.reason =
            remark(Code::forecasts_agree, logs.at[i], 100 * std::expm1(agreement.size));
        verdict = forecast_limits.verdict(Trust::holds, agreement);
      }
      // The error of a fit to other data does not shrink with the horizon's own.
      const double own_error = std::sqrt((exam.inflation(examined) - 1) / (2 * examined.count));
      departure.error = std::hypot(departure.error, own_error);
      departures.push_back(std::move(departure));
    }
  };
  weigh(near.log_squares, exam.data);
  if (&exam.wide != &exam.fine && !near.log_squares.at.empty())
    weigh(Predictions(exam.wide, 2 * near.log_squares.at.back()).log_squares, exam.wide.data);

  if (const auto contradiction = forecast_limits.contradict(departures))
    verdict = *contradiction;
  else if (tails)
    verdict = forecast_limits.verdict(Trust::roughly, *tails);
}

}  // namespace driftgp::detail
