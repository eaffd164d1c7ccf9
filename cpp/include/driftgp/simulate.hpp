// Paths of dx = a(x) dt + b(x) dW, in Itô's sense. They are accurate at any dt.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driftgp/execution.hpp"
#include "driftgp/fit.hpp"

namespace driftgp {

/// Fills `path` with samples `dt` apart under the median curves of a fit, reflected at the ends of
/// its domain and free of measurement noise. The first sample is `x0` or, without it, a draw from
/// the data. From outside the domain, the path goes on at the nearer end. A phase is wrapped into
/// the domain instead.
/// Returns a warning if the path leans on an open end, where the reflection is not the system's.
std::vector<std::string> simulate(const Fit&, double dt, std::optional<double> x0,
                                  std::uint64_t seed, std::span<double> path,
                                  const Execution& = {});

/// The same for `count` independent paths, one in each row of `paths`. Per sample, this is many
/// times faster. A path depends on the seed and its row, but not on `count` or on the threads.
std::vector<std::string> simulate(const Fit&, double dt, std::optional<double> x0,
                                  std::uint64_t seed, std::size_t count, std::span<double> paths,
                                  const Execution& = {});

/// One path for any functions of x alone, which are called on this thread and tabulated wherever a
/// cubic matches them to a millionth. They may return NaN past an edge at which b vanishes, as √x
/// does. Throws InputError if the path meets any other value that is not finite, or explodes.
void simulate(const std::function<double(double)>& drift,
              const std::function<double(double)>& diffusion, double dt, double x0,
              std::uint64_t seed, std::span<double> path, const Execution& = {});

}  // namespace driftgp
