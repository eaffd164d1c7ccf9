#include "simulate/stepper.hpp"

#include "support/circle.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {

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

std::optional<double> Stepper::advance(double x, double dt, Random& random) {
  // No substep resolves a jump or a zero of b, or a jump of a without noise. From this length
  // down, they are stepped over.
  const double short_enough = dt * 0x1p-12, finest = dt * accuracy_.finest;
  // Substeps grow from a short one, so that no feature of a or b is leapt unseen.
  double wanted = std::max(substep_ > 0 ? substep_ : short_enough, finest);
  Coefficients here = field_(x);
  for (double left = dt; left > 0;) {
    if (++substeps_ % 16384 == 0) report_progress(execution_, progress);
    const double h = left < 1.1 * wanted ? left : wanted, root = std::sqrt(h);
    const auto [a, b] = here;
    const double push = a * h, spread = b * root;
    const Coefficients up = at(x + 4 * push + 2 * spread), down = at(x + 4 * push - 2 * spread);

    const bool is_short = h <= short_enough;
    const double drift_change = std::max(std::abs(up.a - a), std::abs(down.a - a)) * h;
    const double drift_limit = 2 * accuracy_.tolerance * std::abs(spread) + 1e-15 * std::abs(x) +
                               (is_short ? 2.1 : 4 * accuracy_.tolerance) * std::abs(push);
    // The curvature of b shapes the tails of a step, so it is held to a stricter limit.
    const double curvature = up.b + down.b - 2 * b;
    const double noise_change =
        std::max(std::abs(up.b - down.b) / 2, 3 * std::abs(curvature)) * root;
    const double noise_limit = 0.25 * (std::abs(spread) + std::abs(push));
    // Probes a turn away would see no change.
    const bool drift_resolved =
        drift_change <= drift_limit && !(period_ && std::abs(push) > *period_ / 32);
    const bool noise_resolved = noise_change <= noise_limit;
    if (!drift_resolved || !(noise_resolved || is_short)) {
      if (h > 1.1 * finest) {
        wanted = std::max(0.7 * h, finest);
        continue;
      }
      if (!accuracy_.forgiving) return {};
    } else if (h >= wanted && drift_change <= 0.6 * drift_limit &&
               (noise_change <= 0.7 * noise_limit || 1.4 * h <= short_enough)) {
      wanted = 1.4 * h;
    }

    const double z = random.normal();
    const double noise_terms = root * (curvature * z / 16 + (up.b - down.b) * (z * z - 1) / 8);
    const double diffused = x + spread * z;
    x = diffused + (push / 2 + (noise_resolved ? noise_terms : 0)) +
        at(diffused + push).a * (h / 2);
    if (x < walls_.low || x > walls_.high) x = fold(x);
    here = field_(x);
    x = field_.visit(x);
    left -= h;
  }
  substep_ = wanted;
  return x;
}

}  // namespace driftgp::detail
