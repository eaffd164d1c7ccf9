// The sensor and the lag under a known force.
//
// Increments over L and over 2L samples must show one D. That measures the sensor at L, and leaves
// a level of D for each lag, among which sensor/lag.hpp chooses.
#pragma once

#include "forced/equations.hpp"
#include "sensor/lag.hpp"

namespace driftgp::detail {

/// What the user knows of the sensor, with the exposure as a time.
struct GivenSensor {
  std::optional<double> variance, exposure;
  double rounding = 0;  ///< The least variance, unless one is given.

  Sensor certain() const { return {variance.value_or(rounding), exposure.value_or(0) / 3}; }
};

/// The sensor at a lag, averaged over being only what is `known` and being more.
Sensor measure_sensor(const ForcedData& data, int lag, const Mesh& mesh, const Iterate& iterate,
                      const GivenSensor& known);

/// Among the lags up to `longest`. Moves `iterate` from lag 1 to near the root at that lag.
LagChoice choose_forced_lag(const ForcedData& data, int longest, const Mesh& mesh,
                            Iterate& iterate);

}  // namespace driftgp::detail
