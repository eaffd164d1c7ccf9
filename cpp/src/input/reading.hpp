// Reads and checks recordings, a stretch at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "driftgp/recording.hpp"

namespace driftgp::detail {

/// Bounds on the range of x. With steps from 1e-50 to 1e50, sums of squared rates then neither
/// overflow nor underflow.
constexpr double least_spread = 1e-75, greatest_spread = 1e75;

/// `count` samples from `first` on as doubles, with NaN for masked and missing ones. Returns the
/// caller's own memory where it has that form already, and otherwise fills and returns `scratch`.
/// Infinite values pass: whoever meets one calls `refuse_infinite`.
const double* read_values(const Samples& samples, std::size_t first, std::size_t count,
                          std::optional<double> missing, double* scratch);

/// Calls `visit(first, values)` for successive stretches of the samples, as `read_values` gives
/// them.
void for_each_stretch(const Samples& samples, std::optional<double> missing, auto visit) {
  constexpr std::size_t stretch = 4096;
  double scratch[stretch];
  for (std::size_t first = 0; first < samples.size; first += stretch) {
    const std::size_t count = std::min(stretch, samples.size - first);
    visit(first, std::span(read_values(samples, first, count, missing, scratch), count));
  }
}

/// The same for the force on those samples. Throws InputError at an infinite one.
const double* read_force(const Recording& recording, std::size_t first, std::size_t count,
                         double* scratch);

/// A recording in which the samples whose force is unknown are gaps.
class KnownForces {
 public:
  explicit KnownForces(const Recording& given);

  Recording recording;

 private:
  std::unique_ptr<bool[]> mask_;
};

[[noreturn]] void refuse_infinite(std::size_t position);

/// The lag at which the samples are pooled.
inline std::size_t pooled_lag(const Sampling& sampling) { return sampling.lag.value_or(1); }

/// Whether two steps count as those of one regular clock, given the rounding of times.
inline bool is_same_step(double a, double b) { return std::abs(a - b) <= 1e-3 * b; }

void check_step(double dt);
void check_sampling(const Sampling& sampling);
/// Exactly one of dt and t, a positive step, finite and strictly increasing times, and a force of
/// the right length.
void check_clock(const Recording& recording);

}  // namespace driftgp::detail
