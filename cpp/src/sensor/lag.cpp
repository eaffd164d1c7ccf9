#include "sensor/lag.hpp"

#include <cmath>

namespace driftgp::detail {
namespace {

/// The errors of r² that are not chance: as a share of r², for each unit of memory lost, and as a
/// share of Var(y), for each unit of the squared change of its logarithm within a step.
constexpr double line_error = 0.3, uneven_error = 0.25;

using Step = LagChoice::Step;

/// Standard errors. With up to eight lags, chance passes this in under one recording of 100.
constexpr double chance = 3.4;
/// A change of b² by this share is not worth a longer lag, and one by the second is settled enough.
constexpr double negligible = 0.01, tolerable = 0.25;
/// A lag shows the dynamics while it keeps this share of the memory that one step does.
constexpr double least_memory = 0.45;

/// What one lag shows, in units of the variance of one step.
struct View {
  double excess, error;  ///< Of r² over its value at lag 1.
  double base, leverage;

  /// The variance of the process over the lag, if that is the excess.
  double process(double its_excess) const { return base - leverage * its_excess; }
};

View view(const Neighbours& seen, const Noise& reference, const Neighbours& first) {
  const ArrayXd unit =
      seen.x.unaryExpr([&](double x) { return first.place(x).of(first.variance.data()); });
  const ArrayXd noise = seen.x.unaryExpr([&](double x) {
    const Noise::Local here = reference.at(x);
    return here.variance - here.hidden;
  });
  // A zone that has forgotten where it was tells nothing.
  const ArrayXd weight =
      (seen.slope > least_memory * first.mean(first.slope)).select(seen.weight, 0);
  const ArrayXd design = seen.sensitivity * unit, shares = weight * design.square() + 1e-300;
  const auto mean = [&](const ArrayXd& values) { return (shares * values).sum() / shares.sum(); };
  // The longer the lag, the less well a straight line describes the next value.
  const double inexact = line_error * mean(noise / unit) * (1 - std::min(mean(seen.slope), 1.0));
  // Where b changes within a step, a few large increments make up the sums, and bias them.
  const Index pairs = seen.x.size() - 1;
  const ArrayXd rise = (seen.variance.tail(pairs) / seen.variance.head(pairs)).log() /
                       (seen.x.tail(pairs) - seen.x.head(pairs) + tie_distance);
  const double uneven =
      uneven_error *
      (seen.share.head(pairs) * (rise.square() * seen.variance.head(pairs)).min(1.0)).sum() *
      mean(seen.variance / unit);
  return {mean(seen.observed / design - noise / unit),
          std::sqrt(1 / shares.sum() + inexact * inexact + uneven * uneven),
          mean((seen.variance - noise * (1 + seen.sensitivity)) / unit),
          mean(1 + seen.sensitivity)};
}

/// The largest change of log b² from `from` to any of `others` that chance does not explain.
double departure(const Step& from, std::span<const Step> others) {
  double most = 0;
  for (const Step& other : others) {
    const auto [low, high] = std::minmax(other.diffusivity, from.diffusivity);
    most = std::max(most, std::log(high / (low + chance * std::hypot(other.error, from.error))));
  }
  return most;
}

std::vector<Step> climb(const Neighbours& first, std::span<const Readings> ladder, double quantum) {
  const Noise reference(first, first, quantum);
  View last = view(first, reference, first);
  const auto step = [](int lag, const View& at, double gain) {
    const double error = at.leverage * at.error;
    return Step{lag, gain * std::max(at.process(at.excess), error / 2), gain * error};
  };
  std::vector<Step> steps{step(1, last, 1)};
  double gain = 1;
  for (const Readings& rung : ladder) {
    const Neighbours seen(rung);
    const double memory = seen.mean(seen.slope) / first.mean(first.slope);
    const View now = view(seen, reference, first);
    if (!(memory > least_memory && now.error < 1e3)) break;
    // The variance grows as it would with r² unchanged or, where noise hides that, as for a
    // linear drift.
    const double before = last.process(last.excess), doubt = 3 * last.leverage * last.error;
    const double linear = 1 + std::min(memory, 1.0), hidden = 1 / (1 + std::pow(before / doubt, 4));
    const double growth = std::max(now.process(last.excess) / before, 0.2);
    gain /= std::lerp(growth, linear, hidden);
    steps.push_back(step(2 * steps.back().lag, now, gain));
    Step &shorter = steps.end()[-2], &longer = steps.back();
    longer.error = std::hypot(longer.error, std::max(1 - memory, hidden) * shorter.error);
    last = now;
  }
  return steps;
}

}  // namespace

LagChoice choose_lag(const Neighbours& first, std::span<const Readings> ladder, double quantum,
                     double clustering) {
  std::vector<Step> steps = climb(first, ladder, quantum);
  for (Step& step : steps) step.error *= std::sqrt(clustering);
  return choose_among(std::move(steps), first.correlation / first.error);
}

LagChoice choose_among(std::vector<Step> examined, double sensor_significance) {
  LagChoice choice{std::move(examined)};
  const std::span<const Step> steps = choice.steps;
  std::size_t passing = 0;
  while (departure(steps[passing], steps.subspan(passing + 1)) > negligible) ++passing;
  const auto apart = [&](std::size_t i, std::size_t j) {
    return std::log(steps[i].diffusivity / steps[std::min(j, steps.size() - 1)].diffusivity);
  };
  // A sensor that shows at all may have more memory than the next lags can prove.
  const auto unproven = [&](std::size_t i) {
    const double shown = 1 / (1 + std::pow(chance / sensor_significance, 4));
    return shown * std::hypot(apart(i, i + 1), apart(i, i + 2), 2 * negligible) / 2;
  };
  choice.spread = unproven(0);
  if (passing == 0) return choice;

  // The first lag that passes may only just do so, and a sensor's memory fades fast. But it may
  // also pass because the longer ones have lost their power.
  const std::size_t next = std::min(passing + 1, steps.size() - 1);
  const double change = std::abs(apart(next - 1, next));
  const double latest = departure(steps[passing - 1], steps.subspan(passing, 1));
  const bool confirmed = next > passing && change < tolerable &&
                         steps[next].error < tolerable * steps[next].diffusivity;
  choice.settled = confirmed || std::max(change, latest) < tolerable;
  const auto sharpest = std::ranges::min_element(
      steps, {}, [](const Step& step) { return step.error / step.diffusivity; });
  choice.chosen = !choice.settled ? sharpest - steps.begin() : confirmed ? next : passing;
  choice.spread = std::hypot(change / 2, unproven(choice.chosen));
  // A trend that has not ended may go further, so the band reaches somewhat beyond it.
  for (const Step& step : steps.first(choice.settled ? 0 : steps.size()))
    choice.spread =
        std::max(choice.spread, std::abs(std::log(step.diffusivity / sharpest->diffusivity)) / 1.5);
  return choice;
}

}  // namespace driftgp::detail
