#include "input/validation.hpp"

#include <cmath>
#include <optional>

#include "input/reading.hpp"
#include "prior/orders.hpp"
#include "support/message.hpp"

namespace driftgp::detail {
namespace {

constexpr std::uint64_t fewest_increments = 8;
// A given value may lie this factor from the scale that the data sets for it.
constexpr double widest_ratio = 1e12;
// Three such standard deviations of log b² are already 65 decades.
constexpr double greatest_log_sigma = 50;

const char* name(Method method) { return method_names.at(static_cast<int>(method)); }

std::optional<double> known_diffusion(const Options& options) {
  const double* b = std::get_if<double>(&options.diffusion);
  return b ? std::optional(*b) : std::nullopt;
}

void check_positive(std::optional<double> value, const auto&... what) {
  if (value && !(*value > 0 && std::isfinite(*value)))
    refuse(what..., " must be positive and finite, not ", *value, "; leave it out to learn it");
}

void check_kernel(const std::optional<Matern>& kernel, const char* what) {
  if (!kernel) return;
  if (!is_matern_order(kernel->nu))
    refuse("nu of the ", what, " must be ", matern_orders, ", not ", kernel->nu);
  check_positive(kernel->lengthscale, "the lengthscale of the ", what);
  check_positive(kernel->sigma, "sigma of the ", what);
}

void check_method(const Options& options) {
  if (options.scheme == Scheme::ito15 && options.kernel && options.kernel->nu < 2.5)
    refuse("scheme ito15 uses the drift's second derivative, so it needs nu = 2.5 or 3.5, not ",
           options.kernel->nu, "; or use scheme euler");
  if (!options.method) return;
  const Method method = *options.method;
  const char* its_scheme = method == Method::kf ? "euler" : "ito15";
  if (options.scheme == Scheme::kolmogorov)
    refuse("method ", name(method), " belongs to scheme ", its_scheme,
           ", not kolmogorov; choose that scheme, or leave the method out");
  if (options.scheme == Scheme::euler && method != Method::kf)
    refuse("scheme euler is linear, so its method is kf, not ", name(method),
           "; leave the method out, or use scheme ito15");
  if (options.scheme == Scheme::ito15 && method == Method::kf)
    refuse("scheme ito15 is not linear, so method kf cannot fit it; ",
           "use ukf, ckf, iplf or ipls, or scheme euler");
}

void check_scale(std::optional<double> value, double scale, const char* what) {
  if (value && !(*value >= scale / widest_ratio && *value <= scale * widest_ratio))
    refuse(what, " is ", *value, ", out of all proportion to the data, whose scale for it is ",
           scale, "; check its units, or leave it out to learn it");
}

}  // namespace

void check_options(const Options& options) {
  check_kernel(options.kernel, "kernel");
  check_kernel(options.diffusion_kernel, "diffusion_kernel");
  check_positive(known_diffusion(options), "the diffusion");
  check_method(options);
  if (const auto r = options.measurement_noise; r && !(*r >= 0 && std::isfinite(*r)))
    refuse("measurement_noise is a standard deviation: it must be finite and not negative, not ",
           *r);
  if (const auto share = options.exposure; share && !(*share >= 0 && *share <= 1))
    refuse(
        "exposure is the share of each step over which the sensor averages: it must lie between 0 "
        "and 1, not ",
        *share);
  if (options.exposure > 0 && options.scheme != Scheme::kolmogorov)
    refuse("only the default scheme, kolmogorov, allows for an exposure; leave one of them out");
  if (!options.diffusion_kernel) return;
  if (!diffusion_varies(options))
    refuse("diffusion_kernel is the prior of a diffusion that varies with x; ",
           "leave it out, or set diffusion to \"function\"");
  if (const auto sigma = options.diffusion_kernel->sigma; sigma > greatest_log_sigma)
    refuse("sigma of the diffusion_kernel is the spread of log b², so it must be at most ",
           greatest_log_sigma, ", not ", *sigma);
}

void check_scheme_for_sampling(const Options& options, const Sampling& sampling) {
  if (sampling.period && options.scheme != Scheme::kolmogorov)
    refuse("only the default scheme, kolmogorov, allows for a period; leave one of them out");
}

void check_scheme_for_force(const Options& options, bool forced) {
  if (forced && options.scheme != Scheme::kolmogorov)
    refuse("only the default scheme, kolmogorov, allows for a force; leave one of them out");
}

void check_method_for_summary(const Options& options) {
  if (options.method && options.method != Method::kf && options.method != Method::ipls)
    refuse("method ", name(*options.method), " visits the samples one by one, and a Summary no ",
           "longer holds them; use method ipls, or fit the recording itself");
}

void check_extent(const Outline& data) {
  if (data.increments == 0 && data.support.low < data.support.high)
    refuse("x is too short between its gaps: no sample and the lag samples after it are all ",
           "present, so there is no increment; use a smaller lag or, if samples are missing by ",
           "design, keep only those present and give their own dt or times t");
  if (data.increments == 0)
    refuse("x is empty or too short: it holds no increment, and a fit needs at least ",
           fewest_increments, "; none crosses a gap, and each spans lag samples");
  if (data.increments < fewest_increments)
    refuse("x is too short: a fit needs at least ", fewest_increments, " increments, and it has ",
           data.increments, "; none crosses a gap, and each spans lag samples");
  const double spread = width(data.support);
  if (spread == 0)
    refuse("x is constant at ", data.support.low,
           data.dropped > 0 ? " once wild values are dropped" : "",
           ", so it shows neither drift nor diffusion",
           data.dropped > 0 ? "; set outliers to \"keep\" if they are real" : "");
  if (!(spread >= least_spread && spread <= greatest_spread))
    refuse("x runs from ", data.support.low, " to ", data.support.high,
           ", but its range must lie between ", least_spread, " and ", greatest_spread,
           " for squares to be computed; choose another unit");
}

void check_scales(const Outline& data, bool moves, const Options& options) {
  if (!moves)
    refuse("x is constant between its gaps: every increment is zero, ",
           "so it shows neither drift nor diffusion");

  const double spread = width(data.support);
  const Matern kernel = options.kernel.value_or(Matern{});
  const Matern diffusion_kernel = options.diffusion_kernel.value_or(Matern{});
  check_scale(kernel.lengthscale, spread, "the lengthscale of the kernel");
  check_scale(kernel.sigma, spread / data.step, "sigma of the kernel");
  check_scale(diffusion_kernel.lengthscale, spread, "the lengthscale of the diffusion_kernel");
  check_scale(diffusion_kernel.sigma, 1, "sigma of the diffusion_kernel");
  check_scale(known_diffusion(options), spread / std::sqrt(data.step), "the diffusion");
  if (options.measurement_noise > spread)
    refuse("measurement_noise is ", *options.measurement_noise,
           ", more than the whole range of x, ", spread,
           "; give it as a standard deviation, in the units of x");
}

}  // namespace driftgp::detail
