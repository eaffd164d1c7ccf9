// The map between x and the coordinate ξ of a prior.
#pragma once

#include <cmath>

#include "driftgp/curve.hpp"
#include "support/circle.hpp"

namespace driftgp::detail {

/// x itself or, with a period, the point among the knots that it stands for.
inline double among_knots(const Posterior& posterior, double x) {
  const bool wraps = posterior.period && !posterior.knots.empty();
  return wraps ? wrapped(x, posterior.knots.front(), *posterior.period) : x;
}

inline double to_warped(const Warp& warp, double x) {
  return warp.width > 0 ? warp.unit * std::asinh((x - warp.centre) / warp.width) : x;
}

inline double from_warped(const Warp& warp, double xi) {
  return warp.width > 0 ? warp.centre + warp.width * std::sinh(xi / warp.unit) : xi;
}

/// g = dx/dξ
inline double gain(const Warp& warp, double x) {
  return warp.width > 0 ? std::hypot(x - warp.centre, warp.width) / warp.unit : 1;
}

/// The curve's value where its gain is `g` and offset + f is `latent`.
inline double apply_link(Link link, double g, double latent) {
  return g * (link == Link::identity ? latent : std::exp(latent / 2));
}

}  // namespace driftgp::detail
