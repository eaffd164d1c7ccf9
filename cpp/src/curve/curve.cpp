#include "driftgp/curve.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "curve/derivative.hpp"
#include "curve/draws.hpp"
#include "curve/moments.hpp"
#include "curve/validate.hpp"
#include "curve/warp.hpp"
#include "support/message.hpp"
#include "support/normal.hpp"
#include "support/parallel.hpp"

namespace driftgp {

using namespace detail;

namespace {

constexpr std::size_t points_per_task = 16384;

void check_output(std::span<const double> x, std::span<double> out) {
  if (out.size() != x.size())
    refuse("the output has ", out.size(), " entries for ", x.size(), " points");
}

/// Calls `emit(i, g, mean, sd)` with the law of offset + f at each point. g is NaN where x is.
template <bool WithSpread, class Emit>
void evaluate(const Posterior& posterior, std::span<const double> x, std::size_t first,
              std::size_t last, const Emit& emit) {
  std::array<double, latent_batch> xi, mean, variance;
  const double offset_variance = posterior.offset_std * posterior.offset_std;
  for (; first < last; first += latent_batch) {
    const std::size_t count = std::min(latent_batch, last - first);
    for (std::size_t i = 0; i < count; ++i)
      xi[i] = to_warped(posterior.warp, among_knots(posterior, x[first + i]));
    latent_moments(posterior, {xi.data(), count}, mean.data(),
                   WithSpread ? variance.data() : nullptr);
    for (std::size_t i = 0; i < count; ++i) {
      const double g = std::isnan(xi[i]) ? xi[i] : gain(posterior.warp, x[first + i]);
      emit(first + i, g, posterior.offset + mean[i],
           WithSpread ? std::sqrt(offset_variance + variance[i]) : 0);
    }
  }
}

template <bool WithSpread, class Emit>
void evaluate(const Posterior& posterior, std::span<const double> x, const Execution& execution,
              const Emit& emit) {
  parallel_ranges(x.size(), points_per_task, execution, [&](std::size_t first, std::size_t last) {
    evaluate<WithSpread>(posterior, x, first, last, emit);
  });
}

}  // namespace

struct Curve::Implementation {
  Posterior posterior;
};

Curve::Curve(Posterior posterior) {
  validate(posterior);
  implementation_ = std::make_shared<Implementation>(Implementation{std::move(posterior)});
}

const Posterior& Curve::posterior() const { return implementation_->posterior; }

double Curve::operator()(double x) const {
  double result = 0;
  evaluate<false>(posterior(), {&x, 1}, 0, 1, [&](std::size_t, double g, double mean, double) {
    result = apply_link(posterior().link, g, mean);
  });
  return result;
}

void Curve::value(std::span<const double> x, std::span<double> out,
                  const Execution& execution) const {
  check_output(x, out);
  const Link link = posterior().link;
  evaluate<false>(posterior(), x, execution, [=](std::size_t i, double g, double mean, double) {
    out[i] = apply_link(link, g, mean);
  });
}

void Curve::std(std::span<const double> x, std::span<double> out,
                const Execution& execution) const {
  check_output(x, out);
  const Link link = posterior().link;
  evaluate<true>(posterior(), x, execution, [=](std::size_t i, double g, double mean, double sd) {
    const double v = sd * sd / 4;  // Of log b, which makes b log-normal.
    out[i] =
        link == Link::identity ? g * sd : apply_link(link, g, mean + v) * std::sqrt(std::expm1(v));
  });
}

void Curve::interval(std::span<const double> x, double level, std::span<double> low,
                     std::span<double> high, const Execution& execution) const {
  check_output(x, low);
  check_output(x, high);
  const double z = normal_half_width(level);
  const Link link = posterior().link;
  evaluate<true>(posterior(), x, execution, [=](std::size_t i, double g, double mean, double sd) {
    low[i] = apply_link(link, g, mean - z * sd);
    high[i] = apply_link(link, g, mean + z * sd);
  });
}

void Curve::derivative(std::span<const double> x, int order, std::span<double> out,
                       const Execution& execution) const {
  if (order < 0 || order > highest_derivative)
    refuse("order must lie between 0 and ", highest_derivative, ", not ", order);
  if (order == 0) return value(x, out, execution);
  check_output(x, out);
  parallel_ranges(x.size(), points_per_task, execution, [&](std::size_t first, std::size_t last) {
    for (std::size_t i = first; i < last; ++i) out[i] = curve_derivative(posterior(), x[i], order);
  });
}

void Curve::sample(std::span<const double> x, std::size_t count, std::uint64_t seed,
                   std::span<double> out, const Execution& execution) const {
  if (x.empty() ? !out.empty() : out.size() % x.size() != 0 || out.size() / x.size() != count)
    refuse("the output has ", out.size(), " entries for ", count, " draws of ", x.size(),
           " points");
  draw_curves(posterior(), x, count, seed, out, execution);
}

}  // namespace driftgp
