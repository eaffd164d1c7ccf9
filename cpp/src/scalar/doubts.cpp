#include "scalar/doubts.hpp"

#include <cmath>

#include "support/message.hpp"

namespace driftgp::detail {
namespace {

constexpr double tolerable_inertia = 0.3;     ///< Motion blur alone gives a correlation of 0.25.
constexpr double tolerable_coarseness = 2.5;  ///< Of noise or rounding, in typical increments.

double two_places(double value) { return std::round(value * 100) / 100; }

std::optional<std::string> sign_of_no_sde(const Links& links, const Verdict& verdict) {
  if (links.show_inertia() && links.correlation > tolerable_inertia)
    return message("each increment carries on the one before (correlation ",
                   two_places(std::min(links.correlation, 1.0)),
                   "), as in a smoothed, interpolated or oscillating signal; try a larger lag");
  if (links.correlation < -0.5 - 3 * links.error)
    return message("increments turn back more than any noise could make them (correlation ",
                   two_places(std::max(links.correlation, -1.0)),
                   "), as in a fast oscillation; try a larger lag");
  if (!verdict.solved)
    return "no drift reproduces the mean increments, as with oscillations, jumps, or a step that "
           "is long beside the dynamics; try another lag, or sample faster";
  if (verdict.misfit > tolerable_misfit)
    return message("the mean increments stray from every smooth drift (chi-squared ",
                   two_places(verdict.misfit),
                   " a bin), as with oscillations, jumps, repeated data or a change over time; try "
                   "a larger lag "
                   "or shorter windows");
  return std::nullopt;
}

}  // namespace

std::optional<std::string> doubt(const Problem& problem, const Verdict& verdict) {
  const auto too_coarse = [&](const char* subject, double steps) {
    return message(subject, " about ", std::round(steps),
                   " times the typical increment, which hides most of the "
                   "motion and makes the curves unreliable; try lag=",
                   std::llround(problem.data.lag * steps * steps));
  };
  // Rounding makes the variance of small increments 0.8 · quantum · their size.
  const Pilot& pilot = problem.pilot;
  const double steps_in_quantum =
      0.8 * pilot.quantum * pilot.quantum / pilot.variance(pilot.median());
  if (steps_in_quantum > tolerable_coarseness &&
      problem.links.correlation < -2 * problem.links.error)
    return too_coarse("the values are rounded to", steps_in_quantum);

  const double excess = verdict.variance_ratio;
  if (std::holds_alternative<double>(problem.options.diffusion) &&
      problem.data.count >= 100 * problem.data.lag && (excess > 2 || excess < 0.5))
    return message(
        "the increments are ", excess > 1 ? "larger" : "smaller",
        " than the given diffusion makes them, by a factor of about ",
        two_places(std::sqrt(std::max(excess, 1 / excess))),
        "; check that it is b itself, in the units of x and dt, or let the fit learn it");

  if (const auto sign = sign_of_no_sde(problem.links, verdict))
    return message("no process dx = a(x) dt + b(x) dW explains this recording: ", *sign,
                   ". The curves are ",
                   verdict.solved ? "the best fit" : "those of the Euler scheme",
                   ", and describe the data only on average");
  if (verdict.noise_in_steps > tolerable_coarseness)
    return too_coarse("the measurement noise is", verdict.noise_in_steps);
  return std::nullopt;
}

std::string failure_to_converge(Scheme scheme, bool solved) {
  if (scheme == Scheme::kolmogorov)
    return "the iteration did not converge once its bands were widened for the misfit, so the "
           "curves are rough; try a larger lag, or shorter windows";
  return message(
      "the fit of b(x) did not converge under this scheme",
      scheme == Scheme::ito15 && !solved ? ", so b(x) is that of the Euler scheme" : "",
      ": the step may be too long for it; try scheme kolmogorov, or a constant diffusion");
}

}  // namespace driftgp::detail
