#include "diagnose/twin.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "simulate/stepper.hpp"

namespace driftgp::detail {
namespace {

/// A twin this many times as long as the data adds 3% to the errors. The bounds are in samples.
constexpr std::size_t repeats = 16, shortest_twin = 8 * 1024, longest_twin = 48 * 1024;

/// Simulates the steps of a recording, at a bounded cost for each.
class Follower {
 public:
  // The differences that count are of several percent, so these substeps are fine enough.
  Follower(const Fit& fit, double long_step, const Execution& execution)
      : longest_ordinary_(2 * long_step),
        ordinary_(fit, {.tolerance = 0.3, .finest = 0x1p-5, .forgiving = true}, execution),
        patient_(fit, {.tolerance = 0.3, .finest = 0x1p-10, .forgiving = true}, execution) {}

  /// A rare long step goes in doubling pieces, until x has relaxed so often that the rest of it
  /// would change little.
  double advance(double x, double step, Random& random) {
    if (step <= longest_ordinary_) return *ordinary_.advance(x, step, random);
    const std::uint64_t last_substep = patient_.substeps() + 256;
    for (double piece = longest_ordinary_; step > 0 && patient_.substeps() < last_substep;
         step -= piece, piece *= 2)
      x = *patient_.advance(x, std::min(piece, step), random);
    return x;
  }

 private:
  double longest_ordinary_;
  Stepper ordinary_, patient_;
};

/// A twin that runs ahead of a transient recording is pressed against an open end of the domain,
/// which is no part of the system. Returns where that begins, or `none` if the drift is too weak.
double free_end(const Fit& fit, double data_end, double end, bool wall, double none) {
  constexpr double pressing = 10;  // how far the potential falls across the margin
  const double fall = 2 * fit.drift(end) * (end - data_end) / std::pow(fit.diffusion(end), 2);
  return !wall && fall > pressing ? std::midpoint(data_end, end) : none;
}

}  // namespace

Series simulate_twin(const Fit& fit, const Predictor& predictor, const Series& data,
                     const Execution& execution) {
  Follower follower(fit, data.long_step(), execution);
  Random random(0, Stream::twin);
  Series twin{.period = data.period, .stride = data.stride};
  double x = 0;
  // Given its two ends, the mean of a Brownian path over a time τ has the variance b²τ / 12.
  const auto exposed = [&](double step) {
    const double open = std::min(fit.exposure * fit.step, step);
    if (open < step) x = follower.advance(x, step - open, random);
    if (!(open > 0)) return x;
    const double start = std::exchange(x, follower.advance(x, open, random));
    const double move = fit.period ? shortest_way(x - start, *fit.period) : x - start;
    return start + move / 2 +
           predictor.diffusion(predictor.place(x)) * std::sqrt(open / 12) * random.normal();
  };
  do {
    for (std::size_t i = 0; i < data.size(); ++i) {
      const bool follows = i > 0 && data.linked(i - 1);
      if (!follows) x = std::clamp(data.x[i], fit.domain.low, fit.domain.high);
      const double mean = follows ? exposed(data.step[i - 1]) : x;
      twin.x.push_back(in_turn(fit, mean + fit.measurement_noise * random.normal()));
    }
    twin.step.insert(twin.step.end(), data.step.begin(), data.step.end());
  } while (twin.size() < std::clamp(repeats * data.size(), shortest_twin, longest_twin));
  const Interval free{free_end(fit, fit.support.low, fit.domain.low, fit.low_wall, -infinity),
                      free_end(fit, fit.support.high, fit.domain.high, fit.high_wall, infinity)};
  if (contains(free, median(data.x))) cut_outside(twin, free);
  return twin;
}

}  // namespace driftgp::detail
