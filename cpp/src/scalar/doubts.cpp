#include "scalar/doubts.hpp"

#include <cmath>

#include "wording/remark.hpp"

namespace driftgp::detail {
namespace {

constexpr double tolerable_inertia = 0.3;     ///< Motion blur alone gives a correlation of 0.25.
constexpr double tolerable_coarseness = 2.5;  ///< Of noise or rounding, in typical increments.

std::optional<Remark> sign_of_no_sde(const Links& links, const Verdict& verdict) {
  if (links.show_inertia() && links.correlation > tolerable_inertia)
    return remark(Code::inertia, std::min(links.correlation, 1.0), !verdict.solved);
  if (links.correlation < -0.5 - 3 * links.error)
    return remark(Code::reversal, std::max(links.correlation, -1.0), !verdict.solved);
  if (!verdict.solved) return remark(Code::no_solution);
  if (verdict.misfit > tolerable_misfit) return remark(Code::rough_drift, verdict.misfit);
  return std::nullopt;
}

}  // namespace

std::optional<Remark> doubt(const Problem& problem, const Verdict& verdict) {
  const auto too_coarse = [&](Code code, double steps) {
    return remark(code, std::round(steps), std::round(problem.data.lag * steps * steps));
  };
  // Rounding makes the variance of small increments 0.8 · quantum · their size.
  const Pilot& pilot = problem.pilot;
  const double steps_in_quantum =
      0.8 * pilot.quantum * pilot.quantum / pilot.variance(pilot.median());
  if (steps_in_quantum > tolerable_coarseness &&
      problem.links.correlation < -2 * problem.links.error)
    return too_coarse(Code::coarse_rounding, steps_in_quantum);

  const double excess = verdict.variance_ratio;
  if (std::holds_alternative<double>(problem.options.diffusion) &&
      problem.data.count >= 100 * problem.data.lag && (excess > 2 || excess < 0.5))
    return remark(Code::wrong_given_diffusion, excess > 1, std::sqrt(std::max(excess, 1 / excess)));

  if (const auto sign = sign_of_no_sde(problem.links, verdict)) return sign;
  if (verdict.noise_in_steps > tolerable_coarseness)
    return too_coarse(Code::strong_noise, verdict.noise_in_steps);
  return std::nullopt;
}

Remark failure_to_converge(Scheme scheme, bool solved) {
  if (scheme == Scheme::kolmogorov) return remark(Code::not_converged);
  return remark(Code::diffusion_not_converged, scheme == Scheme::ito15 && !solved);
}

}  // namespace driftgp::detail
