#include "diagnose/crossings.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "diagnose/verdict.hpp"
#include "support/dispatch.hpp"

namespace driftgp::detail {
namespace {

/// Times within a quarter serve most uses, and times off by a factor of two mislead.
const Limits time_limits{std::log(1.25), std::log(2.), 3, true};

/// The percentage of the samples beyond each level. The outer levels reach a rarely held state.
constexpr std::array<std::size_t, 3> percentages{25, 10, 2};
constexpr std::size_t bulk = 1;

/// Values of x at evenly spaced ranks. An angle is cut open where it is seen least.
std::vector<double> ranked(const Twins& twins) {
  const Series& series = twins.data.series;
  std::vector<double> levels = twins.ranked;
  if (!series.period) return levels;
  const std::size_t count = levels.size();
  for (std::size_t i = 0; i < count; ++i) levels.push_back(levels[i] + *series.period);
  constexpr std::size_t reach = 80;  // ranks over which the density is taken
  std::size_t sparsest = 0;
  for (std::size_t i = 1; i < count; ++i)
    if (levels[i + reach] - levels[i] > levels[sparsest + reach] - levels[sparsest]) sparsest = i;
  const auto first = levels.begin() + (sparsest + reach / 2) % count;
  return {first, first + count};
}

/// Each level lies midway to the next value inwards, and so never on a lattice or a pile.
Interval levels_beyond(std::span<const double> ranks, std::size_t percentage) {
  const std::size_t tail = ranks.size() * percentage / 100;
  const double low = ranks[tail], high = ranks[ranks.size() - 1 - tail];
  if (low == high) return {low, high};
  const double above = *std::ranges::upper_bound(ranks, low);
  const double below = *(std::ranges::lower_bound(ranks, high) - 1);
  return {std::midpoint(low, above), std::midpoint(below, high)};
}

}  // namespace

double count_crossings(const Residuals& residuals, Series::Part part, Interval levels,
                       std::size_t skip) {
  // Level k lies between cells k - 1 and k, so the level last met is an edge of the present cell.
  const auto count_with = [&, x = residuals.path()](auto cell) {
    std::int64_t count = 0;
    for (std::size_t i = part.first, last; i < part.last; i = last + 1) {
      last = residuals.end_of_run(i);
      const std::int64_t start = cell(x[i]);
      while (i <= last && cell(x[i]) == start) i += skip;
      if (i > last) continue;
      for (std::int64_t met = start + (cell(x[i]) > start); i <= last; i += skip) {
        const std::int64_t here = cell(x[i]), next = std::min(std::max(met, here), here + 1);
        count += std::abs(next - met), met = next;
      }
    }
    return count;
  };
  const std::optional<double> period = residuals.series.period;
  return dispatch([&](auto) {
    if (!period) return count_with([=](double x) { return (x > levels.low) + (x >= levels.high); });
    return count_with([=, density = 1 / *period](double x) {
      return static_cast<std::int64_t>(std::floor((x - levels.low) * density) +
                                       std::floor((x - levels.high) * density));
    });
  });
}

// The count goes as the speed of the process to a power, its elasticity. That is 1 for rare
// passages and 0 once the sensor's noise or a long step makes the crossings. Every second sample of
// the twin is a process twice as fast, which measures it.
Crossings judge_time_scale(Examination& exam) {
  constexpr double least_elasticity = 0.4;
  const Residuals &data = exam.wide.data, &twin = exam.wide.twin;
  const double share = data.count / twin.count;
  const double variance = exam.inflation(data) + share, span = width(exam.fit.support);
  const auto is_allowed = [&](double size) {
    return size > time_limits.tolerable && size < 2 * exam.diffusion_doubt();
  };
  const std::vector<double> ranks = ranked(exam.wide);

  std::vector<Departure> departures;
  Verdict& verdict = exam.diagnosis.time_scale;
  for (const std::size_t percentage : percentages) {
    const Interval pair = levels_beyond(ranks, percentage);
    const double counted = count_crossings(data, data.series.whole(), pair);
    const double simulated = count_crossings(twin, twin.series.whole(), pair);
    const double expected = share * simulated;
    const double low = in_turn(exam.fit, pair.low), high = in_turn(exam.fit, pair.high);
    exam.diagnosis.crossings.push_back(
        {low, high, counted, expected, std::sqrt(variance * (counted + expected) / 2)});

    // The square root of a count has the variance ¼, which gives the error of the log ratio.
    const double seen = std::sqrt(counted + 0.5), due = std::sqrt(expected + 0.5);
    const double size = 2 * std::abs(std::log(seen / due));
    const double error = seen == due ? 1 / due : size / std::abs(seen - due) / 2;
    departures.push_back({size, error * std::sqrt(variance),
                          remark(Code::crossings_differ, low, high, span, counted, expected,
                                 counted > expected, is_allowed(size))});
    if (percentage != percentages[bulk]) continue;

    const double elasticity =
        1 + std::log2((count_crossings(twin, twin.series.whole(), pair, 2) + 1) / (simulated + 1));
    // A recording that agrees with a fit bears it out to its own error, whatever the fit's may be.
    Departure agreement{size, error * std::sqrt(1 + share) / std::min(elasticity, 1.)};
    agreement.reason = remark(Code::crossings_agree, low, high, span, counted, expected,
                              100 * std::expm1(agreement.bound()), exam.drift_changes());
    verdict = elasticity < least_elasticity ? cannot_tell(remark(Code::motion_unresolved))
              : time_limits.confirm(agreement)
                  ? time_limits.verdict(Trust::holds, agreement)
                  : cannot_tell(remark(Code::few_crossings, low, high, span, counted, expected));
  }
  // Where the motion is not resolved and the fit's bands say so, a difference shows nothing new.
  if (verdict.reason.code == "motion_unresolved")
    std::erase_if(departures, [&](const Departure& each) { return is_allowed(each.size); });
  verdict = time_limits.contradict(departures).value_or(verdict);
  return exam.diagnosis.crossings[bulk];
}

}  // namespace driftgp::detail
