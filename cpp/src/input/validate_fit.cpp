// What must hold of a Fit that comes from outside: a file, or a caller who has edited it.
#include <algorithm>
#include <cmath>

#include "driftgp/fit.hpp"
#include "input/reading.hpp"
#include "support/interval.hpp"
#include "support/message.hpp"

namespace driftgp {

using namespace detail;

namespace {

void require(bool condition, const auto&... fault) {
  if (!condition) refuse("the fit is not valid: ", fault...);
}

bool is_positive(double value) { return value > 0 && std::isfinite(value); }

bool is_complete(const Matern& kernel) {
  return kernel.nu > 0 && is_positive(kernel.lengthscale.value_or(0)) && kernel.sigma >= 0;
}

bool is_sound(const Bin& bin) {
  return bin.low <= bin.high && is_positive(bin.count) && is_positive(bin.time) &&
         bin.diffusion >= 0 &&
         std::isfinite(bin.low + bin.high + bin.x + bin.drift + bin.diffusion);
}

}  // namespace

void validate(const Fit& fit) {
  require(fit.drift.posterior().link == Link::identity &&
              fit.diffusion.posterior().link == Link::log_variance,
          "its drift or its diffusion has the link of the other");
  require(fit.method.has_value() == (fit.scheme != Scheme::kolmogorov),
          "its method does not belong to its scheme");
  require(is_complete(fit.kernel) && is_complete(fit.diffusion_kernel.value_or(fit.kernel)),
          "a kernel lacks a positive nu, lengthscale or sigma");
  require(fit.measurement_noise == 0 || is_positive(fit.measurement_noise),
          "its measurement_noise is ", fit.measurement_noise);

  for (const auto& [name, range] : {std::pair{"support", fit.support}, {"domain", fit.domain}})
    require(is_positive(width(range)), "its ", name, " runs from ", range.low, " to ", range.high);
  require(fit.domain.low < fit.support.high && fit.domain.high > fit.support.low,
          "its domain misses its support");
  require(fit.period || covers(fit.inliers, fit.support), "its inliers do not cover its support");

  check_sampling({.lag = fit.lag, .period = fit.period});
  require(fit.exposure >= 0 && fit.exposure <= 1, "its exposure is ", fit.exposure);
  require(fit.frozen_run > 1, "its frozen_run is ", fit.frozen_run);
  require(is_positive(fit.step), "its step is ", fit.step);
  require(fit.longest_step >= fit.step, "its longest_step, ", fit.longest_step,
          ", is less than its mean step");
  require(!fit.bins.empty() && std::ranges::all_of(fit.bins, is_sound) &&
              std::ranges::is_sorted(fit.bins, {}, &Bin::low),
          "its bins are empty, out of order or not finite");
}

}  // namespace driftgp
