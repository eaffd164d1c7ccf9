// What a fit says of the system: its states, its stationary law and its time scales.
//
// The process lives on `Fit::domain`, with reflecting ends or, if it has a period, on a circle.
// Values come from the median curves, and intervals from joint draws of a and b. An answer that
// does not exist is NaN. That, and an answer that rests on a region without data, is explained in
// its `warnings`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driftgp/execution.hpp"
#include "driftgp/fit.hpp"

namespace driftgp {

/// How an interval is found. The fixed seed makes an answer a function of the fit.
struct Uncertainty {
  double level = 0.95;
  std::size_t draws = 1000;
  std::uint64_t seed = 0;
};

/// A zero of the drift.
struct Equilibrium {
  double x = 0;
  Interval interval{};
  double slope = 0;  ///< a′(x); minus the restoring rate.
  Interval slope_interval{};
  bool stable = false;
  /// That the drift has the signs on either side that make this zero real.
  double probability = 0;
  std::vector<std::string> warnings{};
};

/// The zeros within the data, by position. Wiggles less probable than `min_probability` are
/// smoothed away, the weakest first, so stable and unstable zeros still alternate.
std::vector<Equilibrium> equilibria(const Fit&, double min_probability = 0.8,
                                    const Uncertainty& = {}, const Execution& = {});

/// A function at the points asked for. `low` and `high` are empty unless a band was asked for.
struct Profile {
  std::vector<double> value{}, low{}, high{};
  std::vector<std::string> warnings{};
};

/// The stationary density p ∝ exp(∫ 2a / b²) / b², which is zero outside the domain. That of a
/// phase allows for its net current.
Profile density(const Fit&, std::span<const double> x, const std::optional<Uncertainty>& = {},
                const Execution& = {});

/// -log p. Where there is no stationary density, it keeps its shape but its level means nothing.
Profile potential(const Fit&, std::span<const double> x, const std::optional<Uncertainty>& = {},
                  const Execution& = {});

/// A peak of the stationary density.
struct Well {
  double x = 0;
  Interval interval{};
  double mass = 0;  ///< The share of the time spent between the troughs on either side.
  Interval mass_interval{};
  double probability = 0;  ///< That the density is higher here than at both troughs.
};

struct Wells {
  std::vector<Well> wells{};  ///< By position. There are none without a stationary density.
  std::vector<std::string> warnings{};
};

/// The peaks within the data or on a wall. Those less probable than `min_probability` are merged
/// into their neighbours, the weakest first.
Wells wells(const Fit&, double min_probability = 0.8, const Uncertainty& = {},
            const Execution& = {});

/// A number with its central credible interval.
struct Answer {
  double value = 0;
  Interval interval{};
  std::vector<std::string> warnings{};
};
using PassageTime = Answer;

/// How far the potential rises above its value at `start` on the way to `target`, in units of kT. A
/// phase takes the lower way round. Throws InputError if either point lies outside the domain.
Answer barrier(const Fit&, double start, double target, const Uncertainty& = {},
               const Execution& = {});

/// The mean of -a′ over the data.
Answer restoring_rate(const Fit&, const Uncertainty& = {}, const Execution& = {});

/// One over the slowest rate at which the process forgets its start.
Answer relaxation_time(const Fit&, const Uncertainty& = {}, const Execution& = {});

/// The mean time that x takes from `start` to first reach `target`. Throws InputError if either
/// lies outside the domain. A phase may arrive either way round.
PassageTime passage_time(const Fit&, double start, double target, const Uncertainty& = {},
                         const Execution& = {});

}  // namespace driftgp
