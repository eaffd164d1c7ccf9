// Derivatives of a curve, by carrying Taylor series through the bridge, the warp and the link.
#include "curve/derivative.hpp"

#include "curve/bridge.hpp"
#include "curve/warp.hpp"

namespace driftgp::detail {
namespace {

/// Taylor coefficients about a point. Each function fills them up to `order`.
using Series = std::array<double, highest_derivative + 1>;

Series product(const Series& a, const Series& b, int order) {
  Series result{};
  for (int n = 0; n <= order; ++n) {
    for (int k = 0; k <= n; ++k) result[n] += a[k] * b[n - k];
  }
  return result;
}

/// From a r′ = exponent · a′ r.
Series power(const Series& a, double exponent, int order) {
  Series result{std::pow(a[0], exponent)};
  for (int n = 1; n <= order; ++n) {
    for (int k = 1; k <= n; ++k) result[n] += (exponent * k - (n - k)) * a[k] * result[n - k];
    result[n] /= n * a[0];
  }
  return result;
}

/// exp(a / 2), from r′ = a′ r / 2.
Series half_exponential(const Series& a, int order) {
  Series result{std::exp(a[0] / 2)};
  for (int n = 1; n <= order; ++n) {
    for (int k = 1; k <= n; ++k) result[n] += k * a[k] * result[n - k] / (2 * n);
  }
  return result;
}

/// outer(inner), where inner has no constant term.
Series compose(const Series& outer, const Series& inner, int order) {
  Series result{};
  for (int k = order; k >= 0; --k) {
    result = product(result, inner, order);
    result[0] = outer[k];
  }
  return result;
}

/// The bridge's mean z and its pull p = A(ρ)ᵀ Q(h)⁻¹ (z₁ - A(h) z₀) obey ∂z_j = z_{j+1} - z_j,
/// with q p_last standing for z_D, and ∂p_j = p_j - p_{j-1}. That gives every order.
template <int D>
Series latent_series(const Posterior& posterior, double xi, int order) {
  const double rate = decay_rate(posterior.nu, posterior.lengthscale);
  const auto [left, right, behind, ahead] = bracket(posterior.knots, xi, rate);
  const CascadeStep<D> first(behind), second(ahead), whole(behind + ahead);
  const Vector<D> start = to_cascade<D>() * Vector<D>(&posterior.mean[left * D]);
  const Vector<D> end = to_cascade<D>() * Vector<D>(&posterior.mean[right * D]);
  const Vector<D> miss = end - transition_matrix(whole) * start;
  Vector<D> pull = transition_matrix(second).transpose() * solve_noise<D>(whole, miss);
  Vector<D> z = transition_matrix(first) * start + noise_matrix(first) * pull;

  Series series{};
  double scale = 1;
  for (int n = 0; n <= order; scale *= rate / ++n) {
    series[n] = scale * z[0];
    for (int j = 0; j + 1 < D; ++j) z[j] = z[j + 1] - z[j];
    z[D - 1] = noise_density(D) * pull[D - 1] - z[D - 1];
    for (int j = D - 1; j > 0; --j) pull[j] -= pull[j - 1];
  }
  return series;
}

}  // namespace

double curve_derivative(const Posterior& posterior, double x, int order) {
  x = among_knots(posterior, x);
  if (std::isnan(x)) return x;
  const Warp& warp = posterior.warp;
  Series series{}, g{1};
  if (!posterior.knots.empty()) {
    series = with_state_size(posterior.nu, [&](auto size) {
      return latent_series<size>(posterior, to_warped(warp, x), order);
    });
  }
  if (warp.width > 0) {
    const double shift = (x - warp.centre) / warp.unit, width = warp.width / warp.unit;
    const Series squared{shift * shift + width * width, 2 * shift / warp.unit,
                         1 / (warp.unit * warp.unit)};
    g = power(squared, 0.5, order);
    const Series slope = power(squared, -0.5, order);
    Series xi{};
    for (int n = 1; n <= order; ++n) xi[n] = slope[n - 1] / n;
    series = compose(series, xi, order);
  }
  series[0] += posterior.offset;
  if (posterior.link == Link::log_variance) series = half_exponential(series, order);
  return factorial[order] * product(g, series, order)[order];
}

}  // namespace driftgp::detail
