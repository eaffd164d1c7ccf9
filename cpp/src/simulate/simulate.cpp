#include "driftgp/simulate.hpp"

#include <numeric>
#include <utility>

#include "answers/densities.hpp"
#include "input/reading.hpp"
#include "simulate/leaper.hpp"
#include "simulate/lockstep.hpp"
#include "support/dispatch.hpp"
#include "support/message.hpp"
#include "support/parallel.hpp"

namespace driftgp {

using namespace detail;

namespace {

/// The share of the samples close to an open end from which its reflection shapes the result.
constexpr double telling_share = 0.01;
/// Where a sample costs more substeps than this, it spans many cells of the Leaper's grid.
constexpr double dearest_lockstep = 48;
constexpr std::size_t samples_a_job = 1 << 17;

void check_start(double x0) {
  if (!std::isfinite(x0)) refuse("x0 must be finite, not ", x0);
}

double draw_from_data(const std::vector<Bin>& bins, Random& random) {
  double left = 0;
  for (const Bin& bin : bins) left += bin.count;
  left *= random.uniform();
  for (const Bin& bin : bins)
    if ((left -= bin.count) <= 0) return bin.x;
  return bins.back().x;
}

void check_request(const Fit& fit, double dt, std::optional<double> x0) {
  check_step(dt);
  if (x0) check_start(*x0);
  validate(fit);
}

double into_domain(const Fit& fit, double x) {
  return std::clamp(in_turn(fit, x), fit.domain.low, fit.domain.high);
}

/// The samples in the outer half of the margin at an open end.
double count_leaning(const Fit& fit, std::span<const double> samples) {
  if (fit.period) return 0;
  const double low = fit.low_wall ? -infinity : std::midpoint(fit.domain.low, fit.support.low);
  const double high = fit.high_wall ? infinity : std::midpoint(fit.domain.high, fit.support.high);
  return dispatch([=](auto) {
    std::size_t count = 0;
    for (const double x : samples) count += (x < low) | (x > high);
    return count;
  });
}

std::vector<std::string> warnings_for(const Fit& fit, double leaning, double samples) {
  if (!(leaning > telling_share * samples)) return {};
  return {message("the simulation runs beyond the data, which covers x from ",
                  position(fit, fit.support.low), " to ", position(fit, fit.support.high),
                  ", and is reflected just outside that range, as the system itself may not be")};
}

void follow(const Fit& fit, double dt, Random& random, std::span<double> path,
            const Execution& execution) {
  double x = into_domain(fit, path[0]);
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
  const double before = std::exchange(path[next - 1], x);
  Leaper(fit, dt).fill(path.subspan(next - 1), random,
                       stage_of(execution, next, path.size(), path.size()));
  path[next - 1] = before;
}

}  // namespace

std::vector<std::string> simulate(const Fit& fit, double dt, std::optional<double> x0,
                                  std::uint64_t seed, std::span<double> path,
                                  const Execution& execution) {
  check_request(fit, dt, x0);
  if (path.empty()) return {};
  Random random(seed, Stream::path);
  path[0] = x0 ? *x0 : draw_from_data(unforced_bins(fit), random);
  follow(fit, dt, random, path, execution);
  return warnings_for(fit, count_leaning(fit, path.subspan(1)), path.size() - 1);
}

std::vector<std::string> simulate(const Fit& fit, double dt, std::optional<double> x0,
                                  std::uint64_t seed, std::size_t count, std::span<double> paths,
                                  const Execution& execution) {
  check_request(fit, dt, x0);
  if (count == 0 ? !paths.empty() : paths.size() % count != 0)
    refuse("the output has ", paths.size(), " entries, which do not make ", count, " paths");
  if (paths.empty()) return {};
  const Lockstep lockstep(fit, dt);
  std::optional<Leaper> leaper;
  if (lockstep.cost() > dearest_lockstep && Leaper::suits(fit, dt)) leaper.emplace(fit, dt);

  const std::size_t length = paths.size() / count;
  const std::size_t rows_a_job = Lockstep::lanes * (1 + samples_a_job / Lockstep::lanes / length);
  std::vector<double> costs((count + rows_a_job - 1) / rows_a_job, 1.0), leaning(costs.size());
  const std::vector<Bin> bins = unforced_bins(fit);
  parallel_jobs(costs, execution, [&](std::size_t job, const Execution& share) {
    const std::size_t first = job * rows_a_job, rows = std::min(rows_a_job, count - first);
    const auto own = paths.subspan(first * length, rows * length);
    for (std::size_t row = 0; row < rows; ++row) {
      Random random(seed, Stream::starts, first + row);
      const auto path = own.subspan(row * length, length);
      path[0] = into_domain(fit, x0 ? *x0 : draw_from_data(bins, random));
      if (leaper) leaper->fill(path, random, share);
    }
    if (!leaper) lockstep.fill(own, length, seed, first, share);
    for (std::size_t row = 0; row < rows; ++row) {
      own[row * length] = x0.value_or(own[row * length]);
      leaning[job] += count_leaning(fit, own.subspan(row * length + 1, length - 1));
    }
  });
  return warnings_for(fit, std::reduce(leaning.begin(), leaning.end()), paths.size() - count);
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
