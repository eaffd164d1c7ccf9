#include "simulate/stepper.hpp"

#include <numbers>

#include "support/circle.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

/// The factors by which a substep that fails is shortened, and one with room to spare lengthened.
constexpr double shrinkage = 0.7, growth = 1.4;
/// The shares of their limits under which the changes of a and of b leave room for that growth.
constexpr double drift_room = 0.6, noise_room = 0.7;
/// A substep may be stretched by this factor, so that no sliver of the step is left.
constexpr double slack = 1.1;
constexpr std::uint64_t substeps_per_report = 1 << 14;

}  // namespace

Stepper::Stepper(Field field, Accuracy accuracy, const Execution& execution)
    : field_(std::move(field)), accuracy_(accuracy), execution_(execution) {}

Stepper::Stepper(const Fit& fit, Accuracy accuracy, const Execution& execution)
    : Stepper(Field(fit.drift, fit.diffusion, 1e-3, fit.domain.low), accuracy, execution) {
  walls_ = fit.domain;
  period_ = fit.period;
  field_.lay_table(fit.domain);
}

double Stepper::fold(double x) const {
  if (period_) return wrapped(x, walls_.low, *period_);
  const double folded = walls_.low + std::abs(std::remainder(x - walls_.low, 2 * width(walls_)));
  return std::min(folded, walls_.high);
}

/// What is known of a substep before its noise is drawn.
struct Stepper::Substep {
  Substep(Stepper& stepper, double start, Coefficients here, double length, bool is_short)
      : x(start), h(length), root(std::sqrt(h)), push(here.a * h), spread(here.b * root) {
    const auto [a, b] = here;
    const Coefficients up = stepper.at(x + 4 * push + 2 * spread),
                       down = stepper.at(x + 4 * push - 2 * spread);
    const double tolerance = stepper.accuracy_.tolerance;
    drift_change = std::max(std::abs(up.a - a), std::abs(down.a - a)) * h;
    drift_limit = 2 * tolerance * std::abs(spread) + 1e-15 * std::abs(x) +
                  (is_short ? 2.1 : 4 * tolerance) * std::abs(push);
    // Probes a turn away would see no change.
    if (stepper.period_ && std::abs(push) > *stepper.period_ / 32) drift_change = infinity;
    // The curvature of b shapes the tails of a step, so it is held to a stricter limit.
    slope = up.b - down.b, curvature = up.b + down.b - 2 * b;
    noise_change = std::max(std::abs(slope) / 2, 3 * std::abs(curvature)) * root;
    noise_limit = 0.25 * (std::abs(spread) + std::abs(push));
  }

  bool resolves_drift() const { return drift_change <= drift_limit; }
  bool resolves_noise() const { return noise_change <= noise_limit; }

  /// x′ - x for the standard normal z, before any reflection.
  double move(Stepper& stepper, double z) const {
    const double noise_terms = root * (curvature * z / 16 + slope * (z * z - 1) / 8);
    return spread * z + (push / 2 + (resolves_noise() ? noise_terms : 0)) +
           stepper.at(x + spread * z + push).a * (h / 2);
  }

  double x, h, root, push, spread;
  double slope, curvature;  ///< Differences of b over the probes.
  double drift_change, drift_limit, noise_change, noise_limit;
};

// By the three-point rule of Gauss and Hermite.
std::optional<Stepper::Expansion> Stepper::expansion(double x, double h) {
  const Substep substep(*this, x, at(x), h, false);
  if (!substep.resolves_drift() || !substep.resolves_noise()) return {};
  constexpr double node = std::numbers::sqrt3;
  const double down = substep.move(*this, -node), none = substep.move(*this, 0),
               up = substep.move(*this, node);
  const double skew = (down + up - 2 * none) / 6;
  return Expansion{none + skew, (up - down) / (2 * node), skew};
}

[[gnu::flatten]] std::optional<double> Stepper::advance(double x, double dt, Random& random) {
  // No substep resolves a jump or a zero of b, or a jump of a without noise. From this length
  // down, they are stepped over.
  const double short_enough = dt * 0x1p-12, finest = dt * accuracy_.finest;
  // Substeps grow from a short one, so that no feature of a or b is leapt unseen.
  double wanted = std::max(substep_ > 0 ? substep_ : short_enough, finest);
  Coefficients here = field_(x);
  for (double left = dt; left > 0;) {
    if (++substeps_ % substeps_per_report == 0) report_progress(execution_, progress);
    const double h = left < slack * wanted ? left : wanted;
    const bool is_short = h <= short_enough;
    const Substep substep(*this, x, here, h, is_short);
    if (!substep.resolves_drift() || !(substep.resolves_noise() || is_short)) {
      if (h > slack * finest) {
        wanted = std::max(shrinkage * h, finest);
        continue;
      }
      if (!accuracy_.forgiving) return {};
    } else if (h >= wanted && substep.drift_change <= drift_room * substep.drift_limit &&
               (substep.noise_change <= noise_room * substep.noise_limit ||
                growth * h <= short_enough)) {
      wanted = growth * h;
    }

    x += substep.move(*this, random.normal());
    if (x < walls_.low || x > walls_.high) x = fold(x);
    here = field_(x);
    x = field_.visit(x);
    left -= h;
  }
  substep_ = wanted;
  return x;
}

}  // namespace driftgp::detail
