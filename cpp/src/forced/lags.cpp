#include "forced/lags.hpp"

#include <cmath>

namespace driftgp::detail {
namespace {

constexpr double fewest_increments = 50;
constexpr int most_rounds = 6;
/// Newton's method ends with a step that changes D by less than the first share. No step before it
/// multiplies D by more than the others allow, since the equations are linear only nearby.
constexpr double last_rise = 0.1, least_factor = 0.3, greatest_factor = 3;
/// Neither noise nor blur can be all of an increment's variance.
constexpr double greatest_sensor_share = 0.98;
/// A lag shows the dynamics while twice that lag keeps this share of the memory that one step does.
constexpr double least_memory = 0.5;
/// The errors of the model have one sign over many rows, so two lags may differ by this many of
/// them.
constexpr double inexact_margin = 2;
/// Before the data, half of all sensors add nothing. The others add about one of these shares of
/// the variance of an increment.
constexpr std::array sensor_shares{0.0, 0.0, 0.0, 0.0, 0.02, 0.06, 0.2, 0.6};

Sensor with_variance(double r2, double diffusivity, const GivenSensor& known) {
  const Sensor certain = known.certain();
  const double more = r2 - certain.at(diffusivity);
  return {certain.noise + (known.variance ? 0 : std::max(more, 0.0)),
          certain.memory + (known.exposure ? 0 : std::max(-more, 0.0) / diffusivity)};
}

/// The r² and the level of D at which a lag and its double agree, by Newton's method. There
/// is a second root, with the memory of one step ρ turned into 1 - ρ, so the start matters.
struct Agreement {
  Agreement(const ForcedData& data, int lag, const Mesh& mesh, Iterate start)
      : iterate(std::move(start)) {
    for (int round = 0; round < most_rounds; ++round) {
      const Squares one(data.strides.at(lag), lag, mesh, iterate, false);
      const Squares two(data.strides.at(2 * lag), 2 * lag, mesh, iterate, false);
      const double ratio = two.by_level / one.by_level;
      const double leverage = two.by_noise - ratio * one.by_noise;
      const double change = (two.excess - ratio * one.excess) / leverage;
      const double rise = (one.excess - one.by_noise * change) / one.by_level;
      const double d = -one.by_memory / one.by_noise, before = iterate.sensor.at(d);
      // The two means share their chance, but for the products of neighbouring increments and for
      // the part by which their slopes differ.
      const double shared = one.dispersion / one.count * std::pow(1 + one.excess, 2);
      const double products =
          shared / (lag > 1 ? 1.5 : 2) * (1 + std::abs(one.by_noise * before) + one.forgotten);
      const double inexact = inexact_margin * two.inexact;
      const double its_error =
          std::sqrt(products + shared * std::pow(1 - ratio, 2) + inexact * inexact) /
          std::abs(leverage);
      const double rise_error =
          std::sqrt(shared + std::pow(one.by_noise * its_error, 2)) / one.by_level;
      if (round == 0) {
        diffusivity = d, half_square = (1 + one.excess) / one.by_noise;
        memory = 1 - one.unremembered, longer_memory = 1 - two.unremembered, count = two.count;
      }
      variance = before + change, error = its_error;
      root_error = level * std::abs(rise_error);
      // A step that is lost in its own error would only lead to where the equations are flat.
      const bool is_last = std::abs(rise) < std::max(last_rise, std::abs(rise_error));
      const double factor =
          is_last ? 1 + rise : std::clamp(1 + rise, least_factor, greatest_factor);
      root = level * factor;
      if (is_last) return;
      level = root;
      iterate.log_variance.array() += std::log(factor);
      iterate.sensor = with_variance(before + change * (factor - 1) / rise, d * factor, {});
    }
  }

  Iterate iterate;                      ///< Near the root.
  double variance, error;               ///< Of the sensor.
  double level = 1;                     ///< D of that iterate, over D at the start.
  double root, root_error;              ///< The same at the root.
  double diffusivity;                   ///< The typical D at the start.
  double half_square;                   ///< E y² / 2
  double memory, longer_memory, count;  ///< The last two are of the double lag.
};

bool has_pair(const ForcedData& data, int lag) { return data.strides.contains(2 * lag); }

}  // namespace

Sensor measure_sensor(const ForcedData& data, int lag, const Mesh& mesh, const Iterate& iterate,
                      const GivenSensor& known) {
  if ((known.variance && known.exposure) || !has_pair(data, lag)) return known.certain();
  const Agreement found(data, lag, mesh, iterate);
  const double d = found.diffusivity, certain = known.certain().at(d);
  const double seen = found.variance - certain;
  if (!std::isfinite(seen + found.error)) return known.certain();
  // Once a step forgets, noise cannot be told from motion, and the less of it is allowed for.
  const double whole = std::max(found.memory, 0.0) * found.half_square;
  double total = 0, mean = 0, square = 0;
  const double widest = std::hypot(found.error, sensor_shares.back() * whole);
  for (const double share : sensor_shares) {
    const double spread = std::hypot(found.error, share * whole);
    const double trust = std::pow(share * whole / spread, 2);
    const double weight =
        std::exp((std::pow(seen / widest, 2) - std::pow(seen / spread, 2)) / 2) / spread;
    total += weight, mean += weight * trust * seen;
    square += weight * trust * (trust * seen * seen + found.error * found.error);
  }
  mean /= total;
  const double most = greatest_sensor_share * found.half_square;
  Sensor sensor = with_variance(certain + std::clamp(mean, -most, most), d, known);
  sensor.error = std::sqrt(std::max(square / total - mean * mean, 0.0));
  return sensor;
}

LagChoice choose_forced_lag(const ForcedData& data, int longest, const Mesh& mesh,
                            Iterate& iterate) {
  std::vector<LagChoice::Step> steps;
  double significance = 0;
  double memory = 0, level = 1;
  std::vector<Iterate> roots{iterate};
  for (int lag = 1; lag <= longest && has_pair(data, lag); lag *= 2) {
    const Agreement at(data, lag, mesh, roots.back());
    if (lag == 1) significance = at.variance / at.error, memory = std::abs(at.memory);
    const bool shows_dynamics =
        at.count >= fewest_increments && at.longer_memory > least_memory * memory;
    if (!std::isfinite(at.root + at.root_error) || (lag > 1 && !shows_dynamics)) break;
    steps.push_back({lag, level * std::max(at.root, at.root_error / 2), level * at.root_error});
    roots.push_back(at.iterate), level *= at.level;
  }
  if (steps.empty()) return {{{1, 1, 0}}};
  LagChoice choice = choose_among(std::move(steps), significance);
  // Noise that drowns the steps leaves D to be measured at a longer lag.
  const auto error = [&](std::size_t i) {
    return choice.steps[i].error / choice.steps[i].diffusivity;
  };
  while (choice.chosen + 1 < choice.steps.size() && error(choice.chosen + 1) < error(choice.chosen))
    ++choice.chosen;
  if (choice.chosen > 0) iterate = roots[choice.chosen + 1];
  return choice;
}

}  // namespace driftgp::detail
