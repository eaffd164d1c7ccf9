// The estimating equations under a known force, in the notation of data.hpp.
//
// The landscape. For any h, the function f with D f′ = h has 𝓛f = h′ + Φ h. So
//
//   ∫ (h′ + (φ + F) h) dt = ∫ h / D dx along the path, but for a martingale.
//
// The right side is small unless there is a net flow. The equations are then free of D, and hold at
// any step: they are umbrella integration (Kästner and Thiel 2005), with no Gaussian assumed.
//
// The diffusion. Given its midpoint, an increment y in a well of stiffness κ = -Φ′ has the variance
//
//   v = (2 / κ) (1 - exp(-κ D Δ)),
//
// wherever in the well it lies. That is exact for a parabola, whatever force made it. A net flow
// adds D Δ E(y Φ) to E y², and a D that varies multiplies v by 1 + D Δ (β″ - β′²) / 4.
#pragma once

#include "forced/data.hpp"
#include "scalar/increments.hpp"

namespace driftgp::detail {

/// The signed variance r² of the sensor. Noise makes it positive. Blur and inertia make it
/// negative, in proportion to D.
struct Sensor {
  double at(double diffusivity) const { return noise - memory * diffusivity; }

  double noise = 0;
  double memory = 0;  ///< A time: a third of the exposure.
  double error = 0;   ///< The standard deviation of r².
};

/// Where the equations are linearised.
struct Iterate {
  VectorXd slope, log_variance;  ///< φ and β at the knots.
  Sensor sensor{};
};

/// The columns of both Normals are φ, β, two doubts of the sensor, and the residual.
constexpr Index sensor_doubts = 2;

Normal landscape_equations(const ForcedData& data, const Mesh& mesh, const Iterate& iterate);

/// How many times too large the force is, judged by the spread of the samples under it. It is 1
/// unless the equation with h = F clearly fails, which no landscape can mend.
double force_factor(const ForcedData& data, const Mesh& mesh, const Iterate& iterate);

/// The squares of some increments against their prediction.
struct Squares {
  Squares(std::span<const Stride> strides, int lag, const Mesh& mesh, const Iterate& iterate,
          bool with_normal);

  Normal normal;
  double count = 0;       ///< Of the increments.
  double dispersion = 0;  ///< n Var(mean y² / v)
  double log_likelihood = 0;
  /// Means over the increments. The first is of y² / v - 1, and the next three of its derivatives:
  /// by the level of β, and by the sensor's noise and memory.
  double excess = 0, by_level = 0, by_noise = 0, by_memory = 0;
  double forgotten = 0;     ///< 1 - exp(-κ D Δ), in size.
  double unremembered = 0;  ///< κ y² / 2, in size: the same with the sensor in it.
  double inexact = 0;       ///< The share by which the model of v may be off.
};

}  // namespace driftgp::detail
