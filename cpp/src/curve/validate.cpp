#include "curve/validate.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "prior/matern.hpp"
#include "prior/orders.hpp"
#include "support/circle.hpp"
#include "support/dispatch.hpp"
#include "support/message.hpp"

namespace driftgp::detail {
namespace {

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) refuse("the curve is not valid: ", parts...);
}

bool all_finite(std::span<const double> values) {
  return dispatch([values](auto) {
    // Adding one to a full exponent carries into the sign bit.
    constexpr std::uint64_t exponent = 0x7ffull << 52, one = 1ull << 52;
    std::uint64_t carries = 0;
    for (double value : values) carries |= (std::bit_cast<std::uint64_t>(value) & exponent) + one;
    return carries >> 63 == 0;
  });
}

void check_array(const char* name, std::span<const double> values, std::size_t size) {
  require(values.size() == size, name, " has ", values.size(), " entries instead of ", size);
  require(all_finite(values), name, " holds a value that is not finite");
}

/// Cov(s_k, s_{k + shift}) = factor_k factor_{k + shift}ᵀ, for each k.
std::vector<double> factor_products(const Posterior& posterior, std::size_t shift) {
  const std::size_t size = state_size(posterior.nu), knots = posterior.knots.size();
  const Eigen::Map<const Eigen::MatrixXd> rows(
      posterior.factor.data(), posterior.factor.size() / (knots * size), knots * size);
  std::vector<double> products;
  products.reserve(knots * size * size);
  for (std::size_t row = 0; row < (knots - shift) * size; ++row) {
    const std::size_t other = (row / size + shift) * size;
    for (std::size_t j = 0; j < size; ++j)
      products.push_back(rows.col(row).dot(rows.col(other + j)));
  }
  return products;
}

}  // namespace

void validate(Posterior& posterior) {
  const auto& p = posterior;
  require(is_matern_order(p.nu), "nu must be ", matern_orders, ", not ", p.nu);
  require(p.lengthscale > 0 && std::isnormal(decay_rate(p.nu, p.lengthscale)),
          "its lengthscale must be positive and finite, not ", p.lengthscale);
  for (const auto& [name, value] : {std::pair{"sigma", p.sigma}, {"offset_std", p.offset_std}})
    require(value >= 0 && std::isfinite(value * value), name, " is negative or too large: ", value);
  require(std::isfinite(p.offset), "its offset is ", p.offset);
  require(p.link == Link::identity || p.link == Link::log_variance, "its link is unknown");
  require(all_finite(std::array{p.warp.centre, p.warp.width, p.warp.unit}) && p.warp.width >= 0 &&
              p.warp.unit > 0,
          "its warp needs a finite centre, a width of 0 or more and a positive unit");

  const std::size_t knots = p.knots.size(), size = state_size(p.nu), states = knots * size;
  check_array("knots", p.knots, knots);
  require(std::ranges::is_sorted(p.knots), "its knots do not increase");
  check_array("mean", p.mean, states);
  if (p.period) {
    require(*p.period > 0 && std::isfinite(*p.period), "its period is ", *p.period);
    require(p.warp.width == 0, "it has both a period and a warp");
    require(knots == 0 || spans_turn({p.knots.front(), p.knots.back()}, *p.period),
            "its knots do not span its period");
  }
  if (!p.factor.empty()) {
    require(knots > 0, "it has a factor but no knots");
    check_array("factor", p.factor, std::max(states, p.factor.size() / states * states));
    if (p.covariance.empty() && p.cross.empty()) {
      posterior.covariance = factor_products(p, 0);
      posterior.cross = factor_products(p, 1);
    }
  }
  check_array("covariance", p.covariance, states * size);
  check_array("cross", p.cross, (knots > 0 ? knots - 1 : 0) * size * size);
  const double rounding = 1e-6 * p.sigma * p.sigma;
  for (std::size_t knot = 0; knot < knots; ++knot)
    require(p.covariance[knot * size * size] >= -rounding, "knot ", knot,
            " has a negative variance");
}

}  // namespace driftgp::detail
