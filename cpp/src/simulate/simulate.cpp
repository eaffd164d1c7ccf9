#include "driftgp/simulate.hpp"

#include "answers/landscape.hpp"
#include "input/reading.hpp"
#include "simulate/leaper.hpp"
#include "simulate/stepper.hpp"
#include "support/message.hpp"
#include "support/parallel.hpp"

namespace driftgp {

using namespace detail;

namespace {

void check_start(double x0) {
  if (!std::isfinite(x0)) refuse("x0 must be finite, not ", x0);
}

double draw_from_data(const Fit& fit, Random& random) {
  double chosen = (fit.support.low + fit.support.high) / 2, seen = 0;
  for (const Bin& bin : fit.bins) {
    seen += bin.count;
    if (random.uniform() * seen <= bin.count) chosen = bin.x;
  }
  return chosen;
}

}  // namespace

void simulate(const Fit& fit, double dt, std::optional<double> x0, std::uint64_t seed,
              std::span<double> path, const Execution& execution) {
  check_step(dt);
  if (x0) check_start(*x0);
  validate(fit);
  if (path.empty()) return;
  Random random(seed, Stream::path);
  path[0] = x0 ? *x0 : draw_from_data(fit, random);
  double x = std::clamp(in_turn(fit, path[0]), fit.domain.low, fit.domain.high);

  // Substeps serve until they prove many. A step then spans many cells of a grid, which takes
  // over.
  constexpr std::uint64_t substeps_a_sample = 10, allowance = 500'000;
  Stepper stepper(fit, {.finest = 0x1p-12}, execution);
  const bool may_leap = Leaper::suits(fit, dt);
  std::size_t next = 1;
  for (; next < path.size(); ++next) {
    if (may_leap && stepper.substeps() >= allowance + substeps_a_sample * next) break;
    stepper.progress = static_cast<double>(next) / path.size();
    const std::optional<double> reached = stepper.advance(x, dt, random);
    if (!reached) break;
    path[next] = x = *reached;
  }
  if (next == path.size()) return;
  const Leaper leaper(fit, dt);
  for (; next < path.size(); ++next) {
    if (next % 65536 == 0) report_progress(execution, static_cast<double>(next) / path.size());
    path[next] = x = leaper.advance(x, random);
  }
}

void simulate(const std::function<double(double)>& drift,
              const std::function<double(double)>& diffusion, double dt, double x0,
              std::uint64_t seed, std::span<double> path, const Execution& execution) {
  check_step(dt);
  check_start(x0);
  if (path.empty()) return;
  Random random(seed, Stream::path);
  Stepper stepper(Field(std::cref(drift), std::cref(diffusion), 1e-6, x0), {}, execution);
  path[0] = x0;
  for (std::size_t next = 1; next < path.size(); ++next) {
    stepper.progress = static_cast<double>(next) / path.size();
    const std::optional<double> reached = stepper.advance(path[next - 1], dt, random);
    if (!reached) {
      refuse("the path cannot be followed past t = ", (next - 1) * dt, ", x = ", path[next - 1],
             ": it runs off to infinity, or the drift acts millions of times faster than dt");
    }
    path[next] = *reached;
  }
}

}  // namespace driftgp
